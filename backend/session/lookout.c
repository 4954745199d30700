#include "session/lookout.h"

#include <sys/param.h>

#include "model/history.h"
#include "model/log_ring.h"
#include "model/tables.h"

/* Findings are made afresh each time, so an address would not do. */
static uint64_t identity_of(const struct row *row)
{
	const uint64_t parts[] = { (uintptr_t)row->scope, row->key, (uint64_t)row->born };

	return hash_bytes(parts, sizeof(parts));
}

/* An object that has failed and gone since the last look counts too. */
static void gather_from_table(struct lookout *lookout, row_list *fresh)
{
	struct map matching = {};
	row_list events = {};
	row_list rows = {};

	query_gather(lookout->query, lookout->model, &rows);
	history_gather(lookout->model, lookout->next, &events);
	vector_each(event, &events) {
		struct row *subject = (*event)->partner;

		if (subject && subject->table == lookout->query->table &&
		    event_of(*event)->kind == EVENT_DESTROYED)
			vector_push(&rows, row_hold(subject));
	}
	vector_each(row, &rows) {
		if (!query_matches(lookout->query, *row))
			continue;
		if (!map_get(&lookout->matching, identity_of(*row)))
			vector_push(fresh, row_hold(*row));
		map_put(&matching, identity_of(*row), lookout);
	}
	map_free(&lookout->matching);
	lookout->matching = matching;
	row_list_free(&events);
	row_list_free(&rows);
}

void lookout_gather(struct lookout *lookout, row_list *fresh)
{
	const struct table *table = lookout->query->table;
	const struct model *model = lookout->model;
	row_list rows = {};

	if (table == &log_table) {
		for (uint64_t number = MAX(lookout->next, model->log_first);
		     number < model->log_end; number++)
			vector_push(&rows, row_hold(model_log_row(model, number)));
	} else if (table == &event_table) {
		history_gather(model, lookout->next, &rows);
	} else {
		gather_from_table(lookout, fresh);
	}
	vector_each(row, &rows) {
		if (query_matches(lookout->query, *row))
			vector_push(fresh, row_hold(*row));
	}
	row_list_free(&rows);
	lookout->next = table == &log_table ? model->log_end : model->next_event;
}

void lookout_start(struct lookout *lookout, const struct query *query, struct model *model)
{
	row_list old = {};

	*lookout = (struct lookout){ query, model, .next = UINT64_MAX };
	lookout_gather(lookout, &old);
	row_list_free(&old);
}

void lookout_free(struct lookout *lookout)
{
	map_free(&lookout->matching);
}
