#include "doctor/exam.h"

#include <stdarg.h>
#include <stdio.h>

#include "model/joins.h"

static void add_row(struct exam *exam, struct finding finding, enum check_result result,
		    bool is_blind)
{
	const struct row *subject = finding.subject;
	struct text attrs = {};
	struct row *row;

	attr_put_number(&attrs, FINDING_SEVERITY, finding.severity);
	attr_put_string(&attrs, FINDING_CHECK, exam->check);
	attr_put_number(&attrs, FINDING_RESULT, result);
	attr_put_number(&attrs, FINDING_IS_BLIND, is_blind);
	row = row_make(&doctor_table, subject ? subject->scope : &exam->host->own,
		       (struct bytes){});
	/* The same finding keeps its key, however its evidence is worded. */
	row->key = hash_bytes(attrs.bytes, attrs.length) + (subject ? subject->key : 0);
	attr_put_string(&attrs, FINDING_EVIDENCE, finding.evidence);
	attr_put_string(&attrs, FINDING_REMEDY, finding.remedy ?: "");
	free(row->attrs);
	row->attrs = blob_make(bytes_of(&attrs));
	row->partner = row_hold(finding.subject);
	vector_push(exam->findings, row);
	exam->reported++;
	text_free(&attrs);
}

void exam_report(struct exam *exam, struct finding finding)
{
	add_row(exam, finding, RESULT_FOUND, false);
}

void exam_skip(struct exam *exam, struct row *subject, bool is_blind, const char *why,
	       const char *remedy)
{
	add_row(exam,
		(struct finding){ SEVERITY_INFO, subject,
				  exam_printf(exam, "Not checked: %s.", why), remedy },
		RESULT_SKIPPED, is_blind);
}

void exam_pass(struct exam *exam, const char *evidence)
{
	add_row(exam, (struct finding){ SEVERITY_INFO, .evidence = evidence }, RESULT_PASSED,
		false);
}

static void require_of(struct exam *exam, const struct scope *scope, source_set needs)
{
	source_each(source, needs) {
		const struct store *store = &scope->stores[source];
		const bool is_stalled = scope->stalled_for[sources[source].reader];

		if (store->result == PHASE_COMPLETE && !is_stalled)
			continue;
		exam_skip(exam, scope->row, true,
			  exam_printf(exam, "%s%sthe %s table %s", scope->name ?: "",
				      scope->name ? ": " : "", sources[source].name,
				      is_stalled ? "is stale, since a query hangs" :
				      store->result == PHASE_NEVER ? "has not been read" :
								     "is incomplete"),
			  store->problem && !is_stalled ?
				  exam_printf(exam, "Mend this: %s.", store->problem) :
			  is_stalled ?
				  "Look in the kernel log for stuck firmware." :
				  "Give it time to load; a capture has only what was recorded.");
		return;
	}
}

void exam_require(struct exam *exam, source_set needs)
{
	const source_set of_devices = sources_read_by(READER_DEVICE);

	require_of(exam, &exam->host->own, needs & ~of_devices);
	vector_each(device, &exam->host->devices) {
		if (exam_concerns_device(exam, *device))
			require_of(exam, *device, needs & of_devices);
	}
}

bool exam_concerns(const struct exam *exam, const struct row *row)
{
	uint64_t pid;

	if (!exam->pid)
		return true;
	if (row->table == &proc_table)
		return row->key == exam->pid;
	return row_pid(object_creator(row), &pid) && pid == exam->pid;
}

static bool has_context_on(const struct exam *exam, const struct scope *device)
{
	map_each(slot, &device->stores[SOURCE_CTX].rows) {
		if (exam_concerns(exam, slot->value))
			return true;
	}
	return false;
}

bool exam_concerns_device(const struct exam *exam, const struct scope *device)
{
	if (!exam->pid || has_context_on(exam, device))
		return true;
	vector_each(other, &exam->host->devices) {
		if (has_context_on(exam, *other))
			return false;
	}
	return true;
}

bool exam_spans_time(const struct exam *exam)
{
	return exam->host->own.stores[SOURCE_PROCESS].sweeps > 1;
}

bool exam_is_recent(const struct exam *exam, nanoseconds wall)
{
	return host_wall(exam->host) - wall <= RECENT;
}

row_list exam_rows(struct exam *exam, const struct map *rows)
{
	row_list list = { arena_allocate(&exam->arena, rows->count * sizeof(struct row *)), 0, 0 };

	map_each(slot, rows)
		list.items[list.count++] = slot->value;
	row_list_sort_by_key(&list);
	return list;
}

const char *exam_printf(struct exam *exam, const char *format, ...)
{
	char formatted[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(formatted, sizeof(formatted), format, arguments);
	va_end(arguments);
	return arena_string(&exam->arena, formatted);
}

const char *exam_field(struct exam *exam, const struct row *row, const char *name)
{
	return row_shown(row, name, &exam->arena) ?: "?";
}

uint64_t exam_number(struct exam *exam, const struct row *row, const char *name)
{
	const struct value value = row_value(row, name, &exam->arena);

	return value.kind == VALUE_NUMBER ? value.number : 0;
}

const char *exam_title(struct exam *exam, const struct row *row)
{
	struct text title = {};

	text_add_row_title(&title, row);
	return text_finish(&title, &exam->arena);
}

const char *exam_owner(struct exam *exam, const struct row *row)
{
	const char *name = row_shown(row, "owner", &exam->arena);
	const char *pid = row_shown(object_creator(row), "pid", &exam->arena);

	return name && pid ? exam_printf(exam, "%s (pid %s)", name, pid) :
	       name	   ?:
			     "an unknown owner";
}

const char *exam_time(struct exam *exam, nanoseconds wall)
{
	const nanoseconds age = host_wall(exam->host) - wall;
	struct text text = {};

	text_add_clock(&text, wall);
	text_truncate(&text, text.length - strlen(".000"));
	if (age >= MINUTE) {
		text_add(&text, " (");
		text_add_duration(&text, age);
		text_add(&text, " ago)");
	}
	return text_finish(&text, &exam->arena);
}
