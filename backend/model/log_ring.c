#include "model/log_ring.h"

#include <malloc.h>
#include <sys/param.h>

#include "log/decoder.h"
#include "log/draft.h"
#include "log/record.h"
#include "model/events.h"
#include "model/tables.h"

enum {
	RING_MESSAGES = 65536,
	RING_BYTES = 24 << 20,
	RAW_HALF_BYTES = 4 << 20,
	/* NTP slews a clock by at most one part in this many. */
	SLOWEST_SLEW = 2000,
};

struct row *log_row_make(struct scope *scope, const struct log_message *message)
{
	struct row *row = allocate(sizeof(*row));

	row->table = &log_table;
	row->scope = scope;
	row->references = 1;
	row->message = message_pack(message);
	return row;
}

struct row *model_log_row(const struct model *model, uint64_t number)
{
	return number >= model->log_first && number < model->log_end ?
		       model->log[number % RING_MESSAGES] :
		       NULL;
}

void model_log_gather(struct model *model, const struct query *query, row_list *rows)
{
	for (uint64_t number = model->log_first; number < model->log_end; number++)
		vector_push(rows, row_hold(model_log_row(model, number)));
}

static void drop_oldest(struct model *model)
{
	struct row *row = model->log[model->log_first++ % RING_MESSAGES];

	model->log_bytes -= malloc_usable_size(row->message);
	row_release(row);
}

static void add_message(void *context, const struct log_message *message)
{
	struct host *host = context;
	struct model *model = host->model;
	struct row *row = log_row_make(&host->own, message);

	if (!model->log)
		model->log = allocate(RING_MESSAGES * sizeof(struct row *));
	while (model->log_end - model->log_first >= RING_MESSAGES || model->log_bytes > RING_BYTES)
		drop_oldest(model);
	row->key = model->log_end++;
	model->log[row->key % RING_MESSAGES] = row;
	model->log_bytes += malloc_usable_size(row->message);
	model->versions[SOURCE_LOG]++;
	events_note_log_line(host, row);
	if (model->listen)
		model->listen(model->listener, row);
}

void model_log_free(struct model *model)
{
	while (model->log_first < model->log_end)
		drop_oldest(model);
	free(model->log);
	model->log = NULL;
	/* One number is left out, so that even an empty log shows the break. */
	model->log_base = model->log_first = ++model->log_end;
}

void host_log_start(struct host *host)
{
	host->decoder = decoder_create(add_message, host);
}

void host_log_stop(struct host *host)
{
	decoder_destroy(host->decoder);
	array_each(half, host->log_frames)
		text_free(half);
	host->log_clock_skew = 0;
	host->log_clock_checked = 0;
}

static void keep_raw(struct host *host, const struct frame *frame)
{
	if (host->log_frames[1].length >= RAW_HALF_BYTES) {
		text_free(&host->log_frames[0]);
		host->log_frames[0] = host->log_frames[1];
		host->log_frames[1] = (struct text){};
	}
	frame_put(&host->log_frames[1], frame->header, frame->payload);
}

/*
 * The log's clock drifts from the frames' by minutes over months. A record that is read as it is
 * written shows by how much; the least delay seen lately is the best estimate.
 */
static void track_log_clock(struct host *host, const struct frame *frame, nanoseconds uptime)
{
	const nanoseconds read_at = MAX(0, MIN(frame->header.time, host->now));
	const nanoseconds drift = (read_at - host->log_clock_checked) / SLOWEST_SLEW;
	const bool is_backlog = frame->header.request != 0;

	if (is_backlog)
		return;
	host->log_clock_skew = host->log_clock_checked ?
				       MIN(read_at - uptime, host->log_clock_skew + MAX(0, drift)) :
				       read_at - uptime;
	host->log_clock_checked = read_at;
}

void host_log_record(struct host *host, const struct frame *frame)
{
	const bool is_trace = frame->header.type == FRAME_TRACE;
	struct log_message line = blank_message;
	struct text record = {};

	keep_raw(host, frame);
	text_add_bytes(&record, frame->payload.data, frame->payload.length);
	if (record.length && (is_trace ? trace_line_parse(record.bytes, &line) :
					 record_parse(record.bytes, &line))) {
		/* Trace lines are fetched now and then, so they tell nothing of the clock. */
		if (!is_trace)
			track_log_clock(host, frame, line.uptime);
		line.host = host->name;
		if (!line.lost)
			line.wall = MAX(0, host->clock_origin + line.uptime + host->log_clock_skew);
		decoder_feed(host->decoder, &line);
	}
	text_free(&record);
}
