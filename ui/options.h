/* The command line's options. */
#pragma once

#include <stdio.h>

#include <rdmascope/session.h>

struct options {
	struct session_options session;
	bool json;
	const char *commands; /* -c */
	const char *script; /* -f */
	bool shell;
	const char *keymap;
	bool ascii;
	bool no_color;
	bool no_mouse;
	bool help;
	bool version;
	struct words command;
};

/* The options point into argv. Call options_free() whatever it returns. */
enum status options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_free(struct options *options);
void options_print_usage(FILE *stream);
