#include "session/recorder.h"

#include <errno.h>
#include <unistd.h>

#include "model/keyframe.h"
#include "stream/capture.h"

enum {
	/* Bounds what a seek has to read after the nearest keyframe. */
	MOST_DELTA_BYTES = 64 << 20
};

/* The most that a kill can cost. */
static const nanoseconds flush_period = SECOND;
static const nanoseconds keyframe_period = 5 * MINUTE;

/* One host's part of the capture. */
struct track {
	struct recorder *recorder;
	const struct host *host;
	uint16_t number;
	enum block_kind kind;
	struct text frames;
	nanoseconds last_keyframe;
	size_t delta_bytes;
};

struct recorder {
	char *path;
	int fd;
	VECTOR(struct track) tracks;
	nanoseconds next_flush;
	struct error problem;
};

static void note_problem(struct recorder *recorder, int problem)
{
	if (problem && !*recorder->problem.text)
		error_set(&recorder->problem,
			  "cannot write %s: %s; it holds what came before, so make room and record "
			  "again",
			  recorder->path, strerror(problem));
}

static void write_block(struct recorder *recorder, struct block_header header, struct bytes frames)
{
	if (!*recorder->problem.text)
		note_problem(recorder, capture_write_block(recorder->fd, header, frames));
}

static void flush(struct track *track)
{
	if (!track->frames.length)
		return;
	write_block(track->recorder,
		    (struct block_header){ .kind = (uint16_t)track->kind,
					   .host = track->number,
					   .wall = track->host->clock_origin + track->host->now },
		    bytes_of(&track->frames));
	text_truncate(&track->frames, 0);
	if (track->kind == BLOCK_KEYFRAME)
		track->kind = BLOCK_KEYFRAME_MORE;
}

static void add_keyframe_frames(void *context, struct bytes frames)
{
	struct track *track = context;

	text_add_bytes(&track->frames, frames.data, frames.length);
	if (track->frames.length >= FULL_BLOCK)
		flush(track);
}

/* Only the first keyframe holds the log; later lines are all in the deltas. */
static void write_keyframe(struct track *track)
{
	flush(track);
	track->kind = BLOCK_KEYFRAME;
	host_write_keyframe(track->host, !track->last_keyframe, add_keyframe_frames, track);
	flush(track);
	track->kind = BLOCK_DELTA;
	track->last_keyframe = clock_monotonic();
	track->delta_bytes = 0;
}

static void add_track(struct recorder *recorder, const struct host *host)
{
	vector_push(&recorder->tracks,
		    (struct track){ .recorder = recorder,
				    .host = host,
				    .number = (uint16_t)recorder->tracks.count });
	write_keyframe(&vector_last(&recorder->tracks));
}

enum status recorder_open(struct recorder **recorder, const char *path, const struct model *model,
			  struct error *error)
{
	int fd;
	const enum status status = capture_create(path, &fd, error);

	if (status)
		return status;
	*recorder = allocate(sizeof(**recorder));
	**recorder = (struct recorder){ .path = string_copy(path), .fd = fd, .next_flush = NEVER };
	vector_each(host, &model->hosts) {
		if ((*host)->name)
			add_track(*recorder, *host);
	}
	return STATUS_OK;
}

void recorder_add(struct recorder *recorder, const struct host *host, const struct frame *frame)
{
	vector_each(track, &recorder->tracks) {
		if (track->host != host)
			continue;
		frame_put(&track->frames, frame->header, frame->payload);
		track->delta_bytes += frame->payload.length;
		if (track->frames.length >= FULL_BLOCK)
			flush(track);
		if (recorder->next_flush == NEVER)
			recorder->next_flush = clock_monotonic() + flush_period;
		return;
	}
	add_track(recorder, host);
}

nanoseconds recorder_deadline(const struct recorder *recorder)
{
	return recorder->next_flush;
}

void recorder_tend(struct recorder *recorder)
{
	const nanoseconds now = clock_monotonic();

	if (now < recorder->next_flush)
		return;
	recorder->next_flush = NEVER;
	vector_each(track, &recorder->tracks) {
		flush(track);
		if (now - track->last_keyframe >= keyframe_period ||
		    track->delta_bytes >= MOST_DELTA_BYTES)
			write_keyframe(track);
	}
}

const char *recorder_path(const struct recorder *recorder)
{
	return recorder->path;
}

const char *recorder_problem(const struct recorder *recorder)
{
	return *recorder->problem.text ? recorder->problem.text : NULL;
}

enum status recorder_close(struct recorder *recorder, struct error *error)
{
	enum status status = STATUS_OK;

	vector_each(track, &recorder->tracks) {
		flush(track);
		text_free(&track->frames);
	}
	write_block(recorder, (struct block_header){ .kind = BLOCK_LAST }, (struct bytes){ "", 0 });
	/* Some filesystems report a full disk only here. */
	if (fsync(recorder->fd) != 0 && errno != EINVAL)
		note_problem(recorder, errno);
	if (close(recorder->fd) != 0)
		note_problem(recorder, errno);
	if (recorder_problem(recorder))
		status = fail(error, STATUS_UNAVAILABLE, "%s", recorder->problem.text);
	vector_free(&recorder->tracks);
	free(recorder->path);
	free(recorder);
	return status;
}
