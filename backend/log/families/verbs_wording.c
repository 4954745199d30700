/* Statuses and events that a line gives only in the words of libibverbs, not the kernel. */
#include "log/handlers.h"

struct wording {
	const char *start;
	const char *name;
};

static const struct wording statuses[] = {
	{ "local length error", "LOC_LEN_ERR" },
	{ "local QP operation error", "LOC_QP_OP_ERR" },
	{ "local protection error", "LOC_PROT_ERR" },
	{ "Work Request Flushed", "WR_FLUSH_ERR" },
	{ "memory management operation error", "MW_BIND_ERR" },
	{ "memory bind operation error", "MW_BIND_ERR" },
	{ "bad response error", "BAD_RESP_ERR" },
	{ "local access error", "LOC_ACCESS_ERR" },
	{ "remote invalid request error", "REM_INV_REQ_ERR" },
	{ "remote access error", "REM_ACCESS_ERR" },
	{ "remote operation error", "REM_OP_ERR" },
	{ "transport retry counter exceeded", "RETRY_EXC_ERR" },
	{ "RNR retry counter exceeded", "RNR_RETRY_EXC_ERR" },
	{ "aborted error", "REM_ABORT_ERR" },
	{ "fatal error", "FATAL_ERR" },
	{ "response timeout error", "RESP_TIMEOUT_ERR" },
	{ "general error", "GENERAL_ERR" },
	{},
};

static const struct wording events[] = {
	{ "CQ error", "CQ_ERR" },
	{ "local work queue catastrophic error", "QP_FATAL" },
	{ "invalid request local work queue error", "QP_REQ_ERR" },
	{ "local access violation work queue error", "QP_ACCESS_ERR" },
	{ "communication established", "COMM_EST" },
	{ "send queue drained", "SQ_DRAINED" },
	{ "path migrated", "PATH_MIG" },
	{ "path migration request error", "PATH_MIG_ERR" },
	{ "local catastrophic error", "DEVICE_FATAL" },
	{ "port active", "PORT_ACTIVE" },
	{ "port error", "PORT_ERR" },
	{ "LID change", "LID_CHANGE" },
	{ "P_Key change", "PKEY_CHANGE" },
	{ "SM change", "SM_CHANGE" },
	{ "SRQ catastrophic error", "SRQ_ERR" },
	{ "SRQ limit reached", "SRQ_LIMIT_REACHED" },
	{ "last WQE reached", "QP_LAST_WQE_REACHED" },
	{ "client reregistration", "CLIENT_REREGISTER" },
	{ "GID table change", "GID_CHANGE" },
	{ "WQ fatal", "WQ_FATAL" },
	{},
};

static void name_wording(struct draft *draft, const char *field, const char *kind,
			 const struct wording *wording, const char *text)
{
	while (text && wording->start && !starts_with(text, wording->start))
		wording++;
	if (text && wording->start)
		draft_add_named(draft, field, kind,
				names_by_name(names_get(kind), wording->name)->value, DECIMAL);
}

static void name_wordings(struct draft *draft)
{
	name_wording(draft, "status", "wc_status", statuses, draft_text(draft, "_status"));
	name_wording(draft, "event", "async_event", events, draft_text(draft, "_event"));
}

LOG_HANDLER(verbs_wording, .finish = name_wordings);
