#include "model/model.h"

#include <sys/param.h>

#include "model/counters.h"
#include "model/events.h"
#include "model/history.h"
#include "model/joins.h"
#include "model/log_ring.h"
#include "model/owners.h"
#include "model/peers.h"
#include "model/site_hits.h"
#include "model/tables.h"

/* Far enough from overflow that any two times in a frame can be added or subtracted. */
static const nanoseconds latest_time = INT64_MAX / 4;

enum {
	/* Limits on what a capture or a remote host can make us hold; far above any real host's. */
	MOST_ENTRY_BYTES = 1 << 30,
	MOST_DEVICES = 4096,
	LONGEST_HOST_NAME = 255,
	LONGEST_HELLO = 64 * 1024,
	/* A keyframe must fit two samples of an entry into one frame. */
	LARGEST_ENTRY = LARGEST_FRAME / 4,
};

/* How far a log line's time may be off that of the frames. */
static const nanoseconds log_clock_slack = SECOND;

static nanoseconds time_in(struct bytes attrs, uint16_t type)
{
	return (nanoseconds)MIN(attr_number_or(attrs, type, 0), (uint64_t)latest_time);
}

struct host *model_add_host(struct model *model)
{
	struct host *host = allocate(sizeof(*host));

	host->model = model;
	host->own = (struct scope){ .host = host, .device = NO_DEVICE };
	host->now = 1;
	host_log_start(host);
	vector_push(&model->hosts, host);
	return host;
}

nanoseconds host_wall(const struct host *host)
{
	return host->clock_origin + host->now;
}

nanoseconds host_log_begins(const struct host *host)
{
	return MAX(host->log_begins, host->resumed);
}

void host_set_trouble(struct host *host, const char *trouble)
{
	string_replace(&host->trouble, trouble);
	host->model->versions[SOURCE_DEV]++;
}

struct scope *host_device(const struct host *host, uint64_t index)
{
	vector_each(device, &host->devices) {
		if ((*device)->device == index)
			return *device;
	}
	return NULL;
}

struct row *scope_row(const struct scope *scope, enum source source, uint64_t key)
{
	return map_get(&scope->stores[source].rows, key);
}

static void gather_store(const struct store *store, row_list *rows)
{
	map_each(slot, &store->rows)
		vector_push(rows, row_hold(slot->value));
}

void model_gather(struct model *model, enum source source, row_list *rows)
{
	vector_each(host, &model->hosts) {
		gather_store(&(*host)->own.stores[source], rows);
		vector_each(device, &(*host)->devices)
			gather_store(&(*device)->stores[source], rows);
	}
}

static size_t bytes_of_entry(struct bytes attrs)
{
	return sizeof(struct row) + 2 * attrs.length;
}

static void empty_scope(struct scope *scope, bool rewinds)
{
	map_each(slot, &scope->stores[SOURCE_QP].rows)
		joins_keep(slot->value);
	source_each(source, ALL_SOURCES) {
		struct store *store = &scope->stores[source];
		row_list rows = {};

		map_each(slot, &store->rows)
			vector_push(&rows, slot->value);
		row_list_sort_by_key(&rows);
		vector_each(row, &rows) {
			(*row)->gone = rewinds ? REWOUND : scope->host->now;
			scope->host->entry_bytes -= bytes_of_entry(row_attrs(*row));
			if (!rewinds)
				events_note_death(*row, "its device has gone");
		}
		row_list_free(&rows);
		map_free(&store->rows);
		free(store->problem);
		*store = (struct store){ .deaths = store->deaths };
		scope->host->model->versions[source]++;
	}
	map_free(&scope->cm_id_by_qp);
	memset(scope->stalled_for, 0, sizeof(scope->stalled_for));
}

static void free_device(struct scope *device)
{
	row_release(device->row);
	free(device);
}

static void forget_unused_devices(struct host *host)
{
	size_t kept = 0;

	vector_each(device, &host->former_devices) {
		if ((*device)->row_count || (*device)->row->references > 1)
			host->former_devices.items[kept++] = *device;
		else
			free_device(*device);
	}
	host->former_devices.count = kept;
}

