/* Changes debug switches through the journal, and undoes them. For the main thread. */
#pragma once

#include <rdmascope/units.h>

#include "stream/attr.h"

enum undo_scope {
	UNDO_SESSION, /* this process's changes that have no deadline */
	UNDO_DUE, /* those whose deadline has passed */
	UNDO_SESSION_AND_TIMED,
	UNDO_EVERYTHING, /* every process's, kept ones too */
};

/* Both leave a report in `message` on success, and the cause and remedy otherwise. */
enum status switches_change(struct bytes request, struct error *message);
enum status switches_undo(enum undo_scope scope, struct error *message);

void switches_forbid(void);
/* When the next timed change is due, or NEVER. */
nanoseconds switches_deadline(void);
void switches_tend(void);
