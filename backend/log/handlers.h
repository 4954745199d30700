/* The C functions that rules can name. */
#pragma once

#include "log/draft.h"

const struct log_handler *log_handler_find(const char *name);

/* Names a negative errno outside the part of an RDMA line that a rule has read. */
void name_stray_errno(struct draft *draft, const char *text, const struct match *read);