static void retire_device(struct scope *device, bool rewinds)
{
	struct host *host = device->host;
	size_t kept = 0;

	forget_unused_devices(host);
	empty_scope(device, rewinds);
	vector_each(other, &host->devices) {
		if (*other != device)
			host->devices.items[kept++] = *other;
	}
	host->devices.count = kept;
	vector_push(&host->former_devices, device);
}

/* A device's row lives in the host's store, and is the owner of a scope of its own. */
static void track_device(struct host *host, struct row *row)
{
	if (row->scope == &host->own) {
		row->scope = allocate(sizeof(*row->scope));

		row->scope->host = host;
		row->scope->device = (uint32_t)row->key;
		row->scope->row = row_hold(row);
		vector_push(&host->devices, row->scope);
	}
	row->scope->name = attr_string(row_attrs(row), RDMA_NLDEV_ATTR_DEV_NAME) ?: "?";
}

static void remove_row(struct scope *scope, enum source source, uint64_t key)
{
	struct row *row = map_remove(&scope->stores[source].rows, key);

	if (!row)
		return;
	joins_keep(row);
	scope->host->entry_bytes -= bytes_of_entry(row_attrs(row));
	row->gone = scope->host->now;
	joins_remove(row);
	if (sources[source].raw_command)
		row_release(map_remove(&scope->stores[SOURCE_RAW].rows, raw_key(source, key)));
	if (source == SOURCE_DEV)
		retire_device(row->scope, false);
	events_note_death(row, NULL);
	row_release(row);
}

static bool is_traffic(uint16_t attr)
{
	return attr == RDMA_NLDEV_ATTR_RES_SQ_PSN || attr == RDMA_NLDEV_ATTR_RES_RQ_PSN ||
	       attr == RDMA_NLDEV_ATTR_DRIVER || attr == ENTRY_COUNT;
}

/* Moving packets is no change worth pointing out. */
static bool differs_beyond_traffic(struct bytes before, struct bytes after)
{
	struct attr old = { .rest = before };

	attr_each(new, after) {
		if (!attr_next(&old) || old.type != new.type)
			return true;
		if (!is_traffic(new.type) &&
		    (old.value.length != new.value.length ||
		     memcmp(old.value.data, new.value.data, new.value.length) != 0))
			return true;
	}
	return attr_next(&old);
}

static void update_row(struct row *row, const struct entry *entry)
{
	const struct bytes old = row_attrs(row);
	const bool changed = old.length != entry->attrs.length ||
			     memcmp(old.data, entry->attrs.data, old.length) != 0;
	/* A fetch just after a sweep would make a wild rate, so it lengthens the last gap instead.
	 */
	const bool extends = changed && row->before && entry->elapsed &&
			     entry->elapsed < MIN(row->elapsed / 4, SHORTEST_RATE_GAP);

	row->elapsed = entry->elapsed + (extends ? row->elapsed : 0);
	if (!extends) {
		free(row->before);
		row->before = NULL;
	}
	if (!changed)
		return;

	joins_remove(row);
	if (extends)
		free(row->attrs);
	else
		row->before = row->attrs;
	row->attrs = blob_make(entry->attrs);
}

static bool is_rdma_cms(struct bytes attrs)
{
	return strcmp(attr_string(attrs, RDMA_NLDEV_ATTR_RES_KERN_NAME) ?: "", "rdma_cm") == 0;
}

/* rdma_cm connects each QP that it makes once, and never resets one. */
static bool was_connected_again(struct bytes before, struct bytes after)
{
	const uint64_t old_peer = attr_number_or(before, RDMA_NLDEV_ATTR_RES_RQPN, 0);
	const uint64_t new_peer = attr_number_or(after, RDMA_NLDEV_ATTR_RES_RQPN, 0);

	return is_rdma_cms(before) &&
	       ((old_peer && new_peer && old_peer != new_peer) ||
		(attr_number_or(before, RDMA_NLDEV_ATTR_RES_STATE, 0) == QP_STATE_ERR &&
		 attr_number_or(after, RDMA_NLDEV_ATTR_RES_STATE, QP_STATE_ERR) != QP_STATE_ERR));
}

