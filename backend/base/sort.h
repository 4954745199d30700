/* Sorting by number, in linear time: qsort() takes too long over 100,000 rows. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ranked {
	uint64_t rank;
	union {
		size_t index;
		void *item;
	};
};

/* Items of equal rank keep their order. */
void sort_by_rank(struct ranked *items, size_t count);
