/* One row for each process or module that owns objects, counted from the other tables. */
#pragma once

#include "model/model.h"

#define OBJECT_SOURCES \
	(SOURCE_BIT(SOURCE_QP) | SOURCE_BIT(SOURCE_CQ) | SOURCE_BIT(SOURCE_MR) | \
	 SOURCE_BIT(SOURCE_PD) | SOURCE_BIT(SOURCE_CM_ID) | SOURCE_BIT(SOURCE_CTX) | \
	 SOURCE_BIT(SOURCE_SRQ))

enum {
	GROWTH_SAMPLES = 7
};

/* An owner's `history`. */
struct holdings {
	bool counted; /* every table was there to count */
	uint64_t counts[SOURCE_COUNT];
	uint64_t total;
	uint64_t registered;
	size_t sample_count;
	struct {
		nanoseconds time;
		uint64_t total;
	} samples[GROWTH_SAMPLES]; /* oldest first */
};

/* The owner of a restrack object: made if need be, and kept by the host. */
struct row *owner_of(const struct row *object);
/* Counts again if anything has changed. */
void owners_count(struct host *host);
/* Also notes the totals, from which growth is told. */
void owners_sample(struct host *host);
void owners_free(struct host *host);
