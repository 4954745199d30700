/* The commands that act on the screen itself. */
#include <string.h>

#include "screen/screen.h"

enum {
	RESIZE_STEP = 2
};

static const char *const move_names[] = {
	[MOVE_UP] = "up",
	[MOVE_DOWN] = "down",
	[MOVE_PAGE_UP] = "page-up",
	[MOVE_PAGE_DOWN] = "page-down",
	[MOVE_TOP] = "top",
	[MOVE_BOTTOM] = "bottom",
	[MOVE_LEFT] = "left",
	[MOVE_RIGHT] = "right",
	[MOVE_NEXT_ERROR] = "next-error",
	[MOVE_PREVIOUS_ERROR] = "previous-error",
	[MOVE_NEXT_MATCH] = "next-match",
	[MOVE_PREVIOUS_MATCH] = "previous-match",
	[MOVE_HALF_UP] = "half-up",
	[MOVE_HALF_DOWN] = "half-down",
};

static const struct table *neighbouring_tab(const struct screen *screen, bool next)
{
	VECTOR(const struct table *) tabs = {};
	const struct table *found = screen->trail.items[0]->table;
	size_t current = next ? SIZE_MAX : 0;

	vector_each(binding, &screen->interpreter.bindings) {
		if (binding_tab(binding) == found)
			current = tabs.count;
		if (binding_tab(binding))
			vector_push(&tabs, binding_tab(binding));
	}
	if (tabs.count)
		found = tabs.items[(current + (next ? 1 : tabs.count - 1)) % tabs.count];
	vector_free(&tabs);
	return found;
}

static enum status go_to_view(struct screen *screen, const char *name, struct error *error)
{
	const bool relative = name_equals(name, "next") || name_equals(name, "previous");
	const struct table *table =
		relative ? neighbouring_tab(screen, name_equals(name, "next")) : tab_find(name);

	if (!table)
		return fail(error, STATUS_USAGE, "unknown table '%s'; 'help' lists them", name);
	if (table == screen->log->table)
		screen_focus_log(screen, true);
	else
		screen_show_tab(screen, table);
	return STATUS_OK;
}

/* A list that a link leads to goes on the trail, so that going back returns to the object. */
static enum status open_listing_link(struct screen *screen, const char *command,
				     struct error *error)
{
	const size_t name_length = strcspn(command, " ");
	struct arena arena = {};
	struct view *view = view_create(&screen->context,
					table_find(arena_slice(&arena, command, name_length)));
	const enum status status = view_set_filter(view, command + name_length + 1, false, error);

	arena_free(&arena);
	screen_push(screen, view);
	return status;
}

static enum status open_selection(struct screen *screen, bool own_fields, struct error *error)
{
	struct view *view = screen_focused_view(screen);
	struct view *members = view_is(view, "table") ? table_view_open_group(view) : NULL;
	struct target target = view->ops->selected(view);
	struct error sites;

	if (members) {
		screen_push(screen, members);
		return STATUS_OK;
	}
	if (view_is(view, "columns")) {
		const enum status status = columns_view_sort(view, error);

		screen_pop(screen);
		return status;
	}
	if (target.row && screen_sites_link(target.row, &sites))
		target.command = sites.text;

	if (target.command)
		return open_listing_link(screen, target.command, error);
	if (!target.row)
		return STATUS_OK;
	/* On a page, a log line is a link to the line itself. */
	own_fields |= view_is(view, "detail");
	screen_push(screen, detail_view_create(&screen->context,
					       own_fields ? target.row : row_subject(target.row)));
	return STATUS_OK;
}

static enum status go_back(struct screen *screen, struct error *error)
{
	struct view *view = screen_focused_view(screen);

	if (!screen->log_focused && screen_pop(screen))
		return STATUS_OK;
	if (view == screen->log && log_view_is_searching(view)) {
		log_view_search(view, NULL);
		return STATUS_OK;
	}
	if (view->filter)
		return view_set_filter(view, NULL, view->all, error);
	screen_focus_log(screen, false);
	screen->zoomed = false;
	return STATUS_OK;
}

enum status screen_open_prompt(struct screen *screen, enum prompt_kind kind,
			       const struct table *table, const char *text, struct error *error)
{
	if (prompt_open(&screen->prompt, kind, table, text))
		return STATUS_OK;
	return fail(error, STATUS_UNAVAILABLE,
		    "typing needs a pseudo-terminal and none is left; check /dev/pts");
}

static enum status filter(struct screen *screen, struct words words, struct error *error)
{
	struct view *view = screen_focused_view(screen);

	if (words.count || !view->ops->set_query)
		return view_set_filter_words(view, words, view->all, error);
	string_replace(&screen->filter_before, view->filter);
	return screen_open_prompt(screen, PROMPT_FILTER, view->table, view->filter ?: "", error);
}

static enum status toggle(struct screen *screen, const char *what, struct error *error)
{
	struct view *view = screen_focused_view(screen);

