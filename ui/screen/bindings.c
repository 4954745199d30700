/* What the keys do just now. Hints, tabs and help all come from the live bindings. */
#include <string.h>

#include "screen/screen.h"

enum {
	KEYS_WIDTH = 15,
	COMMAND_WIDTH = 23,
};

/* Where a command's own help is too general to tell one key from the next. */
static const struct {
	const char *command;
	const char *help;
} particular_help[] = {
	{ "cursor left", "Scroll sideways" },
	{ "cursor right", "Scroll sideways" },
	{ "cursor bottom", "Go to the end; in the log, follow it" },
	{ "cursor next-error", "Go to the next failure, or link" },
	{ "cursor previous-error", "Go to the one before" },
	{ "cursor next-match", "Go to a newer line that was found" },
	{ "cursor previous-match", "Go to an older one" },
	{ "open", "Open it, or what a log line names" },
	{ "open fields", "Open the log line itself" },
	{ "filter", "Filter as you type: state=ERR, or a word" },
	{ "sort reverse", "Reverse the order" },
	{ "toggle debug", "Turn it on or off" },
	{ "toggle function", "The same for its whole function" },
	{ "toggle file", "The same for its whole file" },
	{ "toggle flags", "Turn it on with flags of your choice" },
	{ "debug presets", "List the presets" },
	{ "toggle zoom", "Give this pane the whole screen" },
	{ "toggle hex", "Show ids in hexadecimal" },
	{ "toggle all", "All log lines or modules, not only RDMA" },
	{ "toggle pause", "Hold the picture; collection goes on" },
	{ "toggle play", "Run or stop a replay" },
	{ "step -1", "Move it back" },
	{ "speed faster", "Play it twice as fast" },
	{ "speed slower", "Or half as fast" },
	{ "seek error", "Take it to the next error" },
	{ "seek previous-error", "Or to the one before" },
	{ "prompt \"seek \"", "Or to a time" },
	{ "view event", "The timeline" },
	{ "view doctor", "The doctor's findings" },
	{ "toggle column", "Show or hide the field" },
	{ "resize grow", "Make the log pane taller" },
	{ "resize shrink", "Make it shorter" },
	{ "columns", "Choose columns, or a field to sort by" },
	{ "save", "Write it to a file: text, or NAME.json" },
	{ "cancel", "Stop the running command, or else quit" },
};

static const char *help_for(const char *command)
{
	array_each(entry, particular_help) {
		if (strcmp(entry->command, command) == 0)
			return entry->help;
	}
	return command_line_help(command);
}

/* The most specific view that binds the key wins. */
const struct binding *screen_binding(const struct screen *screen, const char *key)
{
	const struct view *view = screen_focused_view(screen);
	const struct interpreter *interpreter = &screen->interpreter;
	const struct binding *binding =
		view->table ? keymap_find(interpreter, view->table->name, key) : NULL;

	return binding						      ?:
		       keymap_find(interpreter, view->ops->kind, key) ?:
		       keymap_find(interpreter, "all", key);
}

static bool is_in_force(const struct screen *screen, const struct binding *binding)
{
	return *binding->command && screen_binding(screen, binding->key) == binding;
}

const char *screen_key_for(const struct screen *screen, const char *command)
{
	vector_each(binding, &screen->interpreter.bindings) {
		if (strcmp(binding->command, command) == 0 && is_in_force(screen, binding))
			return binding->key;
	}
	return NULL;
}

const struct table *binding_tab(const struct binding *binding)
{
	static const char verb[] = "view ";

	if (strcmp(binding->view, "all") != 0 || !strchr("0123456789", binding->key[0]) ||
	    !starts_with(binding->command, verb))
		return NULL;
	return tab_find(binding->command + strlen(verb));
}

static void describe_command(const struct screen *screen, const char *command,
			     struct document *document)
{
	struct text keys = {};

	vector_each(binding, &screen->interpreter.bindings) {
		if (strcmp(binding->command, command) == 0 && is_in_force(screen, binding))
			text_add_item(&keys, " ", binding->key);
	}
	text_add_char(&keys, ' ');
	document_add_line(document);
	document_add_span(document, STYLE_STRONG, KEYS_WIDTH, keys.bytes);
	document_add_span(document, STYLE_NAME, COMMAND_WIDTH,
			  arena_printf(&document->arena, "%s ", command));
	text_free(&keys);
}

void screen_describe_keys(const struct screen *screen, struct document *document)
{
	const char *last_help = "";

	vector_each(binding, &screen->interpreter.bindings) {
		const char *help = help_for(binding->command);

		if (!is_in_force(screen, binding) ||
		    screen_key_for(screen, binding->command) != binding->key)
			continue;
		describe_command(screen, binding->command, document);
		if (strcmp(help, last_help) != 0)
			document_add_span(document, STYLE_DIM, 0, help);
		last_help = help;
	}
	document_add_text(
		document, STYLE_PLAIN, 0,
		"\nRow marks: ! failed, + new, * changed, - gone.\n"
		"The command 'help' lists every command; 'help filters' shows how to filter.");
}
