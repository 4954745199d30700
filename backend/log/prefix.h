/* What dmesg, syslog, journalctl and mail put before a saved log's lines. */
#pragma once

#include <rdmascope/log.h>

/* Holds the strings that the message points to. */
struct prefix_strings {
	char host[256];
	char time[48];
	char stamp[48];
};

/* Fills in a blank message from one line, which it may change. */
void prefix_parse(char *line, struct log_message *message, struct prefix_strings *strings);
