#include "base/sort.h"

#include <stdbool.h>
#include <string.h>

#include <rdmascope/memory.h>

enum {
	DIGIT_BITS = 9,
	DIGITS = 1 << DIGIT_BITS,
};

static void sort_by_digit(const struct ranked *from, struct ranked *to, size_t count, int shift)
{
	size_t places[DIGITS + 1] = {};

	for (size_t index = 0; index < count; index++)
		places[(from[index].rank >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (size_t index = 0; index < count; index++)
		to[places[(from[index].rank >> shift) % DIGITS]++] = from[index];
}

void sort_by_rank(struct ranked *items, size_t count)
{
	struct ranked *sorted = items;
	bool is_in_order = true;
	uint64_t varying = 0;
	struct ranked *spare;

	for (size_t index = 1; index < count; index++) {
		varying |= items[index].rank ^ items[0].rank;
		is_in_order &= items[index - 1].rank <= items[index].rank;
	}
	if (is_in_order)
		return;
	spare = reallocate(NULL, count, sizeof(*items));
	while (varying) {
		const int shift = __builtin_ctzll(varying);
		struct ranked *other = sorted == items ? spare : items;

		sort_by_digit(sorted, other, count, shift);
		sorted = other;
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	if (sorted != items)
		memcpy(items, sorted, count * sizeof(*items));
	free(spare);
}
