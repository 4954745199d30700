#include "command/query.h"

#include <ctype.h>
#include <string.h>

#include "base/suggest.h"
#include "command/filter.h"
#include "doctor/doctor.h"
#include "model/driver.h"
#include "model/tables.h"
#include "session/session.h"

const struct field count_field = { "count", "How many rows the group has", .type = FIELD_NUMBER };
const char *const clause_words[] = { "sort", "fields", "limit", "count", NULL };

struct parser {
	struct query *query;
	struct words rest;
	struct error *error;
};

static const char *next_word(struct parser *parser)
{
	if (!parser->rest.count)
		return NULL;
	parser->rest.count--;
	return *parser->rest.items++;
}

static const struct field *find_field(struct parser *parser, const char *name)
{
	const struct table *table = parser->query->table;
	const struct field *found =
		table_field(table, name) ?: driver_field_make(table, name, &parser->query->arena);
	struct suggestion suggestion = { .typed = name };

	if (found)
		return found;
	table_each_field(field, table)
		suggestion_offer(&suggestion, field->name);
	for (const char *const *clause = clause_words; *clause; clause++)
		suggestion_offer(&suggestion, *clause);
	error_set(parser->error, "%s has no field '%s'%s", table->name, name,
		  suggestion_hint(&suggestion, arena_printf(&parser->query->arena,
							    "'help %s' lists them", table->name)));
	return NULL;
}

/* FIELD=VALUE in one word; or FIELD, an optional operator and VALUE as words of their own. */
static enum status parse_filter(struct parser *parser, const char *word)
{
	struct query *query = parser->query;
	const size_t name_length = strcspn(word, OPERATOR_CHARACTERS);
	const char *operands = word + name_length;
	struct filter *filter = arena_allocate(&query->arena, sizeof(*filter));

	filter->field = find_field(parser, arena_slice(&query->arena, word, name_length));
	if (!filter->field)
		return STATUS_USAGE;
	if (*operands) {
		const size_t length = comparison_parse_symbol(operands, &filter->comparison);

		operands = length ? operands + length : NULL;
	} else {
		operands = next_word(parser);
		if (operands && comparison_parse_word(operands, &filter->comparison))
			operands = next_word(parser);
	}
	if (!operands || !*operands)
		return fail(parser->error, STATUS_USAGE,
			    "the filter on %s lacks an operator or a value; write %s=VALUE",
			    filter->field->name, filter->field->name);
	vector_push(&query->filters, filter);
	return filter_parse(filter, operands, &query->arena, parser->error);
}

static char *clause_argument(struct parser *parser, const char *usage)
{
	const char *word = next_word(parser);

	if (word && *word)
		return arena_string(&parser->query->arena, word);
	error_set(parser->error, "a clause is unfinished; write '%s'", usage);
	return NULL;
}

static enum status parse_field_list(struct parser *parser, const char *usage, field_list *fields)
{
	char *rest = clause_argument(parser, usage);

	if (!rest)
		return STATUS_USAGE;
	fields->count = 0;
	for (const char *name; (name = strsep(&rest, ","));) {
		const struct field *field = find_field(parser, name);

		if (!field)
			return STATUS_USAGE;
		vector_push(fields, field);
	}
	return STATUS_OK;
}

static enum status parse_sort(struct parser *parser)
{
	char *rest = clause_argument(parser, "sort [-]FIELD");

	if (!rest)
		return STATUS_USAGE;
	parser->query->sort.count = 0;
	for (const char *name; (name = strsep(&rest, ","));) {
		struct sort_key key = { .descending = *name == '-' };

		name += *name == '-' || *name == '+';
		key.field = name_equals(name, count_field.name) ? &count_field :
								  find_field(parser, name);
		if (!key.field)
			return STATUS_USAGE;
		vector_push(&parser->query->sort, key);
	}
	return STATUS_OK;
}

static enum status parse_limit(struct parser *parser)
{
	const char *word = clause_argument(parser, "limit N");
	uint64_t limit;