/* Only QP numbers are reused at once, and so perhaps between two looks. */
bool row_was_replaced(const struct row *row, struct bytes attrs)
{
	static const uint16_t fixed_for_life[] = { RDMA_NLDEV_ATTR_RES_PID, RDMA_NLDEV_ATTR_RES_PDN,
						   RDMA_NLDEV_ATTR_RES_TYPE };
	const struct bytes before = row_attrs(row);

	if (row->table != &qp_table)
		return false;
	array_each(type, fixed_for_life) {
		uint64_t old;
		uint64_t new;

		if (attr_number(before, *type, &old) && attr_number(attrs, *type, &new) &&
		    old != new)
			return true;
	}
	return strcmp(attr_string(before, RDMA_NLDEV_ATTR_RES_KERN_NAME) ?: "",
		      attr_string(attrs, RDMA_NLDEV_ATTR_RES_KERN_NAME) ?: "") != 0 ||
	       was_connected_again(before, attrs);
}

static void link_row(struct scope *scope, enum source source, struct row *row)
{
	row->keyframe = scope->host->keyframe;
	row->sweep = scope->stores[source].sweeps;
	if (source == SOURCE_DEV)
		track_device(scope->host, row);
	joins_add(row);
}

static nanoseconds last_known_absence(const struct scope *scope, enum source source, uint64_t key)
{
	const struct row *death = history_last_death(scope, source, key);
	const nanoseconds swept = MAX(1, scope->stores[source].began - log_clock_slack);

	return death && death->partner->gone < scope->host->now ? MAX(swept, death->partner->gone) :
								  swept;
}

static void add_row(struct scope *scope, enum source source, const struct entry *entry)
{
	struct store *store = &scope->stores[source];
	struct host *host = scope->host;
	struct row *row = row_make(table_of_source(source), scope, entry->attrs);

	row->key = entry->key;
	row->born = store->sweeps && !host->in_keyframe ? host->now : 0;
	row->absent_at = row->born ? last_known_absence(scope, source, entry->key) : 0;
	row->elapsed = host->in_keyframe ? entry->elapsed : 0;
	map_put(&store->rows, entry->key, row);
	link_row(scope, source, row);
	joins_link_process(host, source, row);
	if (row->born)
		events_note_birth(row);
}

static void put_row(struct scope *scope, enum source source, const struct entry *entry)
{
	const bool is_news = !scope->host->in_keyframe;
	struct row *row = scope_row(scope, source, entry->key);
	struct row *subject = NULL;
	struct arena arena = {};
	struct portrait before;
	uint64_t count;

	if (row && row_was_replaced(row, entry->attrs)) {
		remove_row(scope, source, entry->key);
		row = NULL;
	}
	if (scope->host->entry_bytes + bytes_of_entry(entry->attrs) > MOST_ENTRY_BYTES ||
	    entry->attrs.length > LARGEST_ENTRY ||
	    (!row && source == SOURCE_DEV && scope->host->devices.count >= MOST_DEVICES)) {
		scope->stores[source].has_overflowed = true;
		return;
	}
	scope->host->entry_bytes +=
		bytes_of_entry(entry->attrs) - (row ? bytes_of_entry(row_attrs(row)) : 0);
	if (!row) {
		add_row(scope, source, entry);
		return;
	}
	if (is_news && differs_beyond_traffic(row_attrs(row), entry->attrs)) {
		row->changed = scope->host->now;
		subject = events_subject_of(row, source);
	}
	if (subject)
		before = portrait_take(subject, &arena);
	count = source == SOURCE_COUNTER ? attr_number_or(row_attrs(row), ENTRY_COUNT, 0) : 0;
	update_row(row, entry);
	link_row(scope, source, row);
	if (subject)
		events_note_change(subject, &before, entry->elapsed);
	if (is_news && source == SOURCE_COUNTER)
		events_note_count(row, count, entry->elapsed);
	arena_free(&arena);
}

