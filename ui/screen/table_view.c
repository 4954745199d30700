/* Any table, live. Only the rows in sight are ever formatted. */
#include <string.h>
#include <sys/param.h>

#include "screen/live_listing.h"
#include "screen/view.h"
#include "text/columns.h"

enum {
	WIDEST_COLUMN = 48,
	SIDEWAYS_STEP = 16,
	MARKS_WIDTH = 2,
};

static const nanoseconds fresh_for = 3 * SECOND;

struct table_view {
	struct view view;
	struct live_listing live;
	char *sort; /* chosen by key: a field's name, after '-' if descending */
	struct row *selected;
	struct row *chosen; /* last moved to; selected again whenever a filter lets it back */
	size_t index;
	size_t top;
	size_t height;
	size_t sideways;
	VECTOR(size_t) widths; /* they only grow, so that columns stay put */
};

static struct table_view *table_view_of(struct view *view)
{
	return (struct table_view *)view;
}

static void select_index(struct table_view *table, size_t index)
{
	const row_list *rows = &table->live.listing.rows;
	struct row *previous = table->selected;

	table->index = rows->count ? MIN(index, rows->count - 1) : 0;
	table->selected = rows->count ? row_hold(rows->items[table->index]) : NULL;
	row_release(previous);
}

static void choose_index(struct table_view *table, size_t index)
{
	select_index(table, index);
	if (!table->selected || table->live.listing.grouped)
		return;
	row_release(table->chosen);
	table->chosen = row_hold(table->selected);
}

/* Whoever has chosen no row wants to see the top of a new order. */
static void rewind_unless_chosen(struct table_view *table)
{
	if (table->chosen)
		return;
	row_release(table->selected);
	table->selected = NULL;
	table->index = 0;
}

/* The selection stays on its object; if that has gone, on its place. */
static void update(struct table_view *table)
{
	const struct listing *listing = &table->live.listing;
	size_t index = table->index;

	if (!live_listing_update(&table->live, table->view.context->session))
		return;
	for (size_t row = 0; row < listing->rows.count && !listing->grouped; row++) {
		if (listing->rows.items[row] == table->selected)
			index = row;
		if (listing->rows.items[row] == table->chosen) {
			index = row;
			break;
		}
	}
	select_index(table, index);
}

static size_t visible_end(const struct table_view *table)
{
	return MIN(table->top + table->height, table->live.listing.rows.count);
}

static void add_heading(const struct table_view *table, const struct field *column,
			struct text *cell)
{
	const struct query *query = &table->live.query;

	text_add_heading(cell, column);
	if (query->sort.count && strcmp(query->sort.items[0].field->name, column->name) == 0)
		text_add(cell, glyph(query->sort.items[0].descending ? GLYPH_DESCENDING :
								       GLYPH_ASCENDING));
}

/* With SIZE_MAX for a row, the heading. */
static void format_cell(const struct table_view *table, size_t row, size_t column,
			struct text *cell)
{
	const struct listing *listing = &table->live.listing;

	text_truncate(cell, 0);
	if (row == SIZE_MAX)
		add_heading(table, listing->columns.items[column], cell);
	else
		text_add_cell(cell, listing, row, listing->columns.items[column],
			      table->view.context->hex_ids);
	if (column + 1 < listing->columns.count &&
	    string_width(text_string(cell)) > WIDEST_COLUMN) {
		text_truncate(cell, string_fit(cell->bytes, WIDEST_COLUMN - 1));
		text_add(cell, glyph(GLYPH_MORE));
	}
}

static void widen_for(struct table_view *table, size_t row, struct text *cell)
{
	for (size_t column = 0; column < table->live.listing.columns.count; column++) {
		if (column == table->widths.count)
			vector_push(&table->widths, 0);
		format_cell(table, row, column, cell);
		table->widths.items[column] =
			MAX(table->widths.items[column], string_width(text_string(cell)));
	}
}

static void draw_cells(const struct table_view *table, size_t row, struct pen *pen,
		       enum style style, struct text *cell)
{
	const field_list *columns = &table->live.listing.columns;

