#include "log/handlers.h"

#include <string.h>

extern const struct log_handler *const first_handler[] __asm__("__start_log_handlers");
extern const struct log_handler *const after_last_handler[] __asm__("__stop_log_handlers");

const struct log_handler *log_handler_find(const char *name)
{
	for (const struct log_handler *const *handler = first_handler;
	     handler != after_last_handler; handler++) {
		if (strcmp((*handler)->name, name) == 0)
			return *handler;
	}
	return NULL;
}
