/* Negative errnos that a driver prints with %x, such as 0xfffffff4. */
#include "log/handlers.h"

static void name_unsigned_errno(struct draft *draft)
{
	uint64_t bits;

	if (draft_number(draft, "_errno", &bits) && bits > INT32_MAX && bits <= UINT32_MAX)
		draft_add_named(draft, "errno", "errno", bits | ~(uint64_t)UINT32_MAX, DECIMAL);
}

LOG_HANDLER(unsigned_errno, .finish = name_unsigned_errno);
