/* Connections whose two ends, on different hosts, disagree. */
#include <inttypes.h>

#include "doctor/exam.h"
#include "model/peers.h"

/* A connection is made and ended at one end before the other. */
static const nanoseconds settling_time = 2 * SECOND;

enum disagreement {
	PEER_FAILED,
	PEER_GONE,
	MTUS_DIFFER,
	UNDECIDED,
};

/* The QPs of one device that disagree alike with one other host. */
struct dispute {
	enum disagreement kind;
	struct row *qp; /* the one with the lowest number */
	const struct row *peer; /* or NULL */
	const struct host *other;
	bool is_inferred;
	size_t count;
};

static void note(struct exam *exam, struct map *disputes, struct dispute dispute)
{
	const uint64_t parts[] = { dispute.kind, (uintptr_t)dispute.other, dispute.is_inferred };
	const uint64_t key = hash_bytes(parts, sizeof(parts));
	struct dispute *known = map_get(disputes, key);

	if (!known) {
		known = arena_allocate(&exam->arena, sizeof(*known));
		map_put(disputes, key, known);
	}
	dispute.count = known->count + 1;
	if (!known->qp || dispute.qp->key < known->qp->key)
		*known = dispute;
	known->count = dispute.count;
}

static uint64_t mtu_of(const struct row *qp)
{
	const uint64_t port = attr_number_or(row_attrs(qp), RDMA_NLDEV_ATTR_PORT_INDEX, 0);

	return attr_number_or(row_attrs(scope_row(qp->scope, SOURCE_LIMITS, port)), ENTRY_MTU, 0);
}

/* Whether that host's tables are whole, and were read late enough to have the QP's other end. */
static bool lacks_other_end(const struct host *host, const struct row *qp)
{
	const uint64_t rqpn = attr_number_or(row_attrs(qp), RDMA_NLDEV_ATTR_RES_RQPN, 0);
	const nanoseconds born = qp->born ? qp->scope->host->clock_origin + qp->born : 0;

	vector_each(device, &host->devices) {
		const struct store *qps = &(*device)->stores[SOURCE_QP];
		const struct row *other = scope_row(*device, SOURCE_QP, rqpn);

		if (qps->result != PHASE_COMPLETE ||
		    (*device)->stores[SOURCE_CM_ID].result != PHASE_COMPLETE ||
		    host->clock_origin + qps->began < born + settling_time ||
		    (other && other != qp &&
		     attr_number_or(row_attrs(other), RDMA_NLDEV_ATTR_RES_RQPN, 0) == qp->key))
			return false;
	}
	return !host->trouble;
}

static void examine(struct exam *exam, struct map *disputes, struct row *qp)
{
	const struct pairing pairing = qp_pairing(qp);
	const struct row *peer = pairing.peer;
	struct dispute dispute = { .qp = qp,
				   .peer = peer,
				   .other = peer ? peer->scope->host : NULL,
				   .is_inferred = pairing.kind == PAIRING_INFERRED };

	if (pairing.kind == PAIRING_AMBIGUOUS) {
		dispute.kind = UNDECIDED;
	} else if (!peer) {
		dispute.kind = PEER_GONE;
		dispute.other = qp_peer_host(qp);
		if (!dispute.other || !lacks_other_end(dispute.other, qp))
			return;
	} else if (peer->gone) {
		dispute.kind = PEER_GONE;
		/* Until this end has been read again, it may have gone too. */
		if (exam->host->clock_origin + qp->scope->stores[SOURCE_QP].began <
		    dispute.other->clock_origin + peer->gone)
			return;
	} else if (row_has_failed(peer)) {
		dispute.kind = PEER_FAILED;
	} else if (mtu_of(qp) > mtu_of(peer) && mtu_of(peer)) {
		dispute.kind = MTUS_DIFFER;
	} else {
		return;
	}
	if (dispute.other != exam->host)
		note(exam, disputes, dispute);
}

