/* What a pane shows. Views get actions, never keys. */
#pragma once

#include <rdmascope/command.h>

#include "screen/terminal.h"

enum move {
	MOVE_UP,
	MOVE_DOWN,
	MOVE_PAGE_UP,
	MOVE_PAGE_DOWN,
	MOVE_TOP,
	MOVE_BOTTOM,
	MOVE_LEFT,
	MOVE_RIGHT,
	MOVE_NEXT_ERROR,
	MOVE_PREVIOUS_ERROR,
	MOVE_NEXT_MATCH,
	MOVE_PREVIOUS_MATCH,
};

/* What all views are drawn with. */
struct view_context {
	struct session *session;
	bool hex_ids;
};

struct target {
	struct row *row;
	const char *command;
};

struct view {
	const struct view_ops *ops;
	const struct view_context *context;
	const struct table *table; /* that it lists, or NULL */
	char *filter; /* as typed; NULL for none */
	bool all; /* without the table's usual filter */
};

/* Those after `free` may be NULL. */
struct view_ops {
	const char *kind; /* as keymaps name it */
	void (*draw)(struct view *view, struct area area, bool focused);
	void (*move)(struct view *view, enum move move);
	struct target (*selected)(struct view *view);
	void (*add_title)(const struct view *view, struct text *title);
	void (*free)(struct view *view);

	uint32_t (*needs)(const struct view *view);
	/* The query that narrows those needs to some devices. */
	const struct query *(*query)(const struct view *view);
	/* Once an interval: asks for what is on screen. */
	void (*refresh)(struct view *view);
	/* Takes over a query made from `filter` and `all`. */
	void (*set_query)(struct view *view, struct query *query);
	enum status (*sort)(struct view *view, const char *how, struct error *error);
	/* "3 of 120" */
	void (*add_status)(const struct view *view, struct text *status);
};

struct view *table_view_create(const struct view_context *context, const struct table *listed);
struct view *detail_view_create(const struct view_context *context, struct row *row);
struct view *overview_view_create(const struct view_context *context);
/* Takes over the document. */
struct view *page_view_create(const struct view_context *context, const char *title,
			      struct document *document);
struct view *log_view_create(const struct view_context *context);
/* Marks the lines that contain the text and selects the newest; "" or NULL ends the search. */
void log_view_search(struct view *view, const char *text);
bool log_view_is_searching(const struct view *view);
/* The log pane follows the newest line whenever it does not have the keys. */
void log_view_set_focus(struct view *view, bool focused);

/* Changes nothing if the filter is wrong. */
enum status view_set_filter(struct view *view, const char *filter, bool all, struct error *error);
void view_free(struct view *view);

/* Where a move leads among `count` places; unchanged for a move that is not vertical. */
size_t move_index(size_t index, size_t count, size_t page, enum move move);
/* The first of `height` places to show, as near `top` as keeps `index` in sight. */
size_t scroll_to(size_t top, size_t index, size_t count, size_t height);
