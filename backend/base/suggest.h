/* Finds the name that a misspelt word most likely meant. */
#pragma once

#include <stddef.h>

struct suggestion {
	const char *typed;
	const char *best;
	size_t distance;
	char hint[160];
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
/* "; did you mean 'x'?", or else "; " and the fallback advice. */
const char *suggestion_hint(struct suggestion *suggestion, const char *fallback);
