/* workload fault: provokes one failure and leaves the wreckage to be looked at. */
#include "workload.h"

#include <err.h>
#include <errno.h>
#include <string.h>

#define BAD_RKEY 0xdead00

static char payload[64];

static void report_completion(const struct device *dev, uint32_t lqpn, uint32_t rqpn,
			      enum ibv_wc_status status, enum ibv_wc_status expected)
{
	if (status != expected)
		errx(1, "expected \"%s\" on QP %u, but got \"%s\"", ibv_wc_status_str(expected),
		     lqpn, ibv_wc_status_str(status));
	report_begin(dev);
	report_number("lqpn", lqpn);
	report_number("rqpn", rqpn);
	report_number("status", status);
	report_end();
}

static void bad_rkey(const struct device *dev, const struct ibv_mr *mr)
{
	struct pair pair = pair_create(dev, NULL, PATIENT);

	report_completion(dev, pair.local->qp_num, pair.remote->qp_num,
			  transfer(pair.local, IBV_WR_RDMA_WRITE, mr, BAD_RKEY),
			  IBV_WC_REM_ACCESS_ERR);
}

static void peer_destroyed(const struct device *dev, const struct ibv_mr *mr)
{
	struct pair pair = pair_create(dev, NULL, IMPATIENT);
	uint32_t rqpn = pair.remote->qp_num;

	check(ibv_destroy_qp(pair.remote), "destroy the peer");
	report_completion(dev, pair.local->qp_num, rqpn,
			  transfer(pair.local, IBV_WR_RDMA_WRITE, mr, mr->rkey),
			  IBV_WC_RETRY_EXC_ERR);
}

static void no_receive_posted(const struct device *dev, const struct ibv_mr *mr)
{
	struct pair pair = pair_create(dev, NULL, PATIENT);

	report_completion(dev, pair.local->qp_num, pair.remote->qp_num,
			  transfer(pair.local, IBV_WR_SEND, mr, 0), IBV_WC_RNR_RETRY_EXC_ERR);
}

/* RESET to INIT also needs the port, the P_Key index and the access flags. */
static void bad_mask(const struct device *dev, const struct ibv_mr *mr)
{
	struct ibv_qp *qp = qp_create(dev, IBV_QPT_RC, NULL);
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT };
	int error = ibv_modify_qp(qp, &attr, IBV_QP_STATE);

	(void)mr;
	if (error != EINVAL)
		errx(1, "expected EINVAL on QP %u, but got \"%s\"", qp->qp_num, strerror(error));
	report_begin(dev);
	report_number("lqpn", qp->qp_num);
	report_number("errno", error);
	report_end();
}

static const struct {
	const char *name;
	void (*provoke)(const struct device *dev, const struct ibv_mr *mr);
} faults[] = {
	{ "rkey", bad_rkey },
	{ "retry", peer_destroyed },
	{ "rnr", no_receive_posted },
	{ "mask", bad_mask },
};

void run_fault(const struct options *opts)
{
	struct device dev;

	for (size_t i = 0; opts->fault && i < ARRAY_SIZE(faults); i++) {
		if (strcmp(opts->fault, faults[i].name) == 0) {
			device_open(&dev, opts->device);
			faults[i].provoke(&dev, mr_create(&dev, payload, sizeof(payload)));
			exit_after(opts->seconds);
			return;
		}
	}
	usage_error("fault takes rkey, retry, rnr or mask");
}