static void drop_rows_before_keyframe(struct scope *scope)
{
	source_each(source, ALL_SOURCES) {
		VECTOR(uint64_t) stale = {};

		map_each(slot, &scope->stores[source].rows) {
			if (((struct row *)slot->value)->keyframe != scope->host->keyframe)
				vector_push(&stale, slot->key);
		}
		vector_each(key, &stale)
			remove_row(scope, source, *key);
		vector_free(&stale);
		scope->host->model->versions[source]++;
	}
}

static bool is_name_taken(const struct host *host, const char *name)
{
	vector_each(other, &host->model->hosts) {
		if (*other != host && (*other)->name && name_equals((*other)->name, name))
			return true;
	}
	return false;
}

static void name_host(struct host *host, const char *wanted)
{
	struct text name = {};
	size_t number = 1;

	vector_each(other, &host->model->hosts)
		number +=
			*other != host && (*other)->name &&
			name_equals(attr_string(bytes_of(&(*other)->hello), ATTR_HOST_NAME) ?: "?",
				    wanted);
	number = MAX(number, 2);

	text_printf(&name, "%.*s", LONGEST_HOST_NAME, wanted);
	for (size_t length = name.length; is_name_taken(host, text_string(&name)); number++) {
		text_truncate(&name, length);
		text_printf(&name, "#%zu", number);
	}
	string_replace(&host->name, text_string(&name));
	text_free(&name);
}

static void apply_hello(struct host *host, struct bytes attrs)
{
	const char *name = attr_string(attrs, ATTR_HOST_NAME) ?: "?";
	const int64_t log_origin = (int64_t)attr_number_or(attrs, ATTR_LOG_ORIGIN, 0);

	if (!host->name ||
	    strcmp(name, attr_string(bytes_of(&host->hello), ATTR_HOST_NAME) ?: "?") != 0)
		name_host(host, name);
	text_truncate(&host->hello, 0);
	text_add_bytes(&host->hello, attrs.data, MIN(attrs.length, LONGEST_HELLO));
	host_log_set_origin(host, MAX(-latest_time, MIN(log_origin, latest_time)));
	host->clock_origin = time_in(attrs, ATTR_CLOCK_ORIGIN);
	host->model->versions[SOURCE_DEV]++;
}

/* History moves on even when nothing has changed. */
static void take_samples(struct scope *scope, enum source source)
{
	if (source == SOURCE_COUNTER)
		counters_sampled(scope);
	else if (source == SOURCE_PROCESS)
		owners_sample(scope->host);
	else
		return;
	scope->host->model->versions[source]++;
}

static void apply_report(struct scope *scope, enum source source, const struct frame *frame)
{
	const uint64_t phase = attr_number_or(frame->payload, ATTR_PHASE, PHASE_NEVER);
	const enum reader reader = sources[source].reader;
	struct store *store = &scope->stores[source];

	scope->stalled_for[reader] =
		phase == PHASE_STALLED ? time_in(frame->payload, ATTR_ELAPSED) : 0;
	scope->stalled_in[reader] = source;
	if (phase == PHASE_RUNNING) {
		store->running = true;
		store->progress = attr_number_or(frame->payload, ATTR_COUNT, 0);
	} else if (phase == PHASE_COMPLETE || phase == PHASE_FAILED) {
		store->result = (enum sweep_phase)phase;
		store->running = false;
		store->sweeps += phase == PHASE_COMPLETE;
		store->swept = MAX(0, MIN(frame->header.time, latest_time));
		store->period = time_in(frame->payload, ATTR_PERIOD);
		if (phase == PHASE_COMPLETE)
			store->began = store->swept - time_in(frame->payload, ATTR_ELAPSED);
		string_replace(&store->problem, attr_string(frame->payload, ATTR_MESSAGE));
		if (phase == PHASE_COMPLETE)
			take_samples(scope, source);
		if (store->has_overflowed) {
			store->result = PHASE_FAILED;
			string_replace(&store->problem, "the host has over 1G of objects, one of "
							"over 1M, or over 4096 devices");
		}
	}
}

