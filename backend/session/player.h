/* Feeds a capture's frames to the model, holding one block at a time. */
#pragma once

#include "model/model.h"
#include "stream/capture.h"

struct player_host {
	struct host *host;
	bool needs_keyframe;
};

struct player {
	struct model *model;
	const char *name;
	struct capture capture;
	VECTOR(struct player_host) hosts;
	struct text block;
	struct block_header header;
	struct bytes unplayed; /* of the block */
	bool finished_cleanly;
	bool ended;
	size_t damaged_blocks;
};

/* The path must outlive the player. With NULL it plays the built-in demo. */
enum status player_open(struct player *player, const char *path, struct model *model,
			struct error *error);
/* The wall time of the next frame; NEVER at the end. */
nanoseconds player_next_time(struct player *player);
/* Plays up to that wall time, but at most one block's worth. */
void player_advance(struct player *player, nanoseconds wall);
void player_close(struct player *player);
