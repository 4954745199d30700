/* workload hold: creates objects and leaves them alone. */
#include "workload.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct holder {
	const struct options *opts;
	struct device dev;
	long tid;
	void *buffer;
	uint32_t *qps;
	uint32_t *srq_qps;
	uint32_t *reset_qps;
	uint32_t *ud_qps;
	uint32_t *rkeys;
};

static uint32_t *id_list(unsigned int count)
{
	return must(calloc(count + 1, sizeof(uint32_t)), "allocate memory");
}

static uint32_t *connected_qps(const struct device *dev, unsigned int count, struct ibv_srq *srq)
{
	uint32_t *ids = id_list(count);

	for (unsigned int i = 0; i + 1 < count; i += 2) {
		struct pair pair = pair_create(dev, srq, PATIENT);

		ids[i] = pair.local->qp_num;
		ids[i + 1] = pair.remote->qp_num;
	}
	/* The odd one out is its own peer. */
	if (count % 2) {
		struct ibv_qp *qp = qp_create(dev, IBV_QPT_RC, srq);

		qp_connect(dev, qp, qp->qp_num, PATIENT);
		ids[count - 1] = qp->qp_num;
	}
	return ids;
}

static void create_qps(struct holder *holder)
{
	const struct options *opts = holder->opts;
	const struct device *dev = &holder->dev;
	struct ibv_srq *srq = opts->srqs || opts->srq_qps ? srq_create(dev) : NULL;

	holder->qps = connected_qps(dev, opts->qps, NULL);
	holder->srq_qps = connected_qps(dev, opts->srq_qps, srq);

	holder->reset_qps = id_list(opts->reset_qps);
	for (unsigned int i = 0; i < opts->reset_qps; i++)
		holder->reset_qps[i] = qp_create(dev, IBV_QPT_RC, NULL)->qp_num;

	holder->ud_qps = id_list(opts->ud_qps);
	for (unsigned int i = 0; i < opts->ud_qps; i++) {
		struct ibv_qp *qp = qp_create(dev, IBV_QPT_UD, NULL);

		qp_activate_ud(qp);
		holder->ud_qps[i] = qp->qp_num;
	}
}

static void create(struct holder *holder)
{
	const struct options *opts = holder->opts;
	struct device *dev = &holder->dev;

	holder->tid = syscall(SYS_gettid);
	device_open(dev, opts->device);
	create_qps(holder);

	/* The first of each exists by now. */
	for (unsigned int i = 1; i < opts->pds; i++)
		pd_create(dev);
	for (unsigned int i = 1; i < opts->cqs; i++)
		cq_create(dev);
	for (unsigned int i = 1; i < opts->srqs; i++)
		srq_create(dev);

	holder->buffer = must(calloc(1, opts->size), "allocate memory");
	holder->rkeys = id_list(opts->mrs);
	for (unsigned int i = 0; i < opts->mrs; i++)
		holder->rkeys[i] = mr_create(dev, holder->buffer, opts->size)->rkey;

	if (opts->listen)
		listen_on(dev, opts->listen);
	if (opts->listen_any)
		listen_on(NULL, opts->listen_any);
}

static void report(const struct holder *holder)
{
	const struct options *opts = holder->opts;

	report_begin(&holder->dev);
	report_number("tid", holder->tid);
	report_list("qps", holder->qps, opts->qps);
	report_list("srq_qps", holder->srq_qps, opts->srq_qps);
	report_list("reset_qps", holder->reset_qps, opts->reset_qps);
	report_list("ud_qps", holder->ud_qps, opts->ud_qps);
	report_list("rkeys", holder->rkeys, opts->mrs);
	report_end();
	exit_after(opts->seconds);
}

static void *create_and_stay(void *holder)
{
	create(holder);
	report(holder);
	idle();
}

static void *create_and_exit(void *holder)
{
	create(holder);
	return NULL;
}

/* A joined thread lingers in /proc for a moment. */
static void await_thread_gone(long tid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/task/%ld", tid);
	while (access(path, F_OK) == 0)
		usleep(1000);
}

void run_hold(const struct options *opts)
{
	static struct holder holder;
	pthread_t thread;

	holder.opts = opts;
	if (!opts->thread) {
		create(&holder);
		report(&holder);
		for (struct pace pace = pace_start(opts->leak); opts->leak; pace_wait(&pace))
			mr_create(&holder.dev, holder.buffer, opts->size);
	} else if (strcmp(opts->thread, "stay") == 0) {
		check(pthread_create(&thread, NULL, create_and_stay, &holder), "start a thread");
	} else if (strcmp(opts->thread, "exit") == 0) {
		check(pthread_create(&thread, NULL, create_and_exit, &holder), "start a thread");
		check(pthread_join(thread, NULL), "join the thread");
		await_thread_gone(holder.tid);
		report(&holder);
	} else {
		usage_error("--thread takes stay or exit");
	}
}
