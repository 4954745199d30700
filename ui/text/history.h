/* The command history that the shell and the screen share, kept under $XDG_STATE_HOME. */
#pragma once

#include <histedit.h>
#include <stdbool.h>

/* A history that is not `saved` lives only in memory. */
History *history_open(bool saved);
void history_remember(History *lines, const char *line, bool saved);
