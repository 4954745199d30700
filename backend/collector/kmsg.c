#include "collector/kmsg.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collector/outbox.h"

enum {
	/* A shorter read fails and loses the record. */
	LONGEST_RECORD = 8192,
	RECORDS_PER_TURN = 512,
};

static struct {
	int fd;
	VECTOR(uint32_t) waiting; /* requests to answer when the backlog is sent */
	nanoseconds asked;
} kmsg = { .fd = -1 };

static void answer_waiting(void)
{
	vector_each(request, &kmsg.waiting)
		outbox_reply(*request, STATUS_OK, NULL);
	kmsg.waiting.count = 0;
}

static void give_up(int problem)
{
	struct error error;

	error_set(&error, "cannot read the kernel log (/dev/kmsg): %s; %s", strerror(problem),
		  problem == ENOENT ? "give this container the device, or run on its host" :
		  geteuid()	    ? "run as root or with CAP_SYSLOG" :
				      "it needs CAP_SYSLOG, and printk.devkmsg must not be off");
	outbox_report(SOURCE_LOG, NO_DEVICE,
		      (struct report){ .phase = PHASE_FAILED, .message = error.text });
	if (kmsg.fd >= 0)
		close(kmsg.fd);
	kmsg.fd = -1;
	answer_waiting();
}

void kmsg_request(uint32_t request)
{
	vector_push(&kmsg.waiting, request);
	kmsg.asked = clock_monotonic();
	if (kmsg.fd < 0) {
		kmsg.fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (kmsg.fd < 0) {
			give_up(errno);
			return;
		}
		outbox_report(SOURCE_LOG, NO_DEVICE, (struct report){ .phase = PHASE_COMPLETE });
	}
	kmsg_read();
}

int kmsg_fd(void)
{
	return outbox_is_full() ? -1 : kmsg.fd;
}

static nanoseconds logged_at(const char *record)
{
	const char *field = strchr(record, ',');

	field = field ? strchr(field + 1, ',') : NULL;
	return field ? strtoll(field + 1, NULL, 10) * MICROSECOND : 0;
}

void kmsg_read(void)
{
	const struct frame_header header = { .type = FRAME_KMSG,
					     .source = SOURCE_LOG,
					     .device = NO_DEVICE,
					     .request =
						     kmsg.waiting.count ? kmsg.waiting.items[0] : 0,
					     .time = clock_monotonic() };
	char record[LONGEST_RECORD + 1] = "";
	struct text frames = {};
	int problem = 0;

	for (int count = 0; count < RECORDS_PER_TURN && !problem; count++) {
		const ssize_t length = read(kmsg.fd, record, LONGEST_RECORD);

		if (length > 0) {
			record[length] = '\0';
			frame_put(&frames, header, (struct bytes){ record, (size_t)length });
		} else if (!length) {
			problem = ENODATA; /* a container's stand-in for the device */
		} else if (errno !=
			   EPIPE) { /* an overrun shows as a jump in the sequence numbers */
			problem = errno;
		}
	}
	outbox_send_encoded(bytes_of(&frames));
	text_free(&frames);
	/* A flood never runs dry, so reaching the present counts as caught up too. */
	if (problem && problem != EAGAIN)
		give_up(problem);
	else if (problem || logged_at(record) > kmsg.asked + SECOND)
		answer_waiting();
}
