/* The log lines that pass a pane's filter, with repeats and flush storms folded. */
#pragma once

#include <rdmascope/session.h>

struct log_entry {
	uint64_t number; /* in the session's log, of the line that is shown */
	uint64_t folded; /* how many more it stands for */
};

struct log_index {
	struct query query;
	VECTOR(struct log_entry) entries;
	uint64_t edition; /* of the log that it has taken in */
	uint64_t scanned; /* the next number to look at */
	uint64_t lost;

	/* The first failure of the latest burst, held so that a flood cannot take it away. */
	struct row *failure;
	uint64_t failure_number;
	nanoseconds last_failure_at;
};

/* Takes over the query, and starts again from the oldest line. */
void log_index_set_query(struct log_index *index, struct query *query);
/* Takes in the lines before `end`. */
void log_index_update(struct log_index *index, const struct session *session, uint64_t end);
bool log_index_passes(const struct log_index *index, const struct row *line);
/* The place of the last entry that is not after that line; 0 if there is none. */
size_t log_index_find(const struct log_index *index, uint64_t number);
void log_index_free(struct log_index *index);

/* Looks in the text and the decoded names, ignoring case. */
bool log_message_contains(const struct log_message *message, const char *text);
