#include <inttypes.h>
#include <string.h>

#include "log/handlers.h"

/* RPC's tracepoints bracket any address; a peer is bracketed only if it is IPv6. */
static void set_peer(struct draft *draft)
{
	const char *address = draft_text(draft, "_address");
	uint64_t port;

	if (address && draft_number(draft, "_port", &port))
		draft->message.peer = arena_printf(
			&draft->arena, strchr(address, ':') ? "[%s]:%" PRIu64 : "%s:%" PRIu64,
			address, port);
}

LOG_HANDLER(trace_peer, .finish = set_peer);
