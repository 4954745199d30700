/*
 * workload churn: keeps replacing some QPs and MRs while the others live on.
 *
 * A dump resumes by position, so it skips a long-lived object when an earlier one goes away.
 * To provoke that, the two kinds are interleaved, and victims are drawn at random: replacing
 * them in order would soon leave all the long-lived ones at the front.
 */
#include "workload.h"

#include <stdlib.h>

struct churn {
	struct device dev;
	void *buffer;
	struct pair *pairs; /* the short-lived ones, like mrs */
	size_t pair_count;
	struct ibv_mr **mrs;
	size_t mr_count;
};

/* Spreads the kept share evenly over the indices. */
static bool is_kept(size_t index, unsigned int percent)
{
	return (index + 1) * percent / 100 > index * percent / 100;
}

static void create_pairs(struct churn *churn, const struct options *opts)
{
	uint32_t *kept = must(calloc(opts->qps + 1, sizeof(*kept)), "allocate memory");
	size_t kept_count = 0;

	churn->pairs = must(calloc(opts->qps / 2 + 1, sizeof(struct pair)), "allocate memory");
	for (size_t i = 0; i < opts->qps / 2; i++) {
		struct pair pair = pair_create(&churn->dev, NULL, PATIENT);

		if (is_kept(i, opts->keep)) {
			kept[kept_count++] = pair.local->qp_num;
			kept[kept_count++] = pair.remote->qp_num;
		} else {
			churn->pairs[churn->pair_count++] = pair;
		}
	}
	report_list("qps", kept, kept_count);
	free(kept);
}

static void create_mrs(struct churn *churn, const struct options *opts)
{
	uint32_t *kept = must(calloc(opts->mrs + 1, sizeof(*kept)), "allocate memory");
	size_t kept_count = 0;

	churn->buffer = must(calloc(1, opts->size), "allocate memory");
	churn->mrs = must(calloc(opts->mrs + 1, sizeof(struct ibv_mr *)), "allocate memory");
	for (size_t i = 0; i < opts->mrs; i++) {
		struct ibv_mr *mr = mr_create(&churn->dev, churn->buffer, opts->size);

		if (is_kept(i, opts->keep))
			kept[kept_count++] = mr->rkey;
		else
			churn->mrs[churn->mr_count++] = mr;
	}
	report_list("rkeys", kept, kept_count);
	free(kept);
}

static void replace_some(struct churn *churn, const struct options *opts)
{
	if (churn->pair_count) {
		struct pair *pair = &churn->pairs[(size_t)random() % churn->pair_count];

		check(ibv_destroy_qp(pair->local), "destroy a QP");
		check(ibv_destroy_qp(pair->remote), "destroy a QP");
		*pair = pair_create(&churn->dev, NULL, PATIENT);
	}
	if (churn->mr_count) {
		struct ibv_mr **mr = &churn->mrs[(size_t)random() % churn->mr_count];

		check(ibv_dereg_mr(*mr), "deregister an MR");
		*mr = mr_create(&churn->dev, churn->buffer, opts->size);
	}
}

void run_churn(const struct options *opts)
{
	struct churn churn = { 0 };

	if (opts->qps % 2)
		usage_error("churn replaces pairs, so --qps must be even");

	device_open(&churn.dev, opts->device);
	report_begin(&churn.dev);
	create_pairs(&churn, opts);
	create_mrs(&churn, opts);
	report_end();
	exit_after(opts->seconds);

	for (struct pace pace = pace_start(opts->rate);; pace_wait(&pace))
		replace_some(&churn, opts);
}
