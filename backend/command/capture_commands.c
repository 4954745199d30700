#include "command/commands.h"

/* Reading these takes a privilege, and a capture is worth having without them. */
static const source_set optional_sources = SOURCE_BIT(SOURCE_LOG) | SOURCE_BIT(SOURCE_MODULE);

enum status run_snapshot(const struct call *call)
{
	const char *path = call->arguments.items[0];
	struct recorder *recorder;
	struct error saved;
	enum status status =
		session_refresh(call->session, CAPTURED_SOURCES, NULL, call->error) ?:
			recorder_open(&recorder, path, &call->session->model, call->error);

	status = status ?: recorder_close(recorder, call->error);
	if (status)
		return status;
	error_set(&saved, "saved %s", path);
	call->frontend->message(call->frontend->context, saved.text);
	if (session_is_whole(call->session, CAPTURED_SOURCES & ~optional_sources, NULL)) {
		call_report_caveats(call, optional_sources, NULL);
		return STATUS_OK;
	}
	return call_report_caveats(call, CAPTURED_SOURCES, NULL);
}
