/* The console's end of the pipe to a collector. Nothing here blocks on the collector. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "stream/frame.h"

struct link {
	int fd; /* -1 once closed */
	pid_t child;
	struct text input;
	struct text output;
	/* The rest is for a transport. What it says of the end lasts until link_free(). */
	bool is_remote;
	bool awaits_greeting; /* until then, nothing is sent */
	int complaints_fd;
	struct text complaints; /* the end of its standard error */
	struct text noise; /* what came before the greeting */
	int exit_status; /* -1 if unknown */
	struct error refusal; /* why the greeting would not do, or "" */
};

enum {
	LINK_POLLFDS = 2
};

typedef void frame_handler(void *context, const struct frame *frame);

enum status link_open_local(struct link *link, struct error *error);
/* Only a transport that may prompt has the terminal. */
enum status link_open_remote(struct link *link, char *const *command, bool may_prompt,
			     struct error *error);
void link_send(struct link *link, struct frame_header header, struct bytes payload);
void link_pollfds(const struct link *link, struct pollfd fds[LINK_POLLFDS]);
/* Moves a bounded amount of data each way. Returns false, once, when the collector has gone. */
bool link_pump(struct link *link, frame_handler *handle, void *context);
/* Tells the collector that no request will follow, which makes it undo its switches. */
void link_hang_up(struct link *link);
void link_close(struct link *link);
/* Closes it too. */
void link_free(struct link *link);
