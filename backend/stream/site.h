/* A line of the kernel's dynamic debug control file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order in which the kernel lists them. */
#define SITE_FLAGS "pmfslt"

struct site {
	const char *file;
	uint32_t line;
	const char *module;
	const char *function;
	const char *flags; /* "_" for none */
	const char *format; /* with \n, \t and \r still escaped */
	const char *class; /* NULL for none; "" for one that no query can name */
};

/* Cuts the line up in place. */
bool site_parse(char *line, struct site *site);
bool site_flags_print(const char *flags);

/* Without the folders of a file, or the system of a tracepoint. */
const char *site_short_name(const char *name);
/* Whether the glob matches the name or its short form, as names match. */
bool site_name_matches(const char *name, const char *glob);
bool site_format_contains(const char *format, const char *part);

/* How surely that site or tracepoint printed the line: 0 if it cannot have. */
size_t site_likeness(const char *format, const char *function, const char *line);
size_t event_likeness(const char *event, const char *line);
