#include "session/feed.h"

#include <sys/param.h>

#include "log/decoder.h"
#include "session/session.h"

/* How long a dump that spans lines may pause before it is shown as it is. */
static const nanoseconds assembly_patience = 300 * MILLISECOND;
/* Undoing many sites patches kernel text, which takes a while on a large or busy host. */
static const nanoseconds farewell_patience = 30 * SECOND;

void feed_apply(struct feed *feed, const struct frame *frame)
{
	host_apply(feed->host, frame);
	recordings_take_frame(feed->session, feed->host, frame);
}

void feed_notify(const struct feed *feed, const char *text)
{
	struct error notice;

	error_set(&notice, "%s", text);
	if (feed->remote)
		error_prefix(&notice, "%s: ", feed->host->name);
	session_notify(feed->session, notice.text);
}

static void take_frame(void *context, const struct frame *frame)
{
	struct feed *feed = context;

	feed->last_heard = clock_monotonic();
	if (feed->remote)
		remote_note_frame(feed);
	if (feed->was_replaced && frame->header.type != FRAME_BYE)
		return;
	if (frame->header.type == FRAME_KMSG)
		feed->last_log = feed->last_heard;
	if (frame->header.type == FRAME_REPLY) {
		session_take_reply(feed, frame);
	} else if (frame->header.type == FRAME_NOTICE) {
		feed_notify(feed, attr_string(frame->payload, ATTR_MESSAGE) ?: "");
	} else if (frame->header.type == FRAME_BYE) {
		feed->said_goodbye = true;
		error_set(&feed->farewell, "%s", attr_string(frame->payload, ATTR_MESSAGE) ?: "");
	} else if (feed->remote) {
		splice_frame(feed, frame);
	} else {
		feed_apply(feed, frame);
	}
}

bool feed_takes_requests(const struct feed *feed)
{
	return feed->link.fd >= 0 && (!feed->remote || feed->is_up || !feed->losses);
}

static void send_attrs(struct feed *feed, enum frame_type type, struct text *attrs)
{
	link_send(&feed->link, (struct frame_header){ .type = (uint16_t)type }, bytes_of(attrs));
	text_free(attrs);
}

static void undo_for_the_dead(struct feed *feed)
{
	struct text attrs = {};

	attr_put_number(&attrs, ATTR_ONLY_ORPHANS, true);
	send_attrs(feed, REQUEST_RESTORE, &attrs);
}

void feed_send_setup(struct feed *feed)
{
	const struct session_options *options = feed->session->options;
	struct text attrs = {};

	vector_each(name, &options->exclusions)
		attr_put_string(&attrs, ATTR_EXCLUDE, *name);
	if (options->readonly)
		attr_put_number(&attrs, ATTR_READONLY, true);
	attr_put_number(&attrs, ATTR_FLOOD_LIMIT, feed->session->flood_limit);
	if (feed->remote)
		attr_put_number(&attrs, ATTR_LEASE, (uint64_t)remote_lease(feed));
	send_attrs(feed, REQUEST_SETUP, &attrs);
	/* The last collector may have been killed with its switches on. */
	if (feed->remote && feed->changed_switches && !feed->is_up)
		undo_for_the_dead(feed);
}

void feed_send_watch(struct feed *feed)
{
	struct text attrs = {};

	attr_put_number(&attrs, ATTR_SOURCES, session_watched(feed->session));
	attr_put_number(&attrs, ATTR_INTERVAL, (uint64_t)feed->session->options->interval);
	send_attrs(feed, REQUEST_WATCH, &attrs);
}

void feed_stream_log(struct feed *feed)
{
	link_send(&feed->link,
		  (struct frame_header){ .type = REQUEST_LOG,
					 .request = ++feed->session->last_request },
		  (struct bytes){});
}

void feed_inspect(struct feed *feed, uint64_t pid)
{
	link_send(&feed->link, (struct frame_header){ .type = REQUEST_INSPECT },
		  (struct bytes){ (const char *)&pid, sizeof(pid) });
}

