#include "collector/selection.h"

#include <fnmatch.h>

#include "base/suggest.h"
#include "collector/modules.h"
#include "stream/frame.h"

static const char *flags_for(struct selection *selection, const char *flags)
{
	const char *others = flags + strspn(flags, "p_");

	if (selection->turn_on)
		return arena_printf(&selection->arena, "p%s", others);
	return *others ? others : "_";
}

static enum status explain_no_match(const struct selection *selection,
				    const struct controls *controls, struct error *error)
{
	struct suggestion suggestion = { .typed = selection->target };

	if (*controls->problems[CONTROL_SITE].text)
		return fail(error, STATUS_UNAVAILABLE, "%s", controls->problems[CONTROL_SITE].text);
	if (module_identity(selection->target))
		return fail(error, STATUS_UNAVAILABLE,
			    "%s has no debug sites; 'debug' lists those that do",
			    selection->target);
	vector_each(control, &controls->all)
		suggestion_offer(&suggestion, control->module);
	return fail(
		error, STATUS_USAGE, "no loaded module matches '%s'%s", selection->target,
		suggestion_hint(&suggestion, "load it with modprobe, or see 'debug' for a list"));
}

enum status selection_make(struct selection *selection, struct bytes request,
			   const struct controls *controls, struct error *error)
{
	char *target = arena_string(&selection->arena, attr_string(request, ATTR_TARGET) ?: "");

	for (char *dash; (dash = strchr(target, '-'));)
		*dash = '_';
	selection->target = target;
	selection->turn_on = attr_number_or(request, ATTR_TURN_ON, false);
	vector_each(control, &controls->all) {
		if (fnmatch(target, control->module, FNM_CASEFOLD) == 0)
			vector_push(
				&selection->settings,
				(struct setting){ control, flags_for(selection, control->value) });
	}
	return selection->settings.count ? STATUS_OK : explain_no_match(selection, controls, error);
}

void selection_report(const struct selection *selection, struct error *message)
{
	const size_t count = selection->settings.count;

	error_set(message, "%s: %zu site%s %s", selection->target, count, count == 1 ? "" : "s",
		  selection->turn_on ? "enabled" : "disabled");
}

void selection_free(struct selection *selection)
{
	vector_free(&selection->settings);
	arena_free(&selection->arena);
}
