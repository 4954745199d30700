/* The decoded log of all hosts, in a bounded ring. */
#pragma once

#include "model/model.h"

void host_log_start(struct host *host);
void host_log_record(struct host *host, const struct frame *frame);
void host_log_stop(struct host *host);

/* NULL for a number that is not in the ring. */
struct row *model_log_row(const struct model *model, uint64_t number);
void model_log_gather(struct model *model, const struct query *query, row_list *rows);
void model_log_free(struct model *model);

/* A row with one reference and its own copy of the message. */
struct row *log_row_make(struct scope *scope, const struct log_message *message);
