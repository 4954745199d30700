#include "collector/switches.h"

#include <sys/param.h>
#include <unistd.h>

#include "collector/journal.h"
#include "collector/modules.h"
#include "collector/selection.h"
#include "stream/frame.h"

static const nanoseconds retry_period = 5 * SECOND;

static struct {
	bool forbidden;
	uint32_t owner; /* KEPT until the first change */
	nanoseconds deadline;
} switches = { .deadline = NEVER };

/* The journal and the controls as they are now, under the journal's lock. */
struct transaction {
	struct journal journal;
	struct controls controls;
	setting_list writes;
};

void switches_forbid(void)
{
	switches.forbidden = true;
}

nanoseconds switches_deadline(void)
{
	return switches.deadline;
}

/* Unloading a module resets its switches, so there is nothing left to undo. */
static void drop_reloaded(struct journal *journal)
{
	const char *module = "";
	uint64_t identity = 0;

	vector_each(change, &journal->changes) {
		if (strcmp(module, change->module) != 0) {
			module = change->module;
			identity = module_identity(module);
		}
		change->dropped = change->module_identity != identity;
	}
}

static enum status begin(struct transaction *transaction, struct error *error)
{
	enum status status;

	*transaction = (struct transaction){ .journal = { .folder = -1, .lock = -1 } };
	if (switches.forbidden)
		return fail(error, STATUS_UNAVAILABLE,
			    "--readonly forbids changing debug switches; start without it");
	if (geteuid() != 0)
		return fail(error, STATUS_UNAVAILABLE,
			    "changing debug switches needs root; run rdmascope with sudo");
	status = journal_open(&transaction->journal, error);
	if (status)
		return status;
	controls_read(&transaction->controls);
	drop_reloaded(&transaction->journal);
	return STATUS_OK;
}

static void end(struct transaction *transaction)
{
	if (transaction->journal.lock >= 0)
		switches.deadline = NEVER;
	vector_each(change, &transaction->journal.changes) {
		if (!change->dropped && change->deadline && change->owner == switches.owner)
			switches.deadline = MIN(switches.deadline, change->deadline);
	}
	vector_free(&transaction->writes);
	controls_free(&transaction->controls);
	journal_close(&transaction->journal);
}

/* Writes, then reads back: the kernel accepts a query that matches nothing. */
static enum status write_and_verify(const struct transaction *transaction, struct error *error)
{
	struct controls after;
	size_t unchanged = 0;

	if (!transaction->writes.count)
		return STATUS_OK;
	if (!controls_write(&transaction->writes, error))
		return STATUS_UNAVAILABLE;
	controls_read(&after);
	vector_each(write, &transaction->writes) {
		const struct control *control = write->control;
		const struct control *now = controls_find(
			&after, control_key(control->kind, control->module, control->id));

		unchanged += !now || strcmp(now->value, write->value) != 0;
	}
	controls_free(&after);
	if (unchanged)
		return fail(error, STATUS_UNAVAILABLE,
			    "%zu of %zu switches did not take their new value; 'debug' shows what "
			    "is on",
			    unchanged, transaction->writes.count);
	return STATUS_OK;
}

/*
 * Pushes a change on each control's stack. One that changes nothing is pushed only above another
 * owner's, so that the switch stays on until both have finished.
 */
static void journal_settings(struct transaction *transaction, const setting_list *wanted,
			     struct change template, bool turn_on)
{
	struct journal *journal = &transaction->journal;
	VECTOR(struct change) added = {};
	struct map tops = {};
	struct map stacked = {}; /* the controls with more than one change */

	vector_each(change, &journal->changes) {
		if (change->dropped)
			continue;
		if (map_get(&tops, change_key(change)))
			map_put(&stacked, change_key(change), change);
		map_put(&tops, change_key(change), change);
	}
	vector_each(setting, wanted) {
		const struct control *control = setting->control;
		const uint64_t key = control_key(control->kind, control->module, control->id);
		struct change *top = map_get(&tops, key);
		bool shared = top != NULL;
		struct change change = template;

		change.before = control->value;
		change.after = setting->value;
		/* An owner's new word on a control replaces its last. */
		if (top && strcmp(top->after, control->value) == 0 &&
		    (top->owner == template.owner || top->owner == switches.owner)) {
			struct control original = *control;

			original.value = top->before;
			if (!turn_on && !control_is_on(&original))
				change.after = top->before;
			change.before = top->before;
			top->dropped = true;
			shared = map_get(&stacked, key) != NULL;
		}
		if (strcmp(change.after, control->value) != 0)
			vector_push(&transaction->writes,
				    (struct setting){ control, change.after });
		if (!shared && strcmp(change.after, change.before) == 0)
			continue;
		if (!template.module || strcmp(template.module, control->module) != 0) {
			template.module = control->module;
			template.module_identity = module_identity(control->module);
		}
		change.kind = control->kind;
		change.module = control->module;
		change.module_identity = template.module_identity;
		change.id = control->id;
		vector_push(&added, change);
	}
	vector_each(change, &added)
		vector_push(&journal->changes, *change);
	vector_free(&added);
	map_free(&stacked);
	map_free(&tops);
}