static void apply_to_source(struct host *host, const struct frame *frame)
{
	const enum source source = frame->header.source;
	struct bytes payload = frame->payload;
	struct scope *scope;
	struct entry entry;

	if (source >= SOURCE_COUNT)
		return;
	scope = sources[source].reader == READER_DEVICE ? host_device(host, frame->header.device) :
							  &host->own;
	if (!scope)
		return;
	if (frame->header.type == FRAME_REPORT) {
		apply_report(scope, source, frame);
		return;
	}
	host->model->versions[source]++;
	while (frame->header.type == FRAME_ENTRIES && source != SOURCE_LOG &&
	       entry_next(&payload, &entry))
		put_row(scope, source, &entry);
	while (frame->header.type == FRAME_GONE &&
	       bytes_read(&payload, &entry.key, sizeof(entry.key)))
		remove_row(scope, source, entry.key);
}

void host_apply(struct host *host, const struct frame *frame)
{
	host->now = MAX(host->now, MIN(frame->header.time, latest_time));
	switch (frame->header.type) {
	case FRAME_HELLO:
		apply_hello(host, frame->payload);
		break;
	case FRAME_KEYFRAME_BEGIN:
		if (host->own.stores[SOURCE_LOG].result == PHASE_NEVER)
			host->log_begins = time_in(frame->payload, ATTR_LOG_BEGINS);
		host->keyframe++;
		host->in_keyframe = true;
		break;
	case FRAME_KEYFRAME_END:
		drop_rows_before_keyframe(&host->own);
		vector_each(device, &host->devices)
			drop_rows_before_keyframe(*device);
		host->in_keyframe = host->has_missed_frames = false;
		break;
	case FRAME_ENTRIES:
	case FRAME_GONE:
	case FRAME_REPORT:
		apply_to_source(host, frame);
		break;
	case FRAME_KMSG:
	case FRAME_TRACE:
		host_log_record(host, frame);
		break;
	case FRAME_GAP:
		if (attr_string(frame->payload, ATTR_TROUBLE))
			host_set_trouble(host, attr_string(frame->payload, ATTR_TROUBLE));
		else
			events_note_gap(host, attr_string(frame->payload, ATTR_MESSAGE) ?: "");
		break;
	case FRAME_MONITOR:
		events_note_monitor(host, frame->payload);
		break;
	default:
		break;
	}
}

/* Its scopes stay, since a view may still hold rows that point to them. */
static void host_forget(struct host *host)
{
	history_clear(host);
	while (host->devices.count)
		retire_device(host->devices.items[0], true);
	empty_scope(&host->own, true);
	map_free(&host->announced);
	row_list_free(&host->port_lines);
	host->entry_bytes = 0;
	host_log_stop(host);
	site_hits_free(host);
	owners_free(host);
}

void model_rewind(struct model *model)
{
	model_log_free(model);
	vector_each(each, &model->hosts) {
		struct host *host = *each;

		host_forget(host);
		host_log_start(host);
		host_set_trouble(host, NULL);
		host->now = 1;
		host->resumed = host->log_begins = 0;
		host->in_keyframe = false;
	}
}

static void host_free(struct host *host)
{
	host_forget(host);
	vector_each(device, &host->former_devices)
		free_device(*device);
	vector_free(&host->devices);
	vector_free(&host->former_devices);
	text_free(&host->hello);
	free(host->trouble);
	free(host->name);
	free(host);
}

void model_free(struct model *model)
{
	model_log_free(model);
	vector_each(host, &model->hosts)
		host_free(*host);
	vector_free(&model->hosts);
	peer_index_free(model);
}
