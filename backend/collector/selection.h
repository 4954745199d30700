/* Which controls a `debug on` or `debug off` means, and the values that they should take. */
#pragma once

#include "collector/controls.h"

struct selection {
	struct arena arena;
	const char *target;
	bool turn_on;
	setting_list settings;
};

enum status selection_make(struct selection *selection, struct bytes request,
			   const struct controls *controls, struct error *error);
/* Says what the settings, now made, amount to. */
void selection_report(const struct selection *selection, struct error *message);
void selection_free(struct selection *selection);
