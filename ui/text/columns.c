#include "text/columns.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

void text_add_heading(struct text *text, const struct field *column)
{
	const size_t start = text->length;

	text_add_printable(text, column->heading ?: column->name);
	for (size_t index = start; !column->heading && index < text->length; index++)
		text->bytes[index] = (char)toupper((unsigned char)text->bytes[index]);
}

void text_add_cell(struct text *text, const struct listing *listing, size_t row,
		   const struct field *column, bool hex_ids)
{
	static struct arena scratch;
	static struct text raw;
	struct value value;

	arena_reset(&scratch);
	value = listing_value(listing, row, column, &scratch);
	if (value.kind != VALUE_TEXT) {
		text_add_value(text, column, value, hex_ids);
		return;
	}
	text_truncate(&raw, 0);
	text_add_value(&raw, column, value, hex_ids);
	text_add_printable(text, text_string(&raw));
}

/* Each cell is formatted once, into NUL-separated strings, while the widths are found. */
static void format_cells(const struct listing *listing, struct text *cells, size_t *widths)
{
	for (size_t line = 0; line <= listing->rows.count; line++) {
		for (size_t column = 0; column < listing->columns.count; column++) {
			const size_t start = cells->length;
			size_t width;

			if (line)
				text_add_cell(cells, listing, line - 1,
					      listing->columns.items[column], false);
			else
				text_add_heading(cells, listing->columns.items[column]);
			if (cells->length == start)
				text_add_char(cells, '-');
			width = string_width(cells->bytes + start);
			widths[column] = MAX(widths[column], width);
			text_add_char(cells, '\0');
		}
	}
}

void text_add_listing(struct text *text, const struct listing *listing)
{
	const size_t count = listing->columns.count;
	size_t *widths = allocate(count * sizeof(*widths));
	struct text cells = {};
	const char *cell;

	format_cells(listing, &cells, widths);
	cell = text_string(&cells);
	for (size_t line = 0; line <= listing->rows.count; line++) {
		size_t pending = 0;

		for (size_t column = 0; column < count; column++) {
			const size_t padding = widths[column] - string_width(cell);
			const bool to_right = field_is_numeric(listing->columns.items[column]);
			const size_t length = strlen(cell);

			text_add_spaces(text, pending + (to_right ? padding : 0));
			text_add_bytes(text, cell, length);
			pending = COLUMN_GAP + (to_right ? 0 : padding);
			cell += length + 1;
		}
		text_add_char(text, '\n');
	}
	text_free(&cells);
	free(widths);
}