	if (!word)
		return STATUS_USAGE;
	if (!parse_number(word, &limit))
		return fail(parser->error, STATUS_USAGE, "limit takes a number of rows, not '%s'",
			    word);
	parser->query->limit = (size_t)limit;
	return STATUS_OK;
}

static enum status parse_count(struct parser *parser)
{
	parser->query->counted = true;
	parser->query->groups.count = 0;
	if (!parser->rest.count || !name_equals(parser->rest.items[0], "by"))
		return STATUS_OK;
	next_word(parser);
	return parse_field_list(parser, "count by FIELD,FIELD", &parser->query->groups);
}

static enum status parse_pid(struct parser *parser, const char *word)
{
	uint64_t *pid = &parser->query->pid;

	if (!*pid && parse_number(word, pid) && *pid && *pid <= INT32_MAX)
		return STATUS_OK;
	return fail(parser->error, STATUS_USAGE, "%s takes the id of one process, not '%s'",
		    parser->query->table->name, word);
}

static enum status check_grouping(const struct query *query, struct error *error)
{
	if (query->counted && query->columns.count)
		return fail(error, STATUS_USAGE,
			    "'count' shows the fields that it counts by; drop 'fields'");
	vector_each(key, &query->sort) {
		bool shown = query->counted == (key->field == &count_field);

		vector_each(group, &query->groups)
			shown |= strcmp((*group)->name, key->field->name) == 0;
		if (!shown)
			return fail(error, STATUS_USAGE,
				    "cannot sort by %s here; add it to 'count by'",
				    key->field->name);
	}
	return STATUS_OK;
}

enum status query_extend(struct query *query, struct words words, struct error *error)
{
	struct parser parser = { query, words, error };
	enum status status = STATUS_OK;

	for (const char *word; !status && (word = next_word(&parser));) {
		if (query->table->takes_pid && isdigit((unsigned char)*word))
			status = parse_pid(&parser, word);
		else if (name_equals(word, "sort"))
			status = parse_sort(&parser);
		else if (name_equals(word, "fields"))
			status = parse_field_list(&parser, "fields FIELD,FIELD", &query->columns);
		else if (name_equals(word, "limit"))
			status = parse_limit(&parser);
		else if (name_equals(word, "count"))
			status = parse_count(&parser);
		else if (name_equals(word, "gone") &&
			 table_field(query->table, destroyed_field.name))
			query->of_the_gone = true;
		else
			status = parse_filter(&parser, word);
	}
	return status ?: check_grouping(query, error);
}

enum status query_parse(struct query *query, const struct table *table, struct words words,
			struct error *error)
{
	const bool all = table->usual_filter && words.count && name_equals(words.items[0], "all");

	*query = (struct query){ .table = table, .limit = SIZE_MAX };
	if (table->usual_filter && !all)
		query_extend(query, (struct words){ &table->usual_filter, 1 }, error);
	return query_extend(query, (struct words){ words.items + all, words.count - all }, error);
}

void query_free(struct query *query)
{
	vector_each(filter, &query->filters)
		filter_free(*filter);
	vector_free(&query->filters);
	vector_free(&query->sort);
	vector_free(&query->columns);
	vector_free(&query->groups);
	arena_free(&query->arena);
}

void fields_from_list(const struct table *table, const char *list, field_list *fields)
{
	char *names = string_copy(list);

	for (char *rest = names, *name; (name = strsep(&rest, ",")) && *name;)
		vector_push(fields, table_field(table, name + (*name == '-')));
	free(names);
}

void query_columns(const struct query *query, enum column_set set, field_list *columns)
{
	const struct table *table = query->table;

	vector_each(field, query->counted ? &query->groups : &query->columns)
		vector_push(columns, *field);
	if (query->counted)
		vector_push(columns, &count_field);
	if (columns->count)
		return;
	if (set != COLUMNS_ALL) {
		if (query->of_the_gone)
			vector_push(columns, &destroyed_field);
		fields_from_list(table,
				 set == COLUMNS_SCREEN && table->screen_columns ?
					 table->screen_columns :
					 table->columns,
				 columns);
		return;
	}
	table_each_field(field, table) {
		if (!field->text_only)
			vector_push(columns, field);
	}
}

