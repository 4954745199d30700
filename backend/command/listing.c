/* Filters, sorts and groups rows. */
#include <string.h>
#include <sys/param.h>

#include "command/filter.h"
#include "command/query.h"
#include "model/tables.h"

typedef VECTOR(struct sort_key) sort_keys;

/* Each row's keys are read once, into one line of a matrix. */
struct ordering {
	const sort_keys *keys;
	struct value *values;
	struct arena scratch;
};

static int compare_lines(const struct ordering *ordering, size_t left, size_t right)
{
	const size_t width = ordering->keys->count;

	for (size_t column = 0; column < width; column++) {
		const struct value *a = &ordering->values[left * width + column];
		const struct value *b = &ordering->values[right * width + column];
		int order;

		/* Absent values come last in either direction. */
		if (!a->kind || !b->kind)
			order = !a->kind - !b->kind;
		else
			order = ordering->keys->items[column].descending ? value_compare(b, a) :
									   value_compare(a, b);
		if (order)
			return order;
	}
	return 0;
}

static int compare_indexes(const void *left, const void *right, void *ordering)
{
	const size_t a = *(const size_t *)left;
	const size_t b = *(const size_t *)right;

	return compare_lines(ordering, a, b) ?: (a > b) - (a < b);
}

/* With `merge`, rows with equal keys become one, with their number in `counts`. */
static void arrange(struct listing *listing, const sort_keys *keys, bool merge)
{
	const size_t count = listing->rows.count;
	struct ordering ordering = { keys,
				     reallocate(NULL, count * keys->count, sizeof(struct value)),
				     {} };
	size_t *indexes = reallocate(NULL, count, sizeof(*indexes));
	struct listing old = *listing;

	for (size_t row = 0; row < count; row++) {
		indexes[row] = row;
		for (size_t column = 0; column < keys->count; column++)
			ordering.values[row * keys->count + column] = listing_value(
				&old, row, keys->items[column].field, &ordering.scratch);
	}
	qsort_r(indexes, count, sizeof(*indexes), compare_indexes, &ordering);
	listing->rows = (row_list){};
	listing->counts = (count_list){};
	for (size_t place = 0; place < count; place++) {
		const size_t row = indexes[place];

		if (merge && place && compare_lines(&ordering, indexes[place - 1], row) == 0) {
			vector_last(&listing->counts)++;
			row_release(old.rows.items[row]);
			continue;
		}
		vector_push(&listing->rows, old.rows.items[row]);
		if (listing->grouped)
			vector_push(&listing->counts, merge ? 1 : old.counts.items[row]);
	}
	vector_free(&old.rows);
	vector_free(&old.counts);
	free(indexes);
	free(ordering.values);
	arena_free(&ordering.scratch);
}

static void add_table_order(sort_keys *keys, const struct table *table)
{
	char *names = string_copy(table->order);

	for (char *rest = names, *name; (name = strsep(&rest, ",")) && *name;)
		vector_push(keys, (struct sort_key){ table_field(table, name + (*name == '-')),
						     *name == '-' });
	free(names);
}

static void sort_and_group(struct listing *listing, const struct query *query)
{
	sort_keys keys = {};

	if (query->counted) {
		vector_each(field, &query->groups)
			vector_push(&keys, (struct sort_key){ .field = *field });
		arrange(listing, &keys, true);
		keys.count = 0;
		/* Counting nothing gives 0, not no answer. */
		if (!query->groups.count && !listing->rows.count) {
			vector_push(&listing->rows,
				    row_make(listing->table, NULL, (struct bytes){}));
			vector_push(&listing->counts, 0);
		}
	}
	vector_each(key, &query->sort)
		vector_push(&keys, *key);
	if (query->counted)
		vector_push(&keys, (struct sort_key){ &count_field, .descending = true });
	else
		add_table_order(&keys, query->table);
	if (keys.count)
		arrange(listing, &keys, false);
	vector_free(&keys);
}

static bool shows_text(const field_list *columns, const struct row *row, const char *sought)
{
	static struct arena scratch;
	static struct text cell;

	arena_reset(&scratch);
	vector_each(column, columns) {
		text_truncate(&cell, 0);
		text_add_value(&cell, *column, field_value(*column, row, &scratch), false);
		if (strcasestr(text_string(&cell), sought))
			return true;
	}
	return false;
}

static void drop_empty_rare_columns(struct listing *listing)
{
	struct arena scratch = {};
	size_t kept = 0;

	vector_each(column, &listing->columns) {
		bool wanted = !(*column)->is_rare;

		for (size_t row = 0; !wanted && row < listing->rows.count; row++)
			wanted =
				listing_value(listing, row, *column, &scratch).kind != VALUE_ABSENT;
		if (wanted)
			listing->columns.items[kept++] = *column;
	}
	listing->columns.count = kept;
	arena_free(&scratch);
}

static bool spans_hosts(const struct listing *listing)
{
	const struct field *host = table_field(listing->table, host_field.name);
	const row_list *rows = &listing->rows;
	struct arena scratch = {};
	bool spans = host && rows->count && row_is_among_hosts(rows->items[0]);

	for (size_t index = 1; host && !spans && index < rows->count && !rows->items[0]->scope;
	     index++)
		spans = strcmp(field_value(host, rows->items[index], &scratch).text ?: "",
			       field_value(host, rows->items[0], &scratch).text ?: "") != 0;
	arena_free(&scratch);
	return spans;
}

void listing_make(struct listing *listing, const struct query *query, enum column_set set,
		  row_list *rows)
{
	size_t kept = 0;

	*listing = (struct listing){ .table = query->table,
				     .rows = *rows,
				     .total = rows->count,
				     .grouped = query->counted,
				     .has_usual_columns = !query->counted && !query->columns.count,
				     .whole_rows = set == COLUMNS_ALL && !query->counted &&
						   !query->columns.count };
	*rows = (row_list){};
	query_columns(query, set, &listing->columns);
	if (listing->has_usual_columns && set != COLUMNS_ALL && spans_hosts(listing)) {
		vector_push(&listing->columns, NULL);
		memmove(listing->columns.items + 1, listing->columns.items,
			(listing->columns.count - 1) * sizeof(struct field *));
		listing->columns.items[0] = table_field(listing->table, host_field.name);
	}
	if (!query->columns.count && !query->counted && set != COLUMNS_ALL)
		drop_empty_rare_columns(listing);
	vector_each(row, &listing->rows) {
		if (query_matches(query, *row) &&
		    (!query->search || shows_text(&listing->columns, *row, query->search)))
			listing->rows.items[kept++] = *row;
		else
			row_release(*row);
	}
	listing->rows.count = kept;
	sort_and_group(listing, query);
	while (listing->rows.count > query->limit)
		row_release(listing->rows.items[--listing->rows.count]);
}

struct value listing_value(const struct listing *listing, size_t row, const struct field *column,
			   struct arena *scratch)
{
	if (column == &count_field)
		return number_value(listing->counts.items[row]);
	return field_value(column, listing->rows.items[row], scratch);
}

void listing_free(struct listing *listing)
{
	row_list_free(&listing->rows);
	vector_free(&listing->columns);
	vector_free(&listing->counts);
}
