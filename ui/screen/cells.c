#include "screen/cells.h"

#include <sys/param.h>

#include "screen/group.h"
#include "text/columns.h"

/* A held row's strings after its columns. */
enum {
	MARK,
	GROUP_KEY,
	EXTRAS,
};

static const nanoseconds fresh_for = 3 * SECOND;

static const char *held_string(const struct cells *cells, size_t row, size_t place)
{
	return cells->bytes.bytes +
	       cells->starts.items[row * (cells->listing->columns.count + EXTRAS) + place];
}

void cells_add(const struct cells *cells, size_t row, size_t column, struct text *text)
{
	if (cells->held)
		text_add(text, held_string(cells, row, column));
	else
		text_add_cell(text, cells->listing, row, cells->listing->columns.items[column],
			      cells->hex_ids);
}

char cells_mark(const struct cells *cells, size_t row)
{
	const struct row *object = cells->listing->rows.items[row];

	if (cells->held)
		return *held_string(cells, row, cells->listing->columns.count + MARK);
	if (cells->listing->grouped)
		return ' ';
	if (row_is_gone(object))
		return '-';
	if (row_has_failed(object))
		return '!';
	if (row_age(object) < fresh_for)
		return '+';
	return row_unchanged_for(object) < fresh_for ? '*' : ' ';
}

void cells_add_group_key(const struct cells *cells, size_t row, struct text *key)
{
	if (cells->held)
		text_add(key, held_string(cells, row, cells->listing->columns.count + GROUP_KEY));
	else if (cells->listing->grouped)
		text_add_group_key(key, &cells->query->groups, cells->listing->rows.items[row]);
}

void cells_hold(struct cells *cells)
{
	const size_t columns = cells->listing->columns.count;

	cells_release(cells);
	for (size_t row = 0; row < cells->listing->rows.count; row++) {
		for (size_t place = 0; place < columns + EXTRAS; place++) {
			vector_push(&cells->starts, cells->bytes.length);
			if (place < columns)
				cells_add(cells, row, place, &cells->bytes);
			else if (place == columns + MARK)
				text_add_char(&cells->bytes, cells_mark(cells, row));
			else
				cells_add_group_key(cells, row, &cells->bytes);
			text_add_char(&cells->bytes, '\0');
		}
	}
	cells->held = true;
}

void cells_release(struct cells *cells)
{
	cells->held = false;
	text_free(&cells->bytes);
	vector_free(&cells->starts);
}

/* Line 0 is the headings. Returns the width. */
static size_t format(const struct cells *cells, size_t line, size_t column, struct text *cell)
{
	text_truncate(cell, 0);
	if (line)
		cells_add(cells, line - 1, column, cell);
	else
		text_add_heading(cell, cells->listing->columns.items[column]);
	if (!cell->length)
		text_add_char(cell, '-');
	return string_width(cell->bytes);
}

void cells_add_all(const struct cells *cells, struct text *text)
{
	const field_list *columns = &cells->listing->columns;
	size_t *widths = allocate(columns->count * sizeof(*widths));
	struct text cell = {};

	for (size_t line = 0; line <= cells->listing->rows.count; line++) {
		for (size_t column = 0; column < columns->count; column++) {
			const size_t width = format(cells, line, column, &cell);

			widths[column] = MAX(widths[column], width);
		}
	}
	for (size_t line = 0; line <= cells->listing->rows.count; line++) {
		size_t pending = 0;

		for (size_t column = 0; column < columns->count; column++) {
			const size_t padding = widths[column] - format(cells, line, column, &cell);
			const bool to_right = field_is_numeric(columns->items[column]);

			text_add_spaces(text, pending + (to_right ? padding : 0));
			text_add(text, text_string(&cell));
			pending = COLUMN_GAP + (to_right ? 0 : padding);
		}
		text_add_char(text, '\n');
	}
	text_free(&cell);
	free(widths);
}
