/* What is known about each host, built only from frames. */
#pragma once

#include <rdmascope/table.h>

#include "base/map.h"
#include "stream/frame.h"

/* A row keeps its entry's bytes and parses a field when asked. */
struct blob {
	uint32_t length;
	char data[];
};

struct row {
	const struct table *table;
	struct scope *scope; /* NULL for a row that belongs to no host */
	uint64_t key;
	uint32_t references;
	uint32_t keyframe; /* the last that included it */
	uint32_t sweep; /* its store's count when it last arrived */
	union {
		struct blob *attrs;
		struct log_message *message;
	};
	struct blob *before; /* as last observed, if it differed */
	nanoseconds elapsed; /* between those two observations; 0 if there was one only */
	nanoseconds born; /* 0 if it was there from the start */
	nanoseconds changed; /* 0 if it never has */
	nanoseconds gone;
	struct row *thread; /* that created it */
	void *history; /* for counters and owners, of their own type; freed with the row */
};

struct store {
	struct map rows;
	enum sweep_phase result; /* of the last sweep that ended */
	char *problem;
	nanoseconds swept;
	nanoseconds period;
	bool running;
	uint64_t progress;
	uint32_t sweeps; /* complete ones; after the first, a row that appears is new */
};

/* A device, or the host itself for the sources that belong to none. */
struct scope {
	struct host *host;
	uint32_t device;
	struct row *row; /* the device's own */
	const char *name;
	struct store stores[SOURCE_COUNT];
	struct map cm_id_by_qp;
	nanoseconds stalled_for[READER_LOG + 1];
	enum source stalled_in[READER_LOG + 1];
};

struct host {
	struct model *model;
	struct text hello;
	const char *name; /* NULL until the hello */
	nanoseconds clock_origin;
	nanoseconds now;
	uint32_t keyframe;
	bool in_keyframe;
	char *trouble; /* with its link or capture */
	struct scope own;
	VECTOR(struct scope *) devices;
	VECTOR(struct scope *) former_devices; /* rows may still point to them */

	struct map owners;
	uint64_t owners_version; /* of the tables when all were last counted */
	uint32_t owner_round;

	struct decoder *decoder;
	struct site_hits *site_hits;
	nanoseconds log_clock_skew;
	nanoseconds log_clock_checked;
	struct text log_frames[2]; /* the latest, raw, for a snapshot: older half first */
};

typedef void log_listener(void *context, struct row *line);

struct model {
	VECTOR(struct host *) hosts;
	uint64_t versions[SOURCE_COUNT];

	struct row **log; /* a ring */
	uint64_t log_first;
	uint64_t log_end;
	size_t log_bytes;
	log_listener *listen;
	void *listener;
};

struct host *model_add_host(struct model *model);
void model_free(struct model *model);
void host_apply(struct host *host, const struct frame *frame);
void host_set_trouble(struct host *host, const char *trouble);
struct scope *host_device(const struct host *host, uint64_t index);
struct row *scope_row(const struct scope *scope, enum source source, uint64_t key);
/* Adds every row of a source, on all hosts, with a reference to each. */
void model_gather(struct model *model, enum source source, row_list *rows);

/* A row with one reference. */
struct row *row_make(const struct table *table, struct scope *scope, struct bytes attrs);
struct blob *blob_make(struct bytes bytes);
struct bytes blob_bytes(const struct blob *blob);
struct bytes row_attrs(const struct row *row);
void row_list_sort_by_key(row_list *rows);
/* The time between a row's last two samples; 0 if it has had only one. */
nanoseconds row_sample_gap(const struct row *row);
