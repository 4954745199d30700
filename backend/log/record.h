/* Raw /dev/kmsg records. */
#pragma once

#include <rdmascope/log.h>

/* A message with no text, of which nothing is known. */
extern const struct log_message blank_message;

/*
 * Reads "priority,seq,microseconds,flags;text", unescaping the text in place and dropping any
 * lines of properties after it. Returns false, with nothing changed, for anything else.
 */
bool record_parse(char *record, struct log_message *message);
/* Sets the level, and the origin, from facility * 8 + level. */
void record_set_priority(struct log_message *message, uint64_t priority);
