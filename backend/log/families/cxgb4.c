/* The raw CQE that iw_cxgb4 prints after an asynchronous error when debugging is on. */
#include "log/handlers.h"

/* {_flit} is the entry's first 64 bits: the header of struct t4_cqe, then the length. */
static void decode_cqe(struct draft *draft)
{
	uint64_t header;

	if (!draft_number(draft, "_flit", &header))
		return;
	header >>= 32;
	draft->message.lqpn = (int64_t)(header >> 12);
	draft_add_named(draft, "opcode", "t4_opcode", header & 0xf, DECIMAL);
	draft_add_named(draft, "status", "t4_status", header >> 5 & 0x1f, HEXADECIMAL);
	draft_add_named(draft, "queue", "t4_queue", header >> 4 & 1, DECIMAL);
}

LOG_HANDLER(t4_cqe, .finish = decode_cqe);