static struct feed *add_feed(struct session *session, const struct remote *remote)
{
	struct feed *feed = allocate(sizeof(*feed));

	feed->session = session;
	feed->host = model_add_host(&session->model);
	feed->link.fd = feed->link.complaints_fd = -1;
	feed->remote = remote;
	feed->last_heard = clock_monotonic();
	vector_push(&session->feeds, feed);
	return feed;
}

enum status feeds_open(struct session *session, struct error *error)
{
	struct link link;
	struct feed *feed;

	vector_each(remote, &session->options->remotes)
		splice_start(add_feed(session, remote));
	if (session->feeds.count)
		return remotes_log_in(session, error);
	if (link_open_local(&link, error))
		return STATUS_UNAVAILABLE;
	feed = add_feed(session, NULL);
	feed->link = link;
	feed_send_setup(feed);
	return STATUS_OK;
}

/* A collector that was killed left its switches on: a new one undoes them, and leaves. */
static void replace_dead_collector(struct feed *feed)
{
	struct error ignored;

	if (!feed->changed_switches || feed->said_goodbye || feed->was_replaced ||
	    link_open_local(&feed->link, &ignored))
		return;
	feed->was_replaced = true;
	undo_for_the_dead(feed);
	link_hang_up(&feed->link);
}

void feed_pump(struct feed *feed, const struct pollfd polled[LINK_POLLFDS])
{
	const bool ready = polled[0].revents;
	const bool has_gone =
		(ready || polled[1].revents) && !link_pump(&feed->link, take_frame, feed);

	if (has_gone && feed->session->is_closing &&
	    (feed->said_goodbye || !feed->changed_switches))
		return;
	if (has_gone && feed->remote) {
		remote_lose(feed);
	} else if (has_gone) {
		replace_dead_collector(feed);
		host_set_trouble(feed->host, "the collector has stopped, so nothing here is "
					     "current; start rdmascope again");
	} else if (feed->remote) {
		remote_tend(feed, !ready);
	}
	if (!ready && clock_monotonic() >= feed->last_log + assembly_patience)
		decoder_flush(feed->host->decoder);
}

nanoseconds feed_deadline(const struct feed *feed)
{
	const nanoseconds own = feed->remote ? clock_monotonic() + SECOND / 2 : NEVER;

	return decoder_is_holding(feed->host->decoder) ?
		       MIN(own, feed->last_log + assembly_patience) :
		       own;
}

static enum status judge_farewell(const struct feed *feed, struct error *error)
{
	if (*feed->farewell.text)
		error_set(error,
			  "debug switches were not undone: %s; then run 'rdmascope debug restore'",
			  feed->farewell.text);
	else if (feed->said_goodbye || !feed->changed_switches)
		return STATUS_OK;
	else if (feed->remote)
		error_set(error,
			  "the link was lost before it confirmed that it undid the debug "
			  "switches, as it does by itself; check with 'rdmascope debug' there");
	else
		error_set(error,
			  "the collector did not confirm that it undid the debug switches; run "
			  "'rdmascope debug restore'");
	if (feed->remote)
		error_prefix(error, "%s: ", feed->host->name);
	return STATUS_UNAVAILABLE;
}

enum status feeds_close(struct session *session, struct error *error)
{
	const nanoseconds deadline = clock_monotonic() + farewell_patience;
	struct text problems = {};
	enum status status;

	session->is_closing = true;
	vector_each(feed, &session->feeds)
		link_hang_up(&(*feed)->link);
	vector_each(each, &session->feeds) {
		const struct feed *feed = *each;
		struct error problem;

		while (feed->changed_switches && feed_takes_requests(feed) && !feed->said_goodbye &&
		       clock_monotonic() < deadline)
			session_poll(session, NULL, deadline);
		if (judge_farewell(feed, &problem))
			text_add_item(&problems, "\n", problem.text);
	}
	status =
		problems.length ? fail(error, STATUS_UNAVAILABLE, "%s", problems.bytes) : STATUS_OK;
	text_free(&problems);
	return status;
}
