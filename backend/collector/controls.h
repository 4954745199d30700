/* The host's debug switches as one list of named values, whatever their kind. */
#pragma once

#include "base/map.h"
#include "stream/site.h"
#include "stream/source.h"

enum control_kind {
	CONTROL_SITE, /* a dynamic debug call site; its value is its flags */
	CONTROL_KIND_COUNT,
};

struct control {
	enum control_kind kind;
	const char *module;
	const char *id; /* unique within its kind and module */
	const char *value;
	struct site site;
};

struct controls {
	struct arena arena;
	VECTOR(struct control) all;
	struct map by_key;
	struct error problems[CONTROL_KIND_COUNT]; /* why a kind could not be read, or "" */
};

struct setting {
	const struct control *control;
	const char *value;
};

typedef VECTOR(struct setting) setting_list;

struct control_ops {
	const char *name; /* as the journal stores it */
	bool (*read)(struct controls *controls, struct error *error);
	bool (*is_on)(const struct control *control);
	/* Writes those of the settings that are of its kind. */
	bool (*write)(const setting_list *settings, struct error *error);
};

extern const struct control_ops *const control_kinds[CONTROL_KIND_COUNT];
extern const struct control_ops site_ops;

void controls_read(struct controls *controls);
void controls_free(struct controls *controls);
uint64_t control_key(enum control_kind kind, const char *module, const char *id);
const struct control *controls_find(const struct controls *controls, uint64_t key);
bool control_is_on(const struct control *control);
/* Goes on past a failure, and reports the last. */
bool controls_write(const setting_list *settings, struct error *error);
