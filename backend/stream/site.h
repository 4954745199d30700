/* A line of the kernel's dynamic debug control file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
