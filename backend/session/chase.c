#include "session/chase.h"

#include <sys/param.h>

#include "model/log_ring.h"
#include "session/session.h"

/* Each may be a firmware command, so there are at most CHASES_REMEMBERED in this time. */
static const nanoseconds budget_period = SECOND;
static const nanoseconds same_qp_gap = 100 * MILLISECOND;
static const nanoseconds oldest_line = 10 * SECOND;

static bool may_chase(struct chases *chases, int64_t lqpn)
{
	const nanoseconds now = clock_monotonic();
	const size_t oldest = chases->next % CHASES_REMEMBERED;

	array_each(chase, chases->latest) {
		if (chase->lqpn == lqpn && now - chase->time < same_qp_gap)
			return false;
	}
	if (chases->latest[oldest].time && now - chases->latest[oldest].time < budget_period)
		return false;
	chases->latest[oldest].time = now;
	chases->latest[oldest].lqpn = lqpn;
	chases->next++;
	return true;
}

static void chase(struct feed *feed, const struct log_message *message)
{
	const uint64_t lqpn = (uint64_t)message->lqpn;

	vector_each(device, &feed->host->devices) {
		if (message->ifname && strcmp(message->ifname, (*device)->name) != 0)
			continue;
		link_send(&feed->link,
			  (struct frame_header){ .type = REQUEST_CHASE,
						 .source = SOURCE_QP,
						 .device = (*device)->device },
			  (struct bytes){ (const char *)&lqpn, sizeof(lqpn) });
	}
}

void chase_new_errors(struct session *session)
{
	const struct model *model = &session->model;
	const bool is_wanted = session_watched(session) & SOURCE_BIT(SOURCE_QP);

	for (uint64_t number = MAX(session->chased_until, model->log_first);
	     is_wanted && number < model->log_end; number++) {
		const struct row *line = model_log_row(model, number);
		const struct log_message *message = line->message;
		struct feed *feed = message->gravity == FAILURE && message->lqpn != UNKNOWN ?
					    session_feed_of(session, line->scope->host) :
					    NULL;

		if (feed && host_wall(feed->host) - message->wall < oldest_line &&
		    may_chase(&feed->chases, message->lqpn))
			chase(feed, message);
	}
	session->chased_until = model->log_end;
}