static void add_named_fields(const struct query *query, field_list *fields)
{
	vector_each(filter, &query->filters)
		vector_push(fields, (*filter)->field);
	vector_each(key, &query->sort)
		vector_push(fields, key->field);
}

uint32_t query_needs(const struct query *query, enum column_set set)
{
	source_set needs = query->table->needs | (query->pid ? PID_SOURCES : 0);
	field_list fields = {};

	query_columns(query, set, &fields);
	add_named_fields(query, &fields);
	vector_each(field, &fields)
		needs |= (*field)->needs;
	vector_free(&fields);
	return needs;
}

bool query_needs_rates(const struct query *query)
{
	field_list fields = {};
	bool needed = false;

	query_columns(query, COLUMNS_TEXT, &fields);
	add_named_fields(query, &fields);
	vector_each(field, &fields)
		needed |= (*field)->type == FIELD_RATE;
	vector_free(&fields);
	return needed;
}

bool query_has_clauses(const struct query *query)
{
	return query->sort.count || query->columns.count || query->counted;
}

bool query_matches(const struct query *query, const struct row *row)
{
	static struct arena scratch;

	arena_reset(&scratch);
	vector_each(filter, &query->filters) {
		if (!filter_matches(*filter, row, &scratch))
			return false;
	}
	return true;
}

enum status query_check_effort(const struct query *query, struct error *error)
{
	vector_each(filter, &query->filters) {
		if ((*filter)->gave_up)
			return fail(error, STATUS_USAGE,
				    "the regular expression on %s takes too much work; simplify it",
				    (*filter)->field->name);
	}
	return STATUS_OK;
}

static bool names_link_on(const struct filter *filter, const char *device)
{
	vector_each(operand, &filter->operands) {
		if (name_starts_with(operand->text, device) &&
		    strchr("/", operand->text[strlen(device)]))
			return true;
	}
	return false;
}

static bool looks_afar(const struct query *query)
{
	field_list fields = {};
	bool does = false;

	vector_each(field, query->counted ? &query->groups : &query->columns)
		vector_push(&fields, *field);
	add_named_fields(query, &fields);
	vector_each(field, &fields)
		does |= (*field)->looks_afar;
	vector_free(&fields);
	return does;
}

bool query_wants_host(const struct query *query, struct host *host)
{
	const struct row own = { .table = &dev_table, .scope = &host->own };
	struct arena scratch = {};
	bool wanted = true;

	for (size_t index = 0; query && index < query->filters.count; index++) {
		/* One that has not said its name yet might be the one. */
		if (query->filters.items[index]->field == &host_field && host->hello.length)
			wanted &= filter_matches(query->filters.items[index], &own, &scratch);
	}
	arena_free(&scratch);
	return wanted || looks_afar(query);
}

bool query_wants_device(const struct query *query, const struct scope *device)
{
	struct arena scratch = {};
	bool wanted = true;

	vector_each(each, &query->filters) {
		struct filter *filter = *each;

		if (filter->field == &ifname_field || filter->field == &ifindex_field ||
		    filter->field == &host_field)
			wanted &= filter_matches(filter, device->row, &scratch);
		else if (filter->field == &link_field && filter->comparison == EQUAL)
			wanted &= names_link_on(filter, device->name);
	}
	arena_free(&scratch);
	return wanted || looks_afar(query);
}

source_set query_relies_on(const struct query *query)
{
	source_set needs = query->table->gather ? 0 : query->table->needs;

	vector_each(filter, &query->filters)
		needs |= (*filter)->field->needs;
	return needs;
}

bool query_relies_on_owners(const struct query *query)
{
	bool relies = false;

	vector_each(filter, &query->filters) {
		const struct field *field = (*filter)->field;

		/* A pid is one of this namespace's. */
		if ((*filter)->comparison == EQUAL && strcmp(field->name, "pid") == 0)
			return false;
		relies |= field->needs & SOURCE_BIT(SOURCE_THREAD) ||
			  (query->table == &proc_table && field != &host_field);
	}
	return relies;
}
