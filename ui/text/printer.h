/* The frontend that prints to standard output, as text or JSON. */
#pragma once

#include <rdmascope/command.h>

struct frontend printer_frontend(bool json);
/* To standard error, after the program's name. */
void print_error(const char *text);
