#include "session/session.h"

#include <sys/param.h>

#include "log/decoder.h"
#include "model/log_ring.h"
#include "model/tables.h"

/* How long a dump that spans lines may pause before it is shown as it is. */
static const nanoseconds assembly_patience = 300 * MILLISECOND;
/* Undoing many sites patches kernel text, which takes a while on a large or busy host. */
static const nanoseconds farewell_patience = 30 * SECOND;

/* A screen is a flight recorder, whatever it is showing. */
static const source_set on_every_screen = HISTORY_SOURCES | SOURCE_BIT(SOURCE_USAGE);

bool session_is_replay(const struct session *session)
{
	return session->replay.players.count > 0;
}

nanoseconds session_now(const struct session *session)
{
	return session_is_replay(session) ? session->replay.position : clock_monotonic();
}

bool session_has_more_to_come(const struct session *session)
{
	vector_each(feed, &session->feeds) {
		if ((*feed)->link.fd >= 0)
			return true;
	}
	return !replay_has_ended(&session->replay);
}

bool session_is_worth_waiting_on(const struct session *session)
{
	return !session_is_replay(session) || (session_has_more_to_come(session) &&
					       (session->on_screen || session->replay.is_playing));
}

struct feed *session_feed_of(const struct session *session, const struct host *host)
{
	vector_each(feed, &session->feeds) {
		if ((*feed)->host == host)
			return *feed;
	}
	return NULL;
}

void session_notify(struct session *session, const char *text)
{
	if (session->notify)
		session->notify(session->notified, text);
	else
		text_add_item(&session->early_notices, "\n", text);
}

void session_set_notice_handler(struct session *session, notice_handler *handle, void *context)
{
	session->notify = handle;
	session->notified = context;
	if (handle && session->early_notices.length)
		handle(context, session->early_notices.bytes);
	text_free(&session->early_notices);
}

static void take_frame(void *context, const struct frame *frame)
{
	struct feed *feed = context;
	struct session *session = feed->session;

	feed->last_heard = clock_monotonic();
	if (feed->was_replaced && frame->header.type != FRAME_BYE)
		return;
	if (frame->header.type == FRAME_KMSG)
		feed->last_log = feed->last_heard;
	if (frame->header.type == FRAME_REPLY) {
		session_take_reply(session, frame);
	} else if (frame->header.type == FRAME_NOTICE) {
		session_notify(session, attr_string(frame->payload, ATTR_MESSAGE) ?: "");
	} else if (frame->header.type == FRAME_BYE) {
		feed->said_goodbye = true;
		error_set(&feed->farewell, "%s", attr_string(frame->payload, ATTR_MESSAGE) ?: "");
	} else {
		host_apply(feed->host, frame);
		recordings_take_frame(session, feed->host, frame);
	}
}

static void send_setup(struct feed *feed)
{
	const struct session_options *options = feed->session->options;
	struct text attrs = {};

	vector_each(name, &options->exclusions)
		attr_put_string(&attrs, ATTR_EXCLUDE, *name);
	if (options->readonly)
		attr_put_number(&attrs, ATTR_READONLY, true);
	attr_put_number(&attrs, ATTR_FLOOD_LIMIT, feed->session->flood_limit);
	link_send(&feed->link, (struct frame_header){ .type = REQUEST_SETUP }, bytes_of(&attrs));
	text_free(&attrs);
}

void session_set_flood_limit(struct session *session, uint64_t limit)
{
	session->flood_limit = limit;
	vector_each(feed, &session->feeds)
		send_setup(*feed);
}

source_set session_watched(const struct session *session)
{
	return session->watched | session->watched_for_good |
	       (session->recordings.count ? CAPTURED_SOURCES : 0);
}

void session_send_watch(struct session *session)
{
	struct text attrs = {};

	attr_put_number(&attrs, ATTR_SOURCES, session_watched(session));
	attr_put_number(&attrs, ATTR_INTERVAL, (uint64_t)session->options->interval);
	vector_each(feed, &session->feeds)
		link_send(&(*feed)->link, (struct frame_header){ .type = REQUEST_WATCH },
			  bytes_of(&attrs));
	text_free(&attrs);
}

enum status session_keep_watching(struct session *session, source_set needs, struct error *error)
{
	const enum status status = session_refresh(session, needs, NULL, error);

	session->watched_for_good |= needs;
	session_send_watch(session);
	return status;
}

