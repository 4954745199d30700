/* One host's raw log records: dated, decoded into the ring, and kept for snapshots. */
#pragma once

#include "model/model.h"

void host_log_start(struct host *host);
void host_log_record(struct host *host, const struct frame *frame);
/* The frames' time at which the log's own clock read zero, until lines show it better. */
void host_log_set_origin(struct host *host, nanoseconds origin);
void host_log_stop(struct host *host);
