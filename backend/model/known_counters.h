/* What the common counters count. */
#pragma once

#include <stdbool.h>

enum counter_unit {
	COUNTS_EVENTS,
	COUNTS_PACKETS,
	COUNTS_BYTES,
	COUNTS_WORDS, /* of four bytes */
};

struct known_counter {
	const char *name;
	enum counter_unit unit;
	bool is_error;
	const char *meaning;
};

const struct known_counter *known_counter_find(const char *name);