	if (name_equals(what, "column") && !view_is(view, "columns"))
		return fail(error, STATUS_USAGE, "open the list with 'columns' first");
	if (name_equals(what, "column"))
		return columns_view_toggle(view, error);
	if (name_equals(what, "all")) {
		view = view->table && view->table->usual_filter ? view : screen->log;
		return view_set_filter(view, view->filter, !view->all, error);
	}
	if (name_equals(what, "play")) {
		screen_run_line(screen, session_summarize(screen->session).replay_paused ? "play" :
											   "pause");
	} else if (name_equals(what, "zoom")) {
		screen->zoomed = !screen->zoomed;
	} else if (name_equals(what, "hex")) {
		screen->context.hex_ids = !screen->context.hex_ids;
	} else if (name_equals(what, "pause")) {
		screen_pause(screen, !screen_main_view(screen)->paused);
	} else if (name_equals(what, "mouse")) {
		screen->has_mouse = !screen->has_mouse;
		keyboard_take_mouse(screen->has_mouse);
		screen_notify(screen, STYLE_PLAIN,
			      screen->has_mouse ? "the mouse is on" : "the mouse is off");
	} else {
		return screen_toggle_switch(screen, what, error);
	}
	return STATUS_OK;
}

static enum status choose_columns(struct screen *screen, const char *list, struct error *error)
{
	struct view *view = screen_focused_view(screen);

	if (!view_is(view, "table"))
		return fail(error, STATUS_USAGE, "there are no columns here; go back to a table");
	if (view->ops->query(view)->counted)
		return fail(
			error, STATUS_USAGE,
			"'count' shows the fields that it counts by; change the filter instead");
	if (*list)
		return table_view_set_columns(view, name_equals(list, "default") ? NULL : list,
					      error);
	screen_push(screen, columns_view_create(view));
	return STATUS_OK;
}

/* The layout keeps it within what the terminal allows. */
static void resize_log(struct screen *screen, const char *how)
{
	screen->zoomed = false;
	if (name_equals(how, "reset"))
		screen->log_growth = 0;
	else
		screen->log_growth += name_equals(how, "grow") ? RESIZE_STEP : -RESIZE_STEP;
}

static void move_cursor(struct view *view, const char *name)
{
	array_each(move, move_names) {
		if (name_equals(*move, name))
			view->ops->move(view, (enum move)(move - move_names));
	}
}

static enum status revisit(struct screen *screen, struct error *error)
{
	struct view *view = screen_focused_view(screen);
	struct arena arena = {};
	const char *time = row_shown(view->ops->selected(view).row, "time", &arena);

	/* A line is read a little after it is logged. */
	if (time)
		screen_run_line(screen, arena_printf(&arena, "seek %s; seek +250ms", time));
	arena_free(&arena);
	return time ? STATUS_OK :
		      fail(error, STATUS_USAGE,
			   "select an event in the Timeline, or a log line, first");
}

static void show_keys(struct screen *screen)
{
	struct document keys = {};

	screen_describe_keys(screen, &keys);
	screen_push(screen, page_view_create(&screen->context, "keys", &keys));
}

enum status screen_act(void *context, enum action action, struct words words, struct error *error)
{
	struct screen *screen = context;
	struct view *view = screen_focused_view(screen);
	const char *argument = words.count ? words.items[0] : "";

	switch (action) {
	case ACTION_VIEW:
		return go_to_view(screen, argument, error);
	case ACTION_OPEN:
		return open_selection(screen, words.count > 0, error);
	case ACTION_BACK:
		return go_back(screen, error);
	case ACTION_FILTER:
		return filter(screen, words, error);
	case ACTION_SEARCH:
		screen_focus_log(screen, true);
		log_view_search(screen->log, argument);
		return words.count ? STATUS_OK :
				     screen_open_prompt(screen, PROMPT_SEARCH, NULL, "", error);
	case ACTION_MUTE:
		return screen_mute(screen, error);
	case ACTION_REVISIT:
		return revisit(screen, error);
	case ACTION_TOGGLE:
		return toggle(screen, argument, error);
	case ACTION_PROMPT:
		return screen_open_prompt(screen, PROMPT_COMMAND, NULL, argument, error);
	case ACTION_SORT:
		if (!view->ops->sort)
			return fail(error, STATUS_USAGE,
				    "there is nothing to sort here; go back to a table");
		return view->ops->sort(view, argument, error);
	case ACTION_COLUMNS:
		return choose_columns(screen, argument, error);
	case ACTION_SAVE:
		return screen_save(screen, words, error);
	case ACTION_RESIZE:
		resize_log(screen, argument);
		break;
	case ACTION_CURSOR:
		move_cursor(view, argument);
		break;
	case ACTION_PANE:
		screen_focus_log(screen, !screen->log_focused);
		break;
	case ACTION_KEYS:
		show_keys(screen);
		break;
	case ACTION_REDRAW:
		terminal_repaint();
		break;
	case ACTION_SUSPEND:
		terminal_suspend();
		break;
	case ACTION_CANCEL:
		screen->cancelled = screen->running != NULL;
		screen->interpreter.quit = !screen->cancelled;
		break;
	case NO_ACTION:
		break;
	}
	return STATUS_OK;
}
