#include "text/json.h"

#include <json.h>
#include <string.h>

static struct arena scratch;
static struct text piece;

/* Keys are never repeated, and outlive the object. */
static void put(json_object *object, const char *key, json_object *value)
{
	if (value)
		json_object_object_add_ex(object, key, value,
					  JSON_C_OBJECT_ADD_KEY_IS_NEW |
						  JSON_C_OBJECT_KEY_IS_CONSTANT);
}

static json_object *make_string(const char *string)
{
	static struct text valid;

	if (!string)
		return NULL;
	text_truncate(&valid, 0);
	text_add_valid_utf8(&valid, string);
	return json_object_new_string_len(text_string(&valid), (int)valid.length);
}

static json_object *make_real(double real, int decimals)
{
	text_truncate(&piece, 0);
	text_printf(&piece, "%.*f", decimals, real);
	return json_object_new_double_s(real, piece.bytes);
}

static json_object *make_shown(const struct field *field, struct value value)
{
	text_truncate(&piece, 0);
	text_add_value(&piece, field, value, false);
	return json_object_new_string(text_string(&piece));
}

static json_object *make_flags(const struct field *field, struct value value)
{
	json_object *flags = json_object_new_array();
	char *rest;

	text_truncate(&piece, 0);
	text_add_value(&piece, field, value, false);
	rest = value.number ? piece.bytes : NULL;
	for (const char *name; (name = strsep(&rest, "|"));)
		json_object_array_add(flags, json_object_new_string(name));
	return flags;
}

static json_object *make_number(const struct field *field, struct value value)
{
	switch (field->type) {
	case FIELD_BOOL:
		return json_object_new_boolean(value.number != 0);
	case FIELD_FLAGS:
		return make_flags(field, value);
	case FIELD_KEY:
	case FIELD_ENUM:
	case FIELD_GUID:
		return make_shown(field, value);
	default:
		return json_object_new_uint64(value.number);
	}
}

static json_object *make_value(const struct field *field, struct value value)
{
	json_object *list;

	switch (value.kind) {
	case VALUE_NUMBER:
		return make_number(field, value);
	case VALUE_REAL:
		return make_real(value.real, field->type == FIELD_SECONDS ? 6 :
					     field->type == FIELD_RATE	  ? 1 :
									    0);
	case VALUE_TEXT:
		return make_string(value.text);
	case VALUE_LIST:
		list = json_object_new_array();
		for (size_t index = 0; index < value.list->count; index++)
			json_object_array_add(list,
					      json_object_new_uint64(value.list->numbers[index]));
		return list;
	case VALUE_ABSENT:
		break;
	}
	return NULL;
}

static void put_driver_fields(json_object *object, const struct row *row)
{
	static const struct field any = { .type = FIELD_DRIVER };
	driver_field_list fields = {};
	json_object *list;

	row_driver_fields(row, &fields, &scratch);
	list = fields.count ? json_object_new_array() : NULL;
	vector_each(field, &fields) {
		json_object *item = json_object_new_object();

		put(item, "name", make_string(field->name));
		put(item, "value", make_value(&any, field->value));
		put(item, "meaning", make_string(field->meaning));
		json_object_array_add(list, item);
	}
	put(object, "driver", list);
	vector_free(&fields);
}

static json_object *make_decoded(const struct log_decoded *decoded)
{
	json_object *item = json_object_new_object();

	put(item, "field", make_string(decoded->field));
	put(item, "value",
	    decoded->form == DECIMAL	 ? json_object_new_int64((int64_t)decoded->number) :
	    decoded->form == HEXADECIMAL ? json_object_new_uint64(decoded->number) :
					   make_string(decoded->text));
	put(item, "name", make_string(decoded->name));
	put(item, "meaning", make_string(decoded->meaning));
	return item;
}

