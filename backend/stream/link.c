#include "stream/link.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rdmascope/collector.h>

/* Small enough that a flood leaves time for the keyboard between reads. */
enum {
	READ_SIZE = 64 * 1024
};

static _Noreturn void become_collector(int fd)
{
	const int null = open("/dev/null", O_WRONLY);

	/* Its own session: what kills the console must leave it alive to undo the switches. */
	setsid();
	dup2(fd, STDIN_FILENO);
	dup2(fd, STDOUT_FILENO);
	/* A collector stuck in the kernel must not hold the caller's pipes open. */
	dup2(null, STDERR_FILENO);
	closefrom(STDERR_FILENO + 1);
	collector_run();
}

enum status link_open_local(struct link *link, struct error *error)
{
	int ends[2];

	*link = (struct link){ .fd = -1 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
		link->child = fork();
		if (link->child == 0)
			become_collector(ends[1]);
		link->fd = ends[0];
		close(ends[1]);
	}
	if (link->child > 0)
		return STATUS_OK;
	error_set(error, "cannot start the collector: %s; check the process and file limits",
		  strerror(errno));
	link_close(link);
	return STATUS_UNAVAILABLE;
}

static void flush(struct link *link)
{
	ssize_t sent;

	if (!link->output.length)
		return;
	sent = send(link->fd, link->output.bytes, link->output.length, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent > 0)
		text_drop_front(&link->output, (size_t)sent);
	else if (errno != EAGAIN && errno != EINTR)
		text_truncate(&link->output, 0);
}

void link_send(struct link *link, struct frame_header header, struct bytes payload)
{
	if (link->fd < 0)
		return;
	frame_put(&link->output, header, payload);
	flush(link);
}

struct pollfd link_pollfd(const struct link *link)
{
	return (struct pollfd){ .fd = link->fd,
				.events = link->output.length ? POLLIN | POLLOUT : POLLIN };
}

bool link_pump(struct link *link, frame_handler *handle, void *context)
{
	enum frame_result result;
	struct bytes unread;
	struct frame frame;
	ssize_t got;

	if (link->fd < 0)
		return true;
	flush(link);
	got = recv(link->fd, text_reserve(&link->input, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return true;
	if (got > 0)
		text_commit(&link->input, (size_t)got);
	unread = bytes_of(&link->input);
	while ((result = frame_next(&unread, &frame)) == FRAME_READ)
		handle(context, &frame);
	text_drop_front(&link->input, link->input.length - unread.length);
	if (got > 0 && result != FRAME_OVERSIZED)
		return true;
	link_close(link);
	return false;
}

void link_hang_up(struct link *link)
{
	if (link->fd < 0)
		return;
	flush(link);
	shutdown(link->fd, SHUT_WR);
}

void link_close(struct link *link)
{
	if (link->fd >= 0)
		close(link->fd);
	if (link->child > 0)
		waitpid(link->child, NULL, WNOHANG);
	text_free(&link->input);
	text_free(&link->output);
	*link = (struct link){ .fd = -1 };
}
