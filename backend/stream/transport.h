/* The command that reaches a remote collector, and what its failures mean. */
#pragma once

#include <rdmascope/session.h>

/* Ends with NULL, and lives in the arena. */
char **transport_command(const struct remote *remote, const struct session_options *options,
			 bool may_prompt, struct arena *arena);

enum transport_outlook {
	WORTH_RETRYING,
	NEEDS_A_PERSON, /* a password, or consent to a host key */
	HOPELESS,
};

/* From its exit status, -1 if unknown, and the end of what it wrote to standard error. */
enum transport_outlook transport_explain(int status, const char *complaints, struct error *error);
