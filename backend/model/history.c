#include "model/history.h"

#include <malloc.h>

#include "model/tables.h"

/* Each lane has its own room, so that churn or a flood cannot push a failure out. */
static const size_t lane_bytes[LANE_COUNT] = {
	[LANE_ROUTINE] = 10 << 20,
	[LANE_NOTABLE] = 8 << 20,
	[LANE_COUNTERS] = 2 << 20,
	[LANE_LOG] = 4 << 20,
};

static size_t row_bytes(const struct row *row)
{
	return row ? sizeof(*row) + malloc_usable_size(row->attrs) +
			       malloc_usable_size(row->before) + malloc_usable_size(row->history) :
		     0;
}

/* A thread is shared by its objects, so in the routine lane only its context is charged for it. */
static size_t bytes_held_by(const struct row *subject, enum lane_name lane)
{
	const struct row *thread =
		subject && (lane != LANE_ROUTINE || subject->table == &ctx_table) ?
			subject->thread :
			NULL;

	return row_bytes(subject) + row_bytes(subject ? subject->partner : NULL) +
	       row_bytes(thread) + row_bytes(thread ? thread->partner : NULL);
}

static struct event *pack(struct event event)
{
	const char **strings[] = { &event.device, &event.field, &event.from, &event.to,
				   &event.text };
	size_t size = sizeof(event);
	struct event *packed;
	char *end;

	array_each(string, strings)
		size += **string ? strlen(**string) + 1 : 0;
	packed = reallocate(NULL, 1, size);
	end = (char *)(packed + 1);
	array_each(string, strings) {
		const char *original = **string;

		if (!original)
			continue;
		**string = end;
		end = stpcpy(end, original) + 1;
	}
	*packed = event;
	return packed;
}

/* NULL unless the event is the death of something with an id. */
static struct map *deaths_of(const struct row *row)
{
	const struct row *subject = row->partner;

	return subject && event_of(row)->kind == EVENT_DESTROYED ?
		       &subject->scope->stores[table_source(subject->table)].deaths :
		       NULL;
}

static void forget_death(struct map *deaths, const struct row *death)
{
	struct row *later = map_get(deaths, death->partner->key);
	struct row *earlier = event_of(death)->earlier_life;

	if (later == death && earlier)
		map_put(deaths, death->partner->key, earlier);
	else if (later == death)
		map_remove(deaths, death->partner->key);
	for (; later; later = event_of(later)->earlier_life) {
		if (event_of(later)->earlier_life == death)
			((struct event *)later->history)->earlier_life = earlier;
	}
	if (!deaths->count)
		map_free(deaths);
}

static void drop_oldest(struct lane *lane)
{
	struct row *row = lane->events.items[lane->first++];

	if (deaths_of(row))
		forget_death(deaths_of(row), row);
	lane->bytes -= event_of(row)->bytes;
	lane->dropped_until = event_of(row)->wall ?: 1;
	row_release(row);
	if (lane->first < lane->events.count / 2)
		return;
	lane->events.count -= lane->first;
	memmove(lane->events.items, lane->events.items + lane->first,
		lane->events.count * sizeof(struct row *));
	lane->first = 0;
}

void history_add(struct host *host, enum lane_name name, struct row *subject, struct event event)
{
	struct lane *lane = &host->lanes[name];
	struct row *row = allocate(sizeof(*row));
	struct event *packed;

	event.seen = host_wall(host);
	event.wall = event.wall ?: event.seen;
	event.device = event.device ?: subject ? subject->scope->name : NULL;
	packed = pack(event);
	*row = (struct row){ .table = &event_table,
			     .scope = &host->own,
			     .key = host->model->next_event++,
			     .references = 1,
			     .partner = row_hold(subject),
			     .history = packed };
	packed->bytes = (uint32_t)(row_bytes(row) + bytes_held_by(subject, name));
	if (subject && deaths_of(row)) {
		packed->earlier_life = map_get(deaths_of(row), subject->key);
		map_put(deaths_of(row), subject->key, row);
	}
	vector_push(&lane->events, row);
	lane->bytes += packed->bytes;
	while (lane->bytes > lane_bytes[name])
		drop_oldest(lane);
}

void history_gather(const struct model *model, uint64_t first, row_list *events)
{
	for (size_t index = 0; first < model->next_event && index < model->hosts.count; index++) {
		array_each(lane, model->hosts.items[index]->lanes) {
			for (size_t end = lane->events.count;
			     end > lane->first && lane->events.items[end - 1]->key >= first; end--)
				vector_push(events, row_hold(lane->events.items[end - 1]));
		}
	}
	row_list_sort_by_key(events);
}

void history_gather_about(const struct row *subject, row_list *events)
{
	array_each(lane, subject->scope->host->lanes) {
		lane_each(event, lane) {
			if ((*event)->partner == subject)
				vector_push(events, row_hold(*event));
		}
	}
	row_list_sort_by_key(events);
}

void history_gather_departed(const struct model *model, const struct table *table, row_list *rows)
{
	vector_each(host, &model->hosts) {
		array_each(lane, (*host)->lanes) {
			lane_each(event, lane) {
				if (deaths_of(*event) && (*event)->partner->table == table)
					vector_push(rows, row_hold((*event)->partner));
			}
		}
	}
}

struct row *history_last_death(const struct scope *scope, enum source source, uint64_t key)
{
	return map_get(&scope->stores[source].deaths, key);
}

bool history_has_dropped(const struct host *host)
{
	array_each(lane, host->lanes) {
		if (lane->dropped_until)
			return true;
	}
	return false;
}

void history_clear(struct host *host)
{
	array_each(lane, host->lanes) {
		lane_each(event, lane) {
			if (deaths_of(*event)) {
				map_free(deaths_of(*event));
				(*event)->partner->gone = REWOUND;
			}
			row_release(*event);
		}
		vector_free(&lane->events);
		*lane = (struct lane){};
	}
}
