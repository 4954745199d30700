/* The results of NVMe commands, which the fabrics code prints as bare numbers. */
#include "log/handlers.h"

enum {
	STATUS_CODE_AND_TYPE = 0x7ff,
	DO_NOT_RETRY = 0x4000,
};

/* {_status}: an errno if the command got no answer, else a status with flags above it. */
static void name_result(struct draft *draft)
{
	const struct name *entry;
	uint64_t status;

	if (!draft_number(draft, "_status", &status))
		return;
	if ((int64_t)status < 0) {
		/* Older kernels clear the flag even in an errno, and print -4 as -16388. */
		draft_add_named(draft, "errno", "errno", status | DO_NOT_RETRY, DECIMAL);
		return;
	}
	entry = status > UINT16_MAX ?
			NULL :
			names_by_value(names_get("nvme_status"), status & STATUS_CODE_AND_TYPE);
	draft_add(draft, (struct log_decoded){ .field = "nvme_status",
					       .form = DECIMAL,
					       .number = status,
					       .name = entry ? entry->name : NULL,
					       .meaning = entry ? entry->meaning : NULL });
	if (entry && (status & DO_NOT_RETRY))
		draft_add(draft,
			  (struct log_decoded){ .field = "retry",
						.text = "no",
						.meaning = "The same command would fail again." });
}

LOG_HANDLER(nvme_result, .finish = name_result);