static const char *time_apart(struct exam *exam, const struct host *other)
{
	const nanoseconds gap = llabs(host_wall(exam->host) - host_wall(other));
	struct text words = {};

	if (gap <= settling_time)
		return "";
	text_add(&words, " The two hosts were last seen ");
	text_add_duration(&words, gap);
	text_add(&words, " apart.");
	return text_finish(&words, &exam->arena);
}

static void report(struct exam *exam, const struct dispute *dispute)
{
	const char *ours = exam_printf(exam, "%s of %s", exam_title(exam, dispute->qp),
				       exam_owner(exam, dispute->qp));
	const char *theirs = dispute->peer ?
				     exam_printf(exam, "its %s, %s,",
						 dispute->is_inferred ? "inferred peer" : "peer",
						 exam_title(exam, dispute->peer)) :
				     NULL;
	const char *state = exam_field(exam, dispute->qp, "state");
	struct finding finding = {
		dispute->peer && !dispute->is_inferred ? SEVERITY_ERROR : SEVERITY_WARNING,
		dispute->qp, NULL,
		"This end has not noticed, and will fail with RETRY_EXC_ERR when it next "
		"sends. The cause is at the other end: look there, then reconnect."
	};

	if (dispute->kind == UNDECIDED) {
		finding.severity = SEVERITY_INFO;
		finding.evidence = exam_printf(
			exam, "More than one pairing fits %s, so its ends were not compared.",
			ours);
		finding.remedy = "Without cm_ids only the QP numbers tell, and those repeat. Open "
				 "only the two hosts that are connected.";
	} else if (dispute->kind == MTUS_DIFFER && dispute->peer) {
		finding.severity = SEVERITY_WARNING;
		finding.evidence = exam_printf(
			exam,
			"%s is on a port with MTU %" PRIu64 ", but %s on one with %" PRIu64 ".",
			ours, mtu_of(dispute->qp), theirs, mtu_of(dispute->peer));
		finding.remedy = "Give both ports, and the switches between, one MTU. Unless the "
				 "ends agree on the smaller, large messages fail.";
	} else if (theirs) {
		finding.evidence =
			exam_printf(exam, "%s is in %s, but %s %s.%s", ours, state, theirs,
				    dispute->kind == PEER_GONE ?
					    "has been destroyed" :
					    exam_printf(exam, "is in %s",
							exam_field(exam, dispute->peer, "state")),
				    time_apart(exam, dispute->other));
	} else {
		finding.evidence = exam_printf(
			exam,
			"%s is in %s and connected to %s, but its other end is gone from %s.%s",
			ours, state, exam_field(exam, dispute->qp, "peer"), dispute->other->name,
			time_apart(exam, dispute->other));
	}
	if (dispute->count > 1)
		finding.evidence = exam_printf(exam, "%s So it is with %zu more.", finding.evidence,
					       dispute->count - 1);
	exam_report(exam, finding);
}

static int by_kind_and_number(const void *first, const void *second)
{
	const struct dispute *left = *(const struct dispute *const *)first;
	const struct dispute *right = *(const struct dispute *const *)second;

	return (int)left->kind - (int)right->kind ?:
		       (left->qp->key > right->qp->key) - (left->qp->key < right->qp->key);
}

void check_peers(struct exam *exam)
{
	vector_each(device, &exam->host->devices) {
		VECTOR(const struct dispute *) ordered = {};
		struct map disputes = {};

		map_each(slot, &(*device)->stores[SOURCE_QP].rows) {
			if (attr_number_or(row_attrs(slot->value), RDMA_NLDEV_ATTR_RES_STATE, 0) >=
				    QP_STATE_RTR &&
			    !row_has_failed(slot->value) && exam_concerns(exam, slot->value))
				examine(exam, &disputes, slot->value);
		}
		map_each(slot, &disputes)
			vector_push(&ordered, slot->value);
		if (ordered.count)
			qsort(ordered.items, ordered.count, sizeof(struct dispute *),
			      by_kind_and_number);
		vector_each(dispute, &ordered)
			report(exam, *dispute);
		vector_free(&ordered);
		map_free(&disputes);
	}
}
