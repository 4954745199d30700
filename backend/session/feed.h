/* A live host: the link to its collector, here or behind a transport. */
#pragma once

#include <rdmascope/session.h>

#include "model/model.h"
#include "session/chase.h"
#include "stream/link.h"
#include "stream/transport.h"

/* What it takes to make several connections look like one stream, on this machine's clock. */
struct splice {
	nanoseconds began; /* this connection; 0 before its first frame */
	nanoseconds offset; /* our monotonic clock less the host's */
	nanoseconds offset_checked;
	uint64_t boot;
	int64_t last_seq;
	nanoseconds last_trace;
	bool skips_backlog; /* as far as an earlier connection has sent it */
};

struct feed {
	struct session *session;
	struct host *host;
	struct link link;
	nanoseconds last_heard; /* or last asked */
	nanoseconds last_log;
	struct chases chases;
	bool changed_switches;
	bool was_replaced;
	bool said_goodbye;
	struct error farewell; /* why it could not undo its switches, or "" */

	const struct remote *remote; /* NULL for this machine; the rest is for the others */
	struct splice splice;
	uint32_t losses; /* of the link, and attempts that came to nothing */
	uint32_t failures_in_a_row;
	bool is_up;
	bool has_been_up;
	bool may_prompt;
	bool has_said_it_waits;
	enum transport_outlook outlook;
	nanoseconds last_frame; /* or when the attempt began */
	nanoseconds next_attempt;
	nanoseconds next_renewal;
};

/* Adds the session's feeds, and waits a little for the remote ones. */
enum status feeds_open(struct session *session, struct error *error);
/* Waits for the collectors' word that the switches are back, but never for their exit. */
enum status feeds_close(struct session *session, struct error *error);
void feed_pump(struct feed *feed, const struct pollfd polled[LINK_POLLFDS]);
nanoseconds feed_deadline(const struct feed *feed);
/* Whether a request is worth sending. */
bool feed_takes_requests(const struct feed *feed);
void feed_send_setup(struct feed *feed);
void feed_send_watch(struct feed *feed);
void feed_stream_log(struct feed *feed);
void feed_inspect(struct feed *feed, uint64_t pid);
/* Hands a frame to the model and the recordings. */
void feed_apply(struct feed *feed, const struct frame *frame);
/* A notice, after the host's name if that is not obvious. */
void feed_notify(const struct feed *feed, const char *text);

/* remote.c */

/* Lets those hosts that need a person ask at the terminal, one at a time. */
enum status remotes_log_in(struct session *session, struct error *error);
/* After the link has closed. */
void remote_lose(struct feed *feed);
void remote_note_frame(struct feed *feed);
/* Notices silence, renews the lease and reconnects. */
void remote_tend(struct feed *feed, bool is_silent);
nanoseconds remote_lease(const struct feed *feed);

/* splice.c */
/* Names the host before it has spoken. */
void splice_start(struct feed *feed);
void splice_frame(struct feed *feed, const struct frame *frame);
/* Marks all that is known as stale, and prepares for another connection. */
void splice_break(struct feed *feed);
