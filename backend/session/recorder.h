/* Writes the frames of a session to a capture, with a keyframe now and then. */
#pragma once

#include "model/model.h"

struct recorder;

/* Starts with a keyframe of what the model knows, log included. */
enum status recorder_open(struct recorder **recorder, const char *path, const struct model *model,
			  struct error *error);
/* For a frame that the host has already taken in. */
void recorder_add(struct recorder *recorder, const struct host *host, const struct frame *frame);
nanoseconds recorder_deadline(const struct recorder *recorder);
/* Writes what is due. */
void recorder_tend(struct recorder *recorder);
const char *recorder_path(const struct recorder *recorder);
/* Why recording has stopped, or NULL. */
const char *recorder_problem(const struct recorder *recorder);
enum status recorder_close(struct recorder *recorder, struct error *error);