void session_inspect(struct session *session, uint64_t pid)
{
	vector_each(feed, &session->feeds)
		link_send(&(*feed)->link, (struct frame_header){ .type = REQUEST_INSPECT },
			  (struct bytes){ (const char *)&pid, sizeof(pid) });
}

static void stream_log(struct session *session)
{
	vector_each(feed, &session->feeds)
		link_send(&(*feed)->link,
			  (struct frame_header){ .type = REQUEST_LOG,
						 .request = ++session->last_request },
			  (struct bytes){});
}

enum status session_start(struct session *session, struct error *error)
{
	struct link link;
	struct feed *feed;
	enum status status;

	if (!session->replay.is_paced)
		replay_advance(&session->replay, NEVER, NEVER);
	if (session_is_replay(session) || session->feeds.count)
		return STATUS_OK;
	status = link_open_local(&link, error);
	if (status)
		return status;
	feed = allocate(sizeof(*feed));
	feed->session = session;
	feed->host = model_add_host(&session->model);
	feed->link = link;
	feed->last_heard = clock_monotonic();
	vector_push(&session->feeds, feed);
	send_setup(feed);
	return STATUS_OK;
}

static void take_replayed_frame(void *session, const struct host *host, const struct frame *frame)
{
	recordings_take_frame(session, host, frame);
}

static enum status open_replays(struct session *session, struct error *error)
{
	enum status status = STATUS_OK;

	session->replay.model = &session->model;
	if (session->options->demo)
		status = replay_add(&session->replay, NULL, error);
	vector_each(path, &session->options->replays)
		status = status ?: replay_add(&session->replay, *path, error);
	vector_each(player, &session->replay.players) {
		player->listen = take_replayed_frame;
		player->listener = session;
	}
	return status;
}

static bool wait_plainly(void *context, struct pollfd *input, nanoseconds deadline)
{
	session_poll(context, input, deadline);
	return true;
}

enum status session_open(struct session **session, const struct session_options *options,
			 struct error *error)
{
	struct session *opened = allocate(sizeof(*opened));
	struct recording_plan plan = { options->record, .lasts_the_session = true };
	struct recording *recording;
	struct error ignored;
	enum status status;

	opened->options = options;
	opened->flood_limit = options->flood_limit;
	session_set_waiter(opened, wait_plainly, opened);
	status = open_replays(opened, error);
	if (!status && options->record) {
		status = recording_start(opened, &plan, &recording, error) ?:
				 session_refresh(opened, CAPTURED_SOURCES, NULL, error);
		session_send_watch(opened);
	}
	if (status)
		session_close(opened, &ignored);
	else
		*session = opened;
	return status;
}

/* A collector that was killed left its switches on: a new one undoes them, and leaves. */
static void replace_dead_collector(struct feed *feed)
{
	struct text attrs = {};
	struct error ignored;

	if (!feed->changed_switches || feed->said_goodbye || feed->was_replaced ||
	    link_open_local(&feed->link, &ignored))
		return;
	feed->was_replaced = true;
	attr_put_number(&attrs, ATTR_ONLY_ORPHANS, true);
	link_send(&feed->link, (struct frame_header){ .type = REQUEST_RESTORE }, bytes_of(&attrs));
	link_hang_up(&feed->link);
	text_free(&attrs);
}

/* Waits for the collector's word that the switches are back, but never for its exit. */
static enum status hang_up(struct session *session, struct error *error)
{
	const nanoseconds deadline = clock_monotonic() + farewell_patience;
	enum status status = STATUS_OK;

	vector_each(feed, &session->feeds)
		link_hang_up(&(*feed)->link);
	vector_each(each, &session->feeds) {
		const struct feed *feed = *each;

		while (feed->changed_switches && feed->link.fd >= 0 && !feed->said_goodbye &&
		       clock_monotonic() < deadline)
			session_poll(session, NULL, deadline);
		if (*feed->farewell.text)
			status = fail(error, STATUS_UNAVAILABLE,
				      "debug switches were not undone: %s; then run 'rdmascope "
				      "debug restore'",
				      feed->farewell.text);
		else if (!feed->said_goodbye && feed->changed_switches)
			status = fail(error, STATUS_UNAVAILABLE,
				      "the collector did not confirm that it undid the debug "
				      "switches; run 'rdmascope debug restore'");
	}
	return status;
}

enum status session_close(struct session *session, struct error *error)
{
	enum status status = hang_up(session, error);

