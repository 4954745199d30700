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
};

typedef void frame_handler(void *context, const struct frame *frame);

enum status link_open_local(struct link *link, struct error *error);
void link_send(struct link *link, struct frame_header header, struct bytes payload);
struct pollfd link_pollfd(const struct link *link);
/* Moves a bounded amount of data each way. Returns false, once, when the collector has gone. */
bool link_pump(struct link *link, frame_handler *handle, void *context);
/* Tells the collector that no request will follow, which makes it undo its switches. */
void link_hang_up(struct link *link);
void link_close(struct link *link);
