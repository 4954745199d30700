#include "log/handlers.h"

#include <string.h>

static const struct log_handler *const handlers[] = {
	NULL,
};

const struct log_handler *log_handler_find(const char *name)
{
	for (const struct log_handler *const *handler = handlers; *handler; handler++) {
		if (strcmp((*handler)->name, name) == 0)
			return *handler;
	}
	return NULL;
}
