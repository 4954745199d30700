/* Results as JSON, built a row at a time. Each function ends its output with a newline. */
#pragma once

#include <stdio.h>

#include <rdmascope/detail.h>
#include <rdmascope/query.h>

void json_print_listing(FILE *stream, const struct listing *listing);
void json_print_detail(FILE *stream, const struct detail *detail);
void json_print_log_line(FILE *stream, const struct row *line);
void json_print_message(FILE *stream, const char *text);