	while (session->recordings.count) {
		struct error words;

		if (recording_finish(session, vector_last(&session->recordings), &words) ==
		    STATUS_UNAVAILABLE)
			status = fail(error, STATUS_UNAVAILABLE, "%s", words.text);
	}
	vector_each(feed, &session->feeds) {
		link_close(&(*feed)->link);
		free(*feed);
	}
	replay_close(&session->replay);
	vector_free(&session->feeds);
	vector_free(&session->recordings);
	vector_free(&session->pending);
	text_free(&session->early_notices);
	model_free(&session->model);
	free(session);
	return status;
}

static nanoseconds own_deadline(struct session *session)
{
	nanoseconds deadline = session_is_replay(session) ? replay_deadline(&session->replay) :
							    recordings_deadline(session);

	vector_each(feed, &session->feeds) {
		if (decoder_is_holding((*feed)->host->decoder))
			deadline = MIN(deadline, (*feed)->last_log + assembly_patience);
	}
	return deadline;
}

static void pump(struct feed *feed, bool ready)
{
	if (ready && !link_pump(&feed->link, take_frame, feed)) {
		replace_dead_collector(feed);
		host_set_trouble(feed->host, "the collector has stopped, so nothing here is "
					     "current; start rdmascope again");
	}
	if (!ready && clock_monotonic() >= feed->last_log + assembly_patience)
		decoder_flush(feed->host->decoder);
}

void session_poll(struct session *session, struct pollfd *extra, nanoseconds deadline)
{
	const size_t count = session->feeds.count;
	const nanoseconds own = own_deadline(session);
	struct pollfd *fds = allocate((count + 1) * sizeof(*fds));

	for (size_t index = 0; index < count; index++)
		fds[index] = link_pollfd(&session->feeds.items[index]->link);
	fds[count] = extra ? (struct pollfd){ extra->fd, extra->events, 0 } :
			     (struct pollfd){ .fd = -1 };
	poll(fds, count + 1, milliseconds_until(MIN(deadline, own)));
	for (size_t index = 0; index < count; index++)
		pump(session->feeds.items[index], fds[index].revents);
	if (extra)
		extra->revents = fds[count].revents;
	free(fds);
	chase_new_errors(session);
	replay_tick(&session->replay);
	recordings_tend(session);
}

void session_set_waiter(struct session *session, session_waiter *wait, void *context)
{
	session->wait = wait;
	session->waiter = context;
}

void session_go_live(struct session *session)
{
	struct error error;

	session->on_screen = true;
	if (session_is_replay(session))
		replay_set_playing(&session->replay, true);
	if (session_start(session, &error))
		host_set_trouble(model_add_host(&session->model), error.text);
	stream_log(session);
	session_watch(session, 0);
}

void session_watch(struct session *session, uint32_t needs)
{
	if (session->watched == (needs | on_every_screen))
		return;
	session->watched = needs | on_every_screen;
	session_send_watch(session);
}

void session_list(struct session *session, const struct query *query, enum column_set set,
		  struct listing *listing)
{
	row_list rows = {};

	query_gather(query, &session->model, &rows);
	listing_make(listing, query, set, &rows);
}

uint64_t session_version(const struct session *session, uint32_t needs)
{
	uint64_t version = 0;

	source_each(source, needs | SOURCE_BIT(SOURCE_DEV))
		version += session->model.versions[source];
	return version;
}

struct log_span session_log_span(const struct session *session)
{
	return (struct log_span){ session->model.log_base, session->model.log_first,
				  session->model.log_end };
}

struct row *session_log_row(const struct session *session, uint64_t number)
{
	return model_log_row(&session->model, number);
}

struct session_summary session_summarize(struct session *session)
{
	const struct host *host = session->model.hosts.count ? session->model.hosts.items[0] : NULL;
	struct session_summary summary = {
		.host = host ? host->name : NULL,
		.kernel = host ? attr_string(bytes_of(&host->hello), ATTR_KERNEL_RELEASE) : NULL,
		.interval = session->options->interval,
		.readonly = session->options->readonly,
		.demo = session->options->demo,
		.replay = session_is_replay(session),
		.replay_time = session->replay.position,
	};

	if (summary.replay) {
		summary.replay_ended = replay_has_ended(&session->replay);
		summary.replay_paused = !session->replay.is_playing;
		summary.replay_speed = session->replay.speed;
		summary.replay_start = replay_start(&session->replay);
		summary.replay_end = replay_end(&session->replay);
	}
	vector_each(recording, &session->recordings) {
		summary.recording = recorder_path((*recording)->recorder);
		summary.recording_error =
			summary.recording_error ?: recorder_problem((*recording)->recorder);
	}
	return summary;
}
