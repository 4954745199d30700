#include "command/commands.h"
#include "model/tables.h"

static enum status send_change(const struct call *call, enum frame_type type, struct bytes attrs,
			       const char *afterword)
{
	struct error message;
	struct error answer;
	enum status status;

	if (session_is_replay(call->session))
		return fail(call->error, STATUS_UNAVAILABLE,
			    "a replay has no debug switches to change; run rdmascope on the host "
			    "itself");
	status = session_ask(call->session, type, attrs, &answer);
	if (status)
		return fail(call->error, status, "%s", answer.text);
	if (call->frontend->act)
		status = session_refresh(call->session, debug_table.needs, NULL, call->error);
	error_set(&message, "%s%s", answer.text, afterword);
	call->frontend->message(call->frontend->context, message.text);
	return status;
}

struct lifetime {
	nanoseconds duration;
	bool keep;
};

static enum status parse_options(const struct call *call, struct lifetime *lifetime)
{
	const struct words words = words_after(call->arguments, 2);

	for (size_t index = 0; index < words.count; index++) {
		if (name_equals(words.items[index], "keep")) {
			lifetime->keep = true;
		} else if (name_equals(words.items[index], "for") && index + 1 < words.count) {
			if (parse_time_argument(words.items[++index], &lifetime->duration,
						call->error))
				return STATUS_USAGE;
			if (!lifetime->duration)
				return fail(call->error, STATUS_USAGE,
					    "'for' needs a time above zero");
		} else {
			return call_usage_error(call);
		}
	}
	if (lifetime->keep && lifetime->duration)
		return fail(call->error, STATUS_USAGE,
			    "'for' and 'keep' contradict each other; choose one");
	if (call->frontend->one_shot && !call->interpreter->script_depth && !lifetime->keep &&
	    !lifetime->duration)
		return fail(call->error, STATUS_USAGE,
			    "the change would be undone at once, when this command ends; add 'for "
			    "TIME' or 'keep'");
	return STATUS_OK;
}

static enum status change(const struct call *call, bool turn_on)
{
	struct lifetime lifetime = {};
	struct text afterword = {};
	struct text attrs = {};
	enum status status;

	if (call->arguments.count < 2 || !*call->arguments.items[1])
		return call_usage_error(call);
	status = parse_options(call, &lifetime);
	if (status)
		return status;
	attr_put_number(&attrs, ATTR_TURN_ON, turn_on);
	attr_put_string(&attrs, ATTR_TARGET, call->arguments.items[1]);
	attr_put_number(&attrs, ATTR_DURATION, (uint64_t)lifetime.duration);
	attr_put_number(&attrs, ATTR_KEEP, lifetime.keep);
	if (lifetime.keep)
		text_add(&afterword, "; kept until 'rdmascope debug restore'");
	if (lifetime.duration) {
		text_add(&afterword, " for ");
		text_add_duration(&afterword, lifetime.duration);
	}
	status = send_change(call, REQUEST_SWITCH, bytes_of(&attrs), text_string(&afterword));
	text_free(&afterword);
	text_free(&attrs);
	return status;
}

enum status run_debug(const struct call *call)
{
	const char *verb = call->arguments.count ? call->arguments.items[0] : "";

	if (name_equals(verb, "on") || name_equals(verb, "off"))
		return change(call, name_equals(verb, "on"));
	if (name_equals(verb, "restore"))
		return call->arguments.count > 1 ?
			       call_usage_error(call) :
			       send_change(call, REQUEST_RESTORE, (struct bytes){}, "");
	return call_list_table(call, &debug_table, call->arguments);
}