static enum status change(struct transaction *transaction, struct bytes request,
			  struct selection *selection, struct error *message)
{
	const nanoseconds duration = (nanoseconds)attr_number_or(request, ATTR_DURATION, 0);
	const bool keep = attr_number_or(request, ATTR_KEEP, false);
	enum status status = selection_make(selection, request, &transaction->controls, message);
	struct change template = { .deadline = duration ? clock_monotonic() + duration : 0 };

	if (!status && !keep && switches.owner == KEPT)
		status = journal_enrol(&transaction->journal, &switches.owner, message);
	if (status)
		return status;
	template.owner = keep ? KEPT : switches.owner;
	journal_settings(transaction, &selection->settings, template, selection->turn_on);
	status = journal_save(&transaction->journal, message) ?:
			 write_and_verify(transaction, message);
	if (!status)
		selection_report(selection, message);
	return status;
}

enum status switches_change(struct bytes request, struct error *message)
{
	struct selection selection = {};
	struct transaction transaction;
	const enum status status =
		begin(&transaction, message) ?: change(&transaction, request, &selection, message);

	selection_free(&selection);
	end(&transaction);
	return status;
}

static bool is_in_scope(const struct change *change, enum undo_scope scope)
{
	const bool ours = change->owner != KEPT && change->owner == switches.owner;

	switch (scope) {
	case UNDO_SESSION:
		return ours && !change->deadline;
	case UNDO_DUE:
		return ours && change->deadline && change->deadline <= clock_monotonic();
	case UNDO_SESSION_AND_TIMED:
		return ours;
	case UNDO_EVERYTHING:
		break;
	}
	return true;
}

/*
 * Takes changes off their stacks, newest first. One with another above it only passes its
 * starting value up. A value that someone else has set since is left as it is.
 */
static void plan_undo(struct transaction *transaction, enum undo_scope scope)
{
	struct map above = {};
	struct map undone = {}; /* by control: the oldest change undone so far */

	for (size_t index = transaction->journal.changes.count; index--;) {
		struct change *change = &transaction->journal.changes.items[index];
		const uint64_t key = change_key(change);
		const struct control *control = controls_find(&transaction->controls, key);
		const struct change *later = map_get(&undone, key);
		struct change *survivor = map_get(&above, key);

		if (change->dropped)
			continue;
		/* What cannot be read now stays in the journal for a later try. */
		if (!is_in_scope(change, scope) ||
		    *transaction->controls.problems[change->kind].text) {
			map_put(&above, key, change);
			continue;
		}
		change->dropped = true;
		if (survivor && strcmp(survivor->before, change->after) == 0)
			survivor->before = change->before;
		else if (!survivor && control &&
			 strcmp(later ? later->before : control->value, change->after) == 0)
			map_put(&undone, key, change);
	}
	map_each(slot, &undone) {
		const struct change *change = slot->value;
		const struct control *control = controls_find(&transaction->controls, slot->key);

		if (strcmp(control->value, change->before) != 0)
			vector_push(&transaction->writes,
				    (struct setting){ control, change->before });
	}
	map_free(&undone);
	map_free(&above);
}

static enum status undo(struct transaction *transaction, enum undo_scope scope,
			struct error *message)
{
	size_t count;
	enum status status;

	plan_undo(transaction, scope);
	status = write_and_verify(transaction, message) ?:
			 journal_save(&transaction->journal, message);
	if (status)
		return status;
	vector_each(change, &transaction->journal.changes) {
		if (!change->dropped && is_in_scope(change, scope) &&
		    *transaction->controls.problems[change->kind].text)
			return fail(message, STATUS_UNAVAILABLE, "%s",
				    transaction->controls.problems[change->kind].text);
	}
	count = transaction->writes.count;
	if (count)
		error_set(message, "%zu switch%s restored", count, count == 1 ? "" : "es");
	else
		error_set(message, "nothing to restore");
	return STATUS_OK;
}

enum status switches_undo(enum undo_scope scope, struct error *message)
{
	struct transaction transaction;
	enum status status;

	if (scope != UNDO_EVERYTHING && switches.owner == KEPT)
		return STATUS_OK;
	status = begin(&transaction, message) ?: undo(&transaction, scope, message);
	end(&transaction);
	if (status && scope == UNDO_DUE)
		switches.deadline = clock_monotonic() + retry_period;
	return status;
}

void switches_tend(void)
{
	struct error ignored;

	if (clock_monotonic() >= switches.deadline)
		switches_undo(UNDO_DUE, &ignored);
}
