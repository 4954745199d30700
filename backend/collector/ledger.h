/* What the console has been told about one source, so that only changes are sent. */
#pragma once

#include "base/map.h"
#include "stream/frame.h"

enum {
	PLACE_BITS = 30,
	PLACE_MASK = (1 << PLACE_BITS) - 1,
};

struct ledger_line {
	uint64_t hash;
	nanoseconds seen;
	uint32_t round;
	uint32_t place : PLACE_BITS; /* an object's port, or a thread's process */
	uint32_t moving : 1; /* it changed when last seen */
	uint32_t resent : 1;
};

struct ledger {
	enum source source;
	uint32_t device;
	uint32_t request; /* that the frames answer */
	uint32_t round;
	struct map lines;
	struct text entries; /* not sent yet */
	struct text gone;
};

typedef VECTOR(uint64_t) key_list;

/* Starts a sweep: every line counts as unseen again. */
void ledger_new_round(struct ledger *ledger);
struct ledger_line *ledger_observe(struct ledger *ledger, uint64_t key, struct bytes attrs,
				   nanoseconds now);
/* Once, sends an entry again though unchanged: only that shows it idle before a second sweep. */
void ledger_resend_once(struct ledger *ledger, uint64_t key);
bool ledger_saw(const struct ledger *ledger, uint64_t key);
void ledger_list_unseen(const struct ledger *ledger, key_list *keys);
void ledger_forget(struct ledger *ledger, uint64_t key);
void ledger_forget_unseen(struct ledger *ledger);
void ledger_flush(struct ledger *ledger);
void ledger_free(struct ledger *ledger);