static void put_message(json_object *object, const struct log_message *message)
{
	json_object *list = message->decoded_count ? json_object_new_array() : NULL;

	for (size_t index = 0; index < message->decoded_count; index++)
		json_object_array_add(list, make_decoded(&message->decoded[index]));
	put(object, "decoded", list);
	put(object, "table", make_string(message->table));
	put(object, "lost", message->lost ? json_object_new_uint64(message->lost) : NULL);
}

static void put_extras(json_object *object, const struct row *row)
{
	if (row_message(row))
		put_message(object, row_message(row));
	else
		put_driver_fields(object, row);
}

static json_object *make_row(const struct row *row)
{
	json_object *object = json_object_new_object();

	arena_reset(&scratch);
	table_each_field(field, row_table(row)) {
		if (!field->text_only)
			put(object, field->name,
			    make_value(field, field_value(field, row, &scratch)));
	}
	put_extras(object, row);
	return object;
}

/* json-c lets DEL and the C1 controls through, and some terminals obey those. */
static void print_and_free(FILE *stream, json_object *object)
{
	size_t length;
	const char *json = json_object_to_json_string_length(
		object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &length);

	for (const char *end = json + length; json < end;) {
		const size_t plain = strcspn(json, "\x7f\xc2");
		uint32_t code_point;

		fwrite(json, 1, plain, stream);
		json += plain;
		if (json < end) {
			json += utf8_decode(json, &code_point) ?: 1;
			fprintf(stream, "\\u%04x", code_point);
		}
	}
	json_object_put(object);
}

static json_object *make_chosen_fields(const struct listing *listing, size_t row)
{
	const struct field *host = listing->grouped ? NULL : table_field(listing->table, "host");
	json_object *object = json_object_new_object();

	arena_reset(&scratch);
	if (host)
		put(object, host->name,
		    make_value(host, listing_value(listing, row, host, &scratch)));
	vector_each(column, &listing->columns) {
		if (!json_object_object_get_ex(object, (*column)->name, NULL))
			put(object, (*column)->name,
			    make_value(*column, listing_value(listing, row, *column, &scratch)));
	}
	return object;
}

void json_print_listing(FILE *stream, const struct listing *listing)
{
	fputc('[', stream);
	for (size_t row = 0; row < listing->rows.count && !ferror(stream); row++) {
		fputs(row ? "," : "", stream);
		print_and_free(stream, listing->whole_rows ? make_row(listing->rows.items[row]) :
							     make_chosen_fields(listing, row));
	}
	fputs("]\n", stream);
}

static json_object *make_raw_context(const struct row *row)
{
	size_t length;
	const uint8_t *raw = row_raw_context(row, &length);

	text_truncate(&piece, 0);
	for (size_t offset = 0; offset < length; offset++)
		text_printf(&piece, "%02x", raw[offset]);
	return length ? json_object_new_string(piece.bytes) : NULL;
}

void json_print_detail(FILE *stream, const struct detail *detail)
{
	json_object *object = make_row(detail->row);
	json_object *related = json_object_new_array();
	json_object *history = json_object_new_array();
	json_object *log = detail->has_log ? json_object_new_array() : NULL;

	vector_each(relation, &detail->related) {
		vector_each(row, &relation->rows) {
			json_object *item = make_row(*row);

			put(item, "table", make_string(relation->table->name));
			put(item, "relation", make_string(relation->name));
			json_object_array_add(related, item);
		}
	}
	vector_each(line, &detail->log)
		json_object_array_add(log, make_row(*line));
	vector_each(event, &detail->history)
		json_object_array_add(history, make_row(*event));
	put(object, "history", history);
	put(object, "raw", make_raw_context(detail->row));
	put(object, "related", related);
	put(object, "log", log);
	print_and_free(stream, object);
	fputc('\n', stream);
}

void json_print_log_line(FILE *stream, const struct row *line)
{
	print_and_free(stream, make_row(line));
	fputc('\n', stream);
}

void json_print_message(FILE *stream, const char *text)
{
	json_object *object = json_object_new_object();

	put(object, "message", make_string(text));
	print_and_free(stream, object);
	fputc('\n', stream);
}
