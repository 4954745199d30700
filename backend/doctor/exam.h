/* What a check works with. */
#pragma once

#include <rdmascope/query.h>

#include "doctor/doctor.h"

/* Their names are in backend/base/names/history.names. */
enum severity {
	SEVERITY_ERROR,
	SEVERITY_WARNING,
	SEVERITY_INFO,
};

enum check_result {
	RESULT_FOUND,
	RESULT_SKIPPED,
	RESULT_PASSED,
};

/* A finding's attributes. */
enum {
	FINDING_SEVERITY = 1,
	FINDING_CHECK,
	FINDING_RESULT,
	FINDING_EVIDENCE,
	FINDING_REMEDY,
	FINDING_IS_BLIND,
};

/* What has happened within this time is still news. */
#define RECENT (5 * MINUTE)

/* One check of one host. */
struct exam {
	struct host *host;
	uint64_t pid; /* 0 for every process */
	const char *check;
	row_list *findings;
	size_t reported; /* by this check */
	struct arena arena; /* lasts for the check */
};

typedef void check_function(struct exam *exam);

struct finding {
	enum severity severity;
	struct row *subject; /* or NULL */
	const char *evidence;
	const char *remedy;
};

void exam_report(struct exam *exam, struct finding finding);
/* The check could not be made. It is blind unless the data is such that it never could be. */
void exam_skip(struct exam *exam, struct row *subject, bool is_blind, const char *why,
	       const char *remedy);
/* A row that is neither: the check has run and found nothing. */
void exam_pass(struct exam *exam, const char *evidence);
/* Skips the check where one of these sources is not whole. */
void exam_require(struct exam *exam, source_set needs);
/* Whether the object or owner is the examined process's, if there is one. */
bool exam_concerns(const struct exam *exam, const struct row *row);
/* Likewise for a device: any is, until the process has opened one. */
bool exam_concerns_device(const struct exam *exam, const struct scope *device);
/* Whether the host was looked at more than once, as a snapshot's is not. */
bool exam_spans_time(const struct exam *exam);
bool exam_is_recent(const struct exam *exam, nanoseconds wall);
/* A store's rows in the order of their keys, without references; in the exam's arena. */
row_list exam_rows(struct exam *exam, const struct map *rows);

/* Strings for evidence, in the exam's arena. */
const char *exam_printf(struct exam *exam, const char *format, ...) PRINTF_LIKE(2);
/* "?" for an absent field. */
const char *exam_field(struct exam *exam, const struct row *row, const char *name);
const char *exam_title(struct exam *exam, const struct row *row);
/* "train (pid 100)" or "[nvme_rdma]", for an object or an owner. */
const char *exam_owner(struct exam *exam, const struct row *row);
/* "12:01:07 (3m10s ago)" */
const char *exam_time(struct exam *exam, nanoseconds wall);
/* 0 for an absent field. */
uint64_t exam_number(struct exam *exam, const struct row *row, const char *name);

check_function check_failed_qps, check_connected_cm_ids, check_destroyed_qps, check_listeners;
check_function check_ports, check_flapping, check_gsi, check_gids, check_counters;
check_function check_growth, check_device_limits, check_memlock, check_devx;
check_function check_peers, check_nodes, check_netns, check_gid_index;

bool port_is_active(const struct row *port);
bool port_is_roce(const struct row *port);
