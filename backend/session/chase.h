/* Fetches a QP as soon as an error names it, since its owner may be about to destroy it. */
#pragma once

#include <rdmascope/units.h>

struct session;

enum {
	CHASES_REMEMBERED = 32
};

/* The latest chases on one host, which limit the next. */
struct chases {
	size_t next;
	struct {
		nanoseconds time;
		int64_t lqpn;
	} latest[CHASES_REMEMBERED];
};

/* Goes through the log's new lines. */
void chase_new_errors(struct session *session);
