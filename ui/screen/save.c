/* Writes what a pane holds to a new file. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "screen/screen.h"

static enum status suggest_name(struct screen *screen, const struct view *view, struct error *error)
{
	const time_t now = time(NULL);
	char stamp[sizeof("YYYYmmdd-HHMMSS")] = "";
	struct error line;
	struct tm local;

	if (localtime_r(&now, &local))
		strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", &local);
	error_set(&line, "save rdmascope-%s-%s.txt", view->table ? view->table->name : "page",
		  stamp);
	return screen_open_prompt(screen, PROMPT_COMMAND, NULL, line.text, error);
}

static enum status write_new_file(struct view *view, const char *path, bool json,
				  struct error *error)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
	enum status status;
	bool failed;

	if (fd < 0 && errno == EEXIST)
		return fail(error, STATUS_USAGE, "%s already exists; choose another name", path);
	if (!stream) {
		error_set(error, "cannot create %s: %s; choose another place", path,
			  strerror(errno));
		if (fd >= 0)
			close(fd);
		return STATUS_UNAVAILABLE;
	}
	status = view->ops->save(view, stream, json, error);
	failed = ferror(stream);
	if (fclose(stream) != 0 || failed)
		status = fail(error, STATUS_UNAVAILABLE,
			      "cannot write %s: %s; check the space left", path, strerror(errno));
	if (status)
		unlink(path);
	return status;
}

static bool is_whole(struct view *view)
{
	const struct caveats *caveats = view_caveats(view);

	vector_each(caveat, &caveats->all) {
		if (caveat->kind != CAVEAT_NOTICE)
			return false;
	}
	return true;
}

enum status screen_save(struct screen *screen, struct words words, struct error *error)
{
	struct view *view = screen_focused_view(screen);
	const char *format = words.count > 1 ? words.items[1] : NULL;
	const char *extension = words.count ? strrchr(words.items[0], '.') : NULL;
	const bool json = format ? name_equals(format, "json") :
				   extension && (name_equals(extension, ".json") ||
						 name_equals(extension, ".jsonl"));
	struct error done;
	enum status status;
	bool whole;

	if (!view->ops->save)
		return fail(error, STATUS_USAGE, "there is nothing to save here; go back first");
	if (!words.count)
		return suggest_name(screen, view, error);
	if (format && !json && !name_equals(format, "text"))
		return fail(error, STATUS_USAGE, "a view is saved as text or json, not '%s'",
			    format);
	/* A log's lines never change, but other rows have moved on behind the picture. */
	if (json && view->paused && view != screen->log)
		return fail(error, STATUS_USAGE,
			    "a paused view is kept only as text; save it as text, or resume first");
	status = write_new_file(view, words.items[0], json, error);
	if (status)
		return status;
	whole = is_whole(view);
	error_set(&done, "saved %s%s", words.items[0], whole ? "" : ", but the view is incomplete");
	screen_notify(screen, whole ? STYLE_PLAIN : STYLE_WARNING, done.text);
	return STATUS_OK;
}
