/* Tells which rows have come to match a query since it last looked. */
#pragma once

#include <rdmascope/query.h>

#include "model/model.h"

struct lookout {
	const struct query *query;
	struct model *model;
	uint64_t next; /* number in the log, or event */
	struct map matching; /* of any other table, by identity */
};

/* What matches already does not count. The query must outlive the lookout. */
void lookout_start(struct lookout *lookout, const struct query *query, struct model *model);
void lookout_gather(struct lookout *lookout, row_list *fresh);
void lookout_free(struct lookout *lookout);
