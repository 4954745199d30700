#pragma once

#include <rdmascope/command.h>

/* Prompts on the terminal until `quit` or the end of input. Errors do not end it. */
void shell_run(struct interpreter *interpreter);
