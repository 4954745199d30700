/* workload traffic: steady RDMA writes, so that PSNs and counters move. */
#include "workload.h"

#include <err.h>
#include <stdlib.h>

static void write_once(struct ibv_qp *qp, const struct ibv_mr *mr)
{
	enum ibv_wc_status status = transfer(qp, IBV_WR_RDMA_WRITE, mr, mr->rkey);

	if (status != IBV_WC_SUCCESS)
		errx(1, "a write on QP %u failed: %s", qp->qp_num, ibv_wc_status_str(status));
}

void run_traffic(const struct options *opts)
{
	size_t count = opts->qps / 2;
	struct pair *pairs;
	struct device dev;
	struct ibv_mr *mr;
	uint32_t *ids;

	if (!count || opts->qps % 2)
		usage_error("traffic runs between pairs, so --qps must be even and not 0");

	device_open(&dev, opts->device);
	mr = mr_create(&dev, must(calloc(1, opts->size), "allocate memory"), opts->size);
	pairs = must(calloc(count, sizeof(*pairs)), "allocate memory");
	ids = must(calloc(opts->qps, sizeof(*ids)), "allocate memory");
	for (size_t i = 0; i < count; i++) {
		pairs[i] = pair_create(&dev, NULL, PATIENT);
		ids[2 * i] = pairs[i].local->qp_num;
		ids[2 * i + 1] = pairs[i].remote->qp_num;
	}

	report_begin(&dev);
	report_list("qps", ids, opts->qps);
	report_list("rkeys", &mr->rkey, 1);
	report_end();
	free(ids);
	exit_after(opts->seconds);

	for (struct pace pace = pace_start(opts->rate);; pace_wait(&pace)) {
		for (size_t i = 0; i < count; i++)
			write_once(pairs[i].local, mr);
	}
}
