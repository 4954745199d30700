/* The decoded log of all hosts, in a bounded ring. */
#pragma once

#include "model/model.h"

/* Copies the message. The oldest lines make room for it. */
void model_log_add(struct host *host, const struct log_message *message);
/* NULL for a number that is not in the ring. */
struct row *model_log_row(const struct model *model, uint64_t number);
void model_log_gather(struct model *model, const struct query *query, row_list *rows);
/* Less than this is not worth renumbering the lines under a screen. */
#define NOTABLE_DISORDER (250 * MILLISECOND)
/* Puts the hosts' lines in the order of time, if one has come later than that. */
void model_log_merge(struct model *model, nanoseconds tolerance);
/* Keeps the lines so far out of any merge, and returns the next one's number. */
uint64_t model_log_pin(struct model *model);
void model_log_free(struct model *model);

/* A row with one reference and its own copy of the message. */
struct row *log_row_make(struct scope *scope, const struct log_message *message);
