/* How a failure travels: an exit status, and a sentence with the cause and the remedy. */
#pragma once

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* These are the program's exit statuses. */
enum status {
	STATUS_OK = 0,
	STATUS_CHECK_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_UNAVAILABLE = 3,
};

struct error {
	char text[2048];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

#define fail(error, status, ...) (error_set(error, __VA_ARGS__), (status))