	pen->skip = table->sideways;
	for (size_t column = 0; column < columns->count; column++) {
		const bool to_right = field_is_numeric(columns->items[column]);
		size_t padding;

		format_cell(table, row, column, cell);
		padding = table->widths.items[column] - string_width(text_string(cell));
		pen_pad(pen, style, to_right ? padding : 0);
		pen_write(pen, style, text_string(cell));
		pen_pad(pen, style, (to_right ? 0 : padding) + COLUMN_GAP);
	}
	pen_fill(pen, style, " ");
}

/* A mark as well as a colour, so that nothing depends on colour. */
static enum style mark_of(const struct listing *listing, const struct row *row, const char **mark)
{
	*mark = listing->grouped		   ? " " :
		row_is_gone(row)		   ? "-" :
		row_has_failed(row)		   ? "!" :
		row_age(row) < fresh_for	   ? "+" :
		row_unchanged_for(row) < fresh_for ? "*" :
						     " ";
	switch (**mark) {
	case '-':
		return STYLE_DIM;
	case '!':
		return STYLE_ERROR;
	case '+':
		return STYLE_GOOD;
	case '*':
		return STYLE_STRONG;
	default:
		return STYLE_PLAIN;
	}
}

static void draw(struct view *view, struct area area, bool focused)
{
	struct table_view *table = table_view_of(view);
	const struct listing *listing = &table->live.listing;
	struct pen pen = { .y = area.top };
	size_t total_width = MARKS_WIDTH;
	struct text cell = {};

	update(table);
	table->height = area.height - 1;
	table->top = scroll_to(table->top, table->index, listing->rows.count, table->height);
	widen_for(table, SIZE_MAX, &cell);
	for (size_t row = table->top; row < visible_end(table); row++)
		widen_for(table, row, &cell);
	for (size_t column = 0; column < listing->columns.count; column++)
		total_width += table->widths.items[column] + (column ? COLUMN_GAP : 0);
	table->sideways = MIN(table->sideways, total_width - MIN(total_width, area.width));

	pen_pad(&pen, STYLE_BAR, MARKS_WIDTH);
	draw_cells(table, SIZE_MAX, &pen, STYLE_BAR, &cell);
	if (total_width > area.width + table->sideways)
		pen_write(&(struct pen){ .y = area.top, .x = area.width - 1 }, STYLE_STRONG,
			  glyph(GLYPH_CRUMB));
	for (size_t row = table->top; row < visible_end(table); row++) {
		const char *mark;
		const enum style style = mark_of(listing, listing->rows.items[row], &mark);

		pen = (struct pen){ .y = area.top + 1 + row - table->top,
				    .selected = focused && row == table->index };
		pen_write(&pen, style, mark);
		pen_write(&pen, style, row == table->index ? ">" : " ");
		draw_cells(table, row, &pen, style, &cell);
	}
	if (!listing->rows.count && listing->total && table->height)
		pen_printf(&(struct pen){ .y = area.top + 1 }, STYLE_DIM,
			   "  None of the %zu rows passes the filter.", listing->total);
	text_free(&cell);
}

static void select_failed(struct table_view *table, bool forwards)
{
	const row_list *rows = &table->live.listing.rows;

	for (size_t step = 1; step <= rows->count; step++) {
		const size_t index =
			(table->index + (forwards ? step : rows->count - step)) % rows->count;

		if (row_has_failed(rows->items[index])) {
			choose_index(table, index);
			return;
		}
	}
}

static void move(struct view *view, enum move how)
{
	struct table_view *table = table_view_of(view);

	update(table);
	if (how == MOVE_LEFT)
		table->sideways -= MIN(table->sideways, SIDEWAYS_STEP);
	else if (how == MOVE_RIGHT)
		table->sideways += SIDEWAYS_STEP;
	else if (how == MOVE_NEXT_ERROR || how == MOVE_PREVIOUS_ERROR)
		select_failed(table, how == MOVE_NEXT_ERROR);
	else
		choose_index(table, move_index(table->index, table->live.listing.rows.count,
					       table->height, how));
}

static struct target selected(struct view *view)
{
	struct table_view *table = table_view_of(view);

	if (!table->live.listed)
		update(table);
	return (struct target){ .row = table->live.listing.grouped ? NULL : table->selected };
}

static void add_title(const struct view *view, struct text *title)
{
	text_add(title, view->table->title);
}

static void add_status(const struct view *view, struct text *status)
{
	const struct listing *listing = &((const struct table_view *)view)->live.listing;

	if (listing->grouped)
		text_printf(status, "%zu group%s", listing->rows.count,
			    listing->rows.count == 1 ? "" : "s");
	else if (view->filter)
		text_printf(status, "%zu of %zu", listing->rows.count, listing->total);
	else
		text_printf(status, "%zu row%s", listing->rows.count,
			    listing->rows.count == 1 ? "" : "s");
}

static uint32_t needs(const struct view *view)
{
	return ((const struct table_view *)view)->live.needs;
}

static const struct query *query_of(const struct view *view)
{
	return &((const struct table_view *)view)->live.query;
}

static void refresh(struct view *view)
{
	const struct table_view *table = table_view_of(view);

	if (visible_end(table) > table->top)
		session_refresh_rows(view->context->session,
				     table->live.listing.rows.items + table->top,
				     visible_end(table) - table->top);
}

static enum status apply_sort(struct query *query, const char *order, struct error *error)
{
	return query_extend(query, (struct words){ (const char *const[]){ "sort", order }, 2 },
			    error);
}

static bool has_own_columns(const struct query *query)
{
	return query->columns.count || query->counted;
}

static void set_query(struct view *view, struct query *query)
{
	struct table_view *table = table_view_of(view);
	struct error ignored;

	/* A sort in the query itself, or a grouping, overrides the one chosen by key. */
	if (query->sort.count || query->counted)
		string_replace(&table->sort, NULL);
	if (table->sort)
		apply_sort(query, table->sort, &ignored);
	/* A mere filter leaves the columns where they are. */
	if (has_own_columns(query) || has_own_columns(&table->live.query))
		table->widths.count = 0;
	live_listing_set(&table->live, query);
	rewind_unless_chosen(table);
}

static size_t sorted_column(const struct table_view *table)
{
	const field_list *columns = &table->live.listing.columns;
	const struct query *query = &table->live.query;

	for (size_t column = 0; query->sort.count && column < columns->count; column++) {
		if (strcmp(columns->items[column]->name, query->sort.items[0].field->name) == 0)
			return column;
	}
	return 0;
}

static enum status sort(struct view *view, const char *how, struct error *error)
{
	struct table_view *table = table_view_of(view);
	struct query *query = &table->live.query;
	const field_list *columns = &table->live.listing.columns;
	struct text order = {};
	enum status status;

	update(table);
	if (name_equals(how, "next") || name_equals(how, "previous")) {
		const size_t step = name_equals(how, "next") ? 1 : columns->count - 1;

		text_add(&order,
			 columns->items[(sorted_column(table) + step) % columns->count]->name);
	} else if (name_equals(how, "reverse")) {
		text_add(&order, query->sort.count && query->sort.items[0].descending ? "" : "-");
		text_add(&order, query->sort.count ? query->sort.items[0].field->name :
						     columns->items[0]->name);
	} else {
		text_add(&order, how);
	}
	status = apply_sort(query, text_string(&order), error);
	if (!status) {
		string_replace(&table->sort, text_string(&order));
		rewind_unless_chosen(table);
	} else {
		/* The attempt has spoilt the query, so it is made afresh. */
		view_set_filter(view, view->filter, view->all, &(struct error){});
	}
	table->live.needs = query_needs(query, COLUMNS_SCREEN);
	table->live.listed = false;
	text_free(&order);
	return status;
}

static void free_view(struct view *view)
{
	struct table_view *table = table_view_of(view);

	live_listing_free(&table->live);
	row_release(table->selected);
	row_release(table->chosen);
	vector_free(&table->widths);
	free(table->sort);
}

static const struct view_ops table_ops = {
	.kind = "table",
	.draw = draw,
	.move = move,
	.selected = selected,
	.add_title = add_title,
	.free = free_view,
	.needs = needs,
	.query = query_of,
	.refresh = refresh,
	.set_query = set_query,
	.sort = sort,
	.add_status = add_status,
};

struct view *table_view_create(const struct view_context *context, const struct table *listed)
{
	struct table_view *table = allocate(sizeof(*table));

	table->view = (struct view){ .ops = &table_ops, .context = context, .table = listed };
	live_listing_set_text(&table->live, listed->name, "");
	return &table->view;
}
