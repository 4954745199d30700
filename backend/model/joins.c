#include "model/joins.h"

#include "model/tables.h"

static bool cm_id_qp_number(const struct row *row, uint64_t *lqpn)
{
	return row->table == &cm_id_table &&
	       attr_number(row_attrs(row), RDMA_NLDEV_ATTR_RES_LQPN, lqpn);
}

void joins_add(struct row *row)
{
	uint64_t number;

	if (attr_number(row_attrs(row), RDMA_NLDEV_ATTR_RES_PID, &number)) {
		struct row *thread = scope_row(&row->scope->host->own, SOURCE_THREAD, number);

		if (thread && thread != row->thread) {
			row_release(row->thread);
			row->thread = row_hold(thread);
		}
	}
	/* A cm_id keeps the number of a QP that is gone, so of two claims the newer is right. */
	if (cm_id_qp_number(row, &number)) {
		const struct row *rival = map_get(&row->scope->cm_id_by_qp, number);

		if (!rival || rival->key < row->key)
			map_put(&row->scope->cm_id_by_qp, number, row);
	}
}

void joins_remove(struct row *row)
{
	uint64_t lqpn;

	if (cm_id_qp_number(row, &lqpn) && map_get(&row->scope->cm_id_by_qp, lqpn) == row)
		map_remove(&row->scope->cm_id_by_qp, lqpn);
}

static bool is_kernel_object(const struct row *row)
{
	return attr_string(row_attrs(row), RDMA_NLDEV_ATTR_RES_KERN_NAME) != NULL;
}

struct row *qp_cm_id(const struct row *qp)
{
	struct row *cm_id = qp->gone ? NULL : map_get(&qp->scope->cm_id_by_qp, qp->key);
	uint64_t qp_pid;
	uint64_t cm_id_pid;

	/* The number may have passed to somebody else's QP. */
	if (!cm_id || is_kernel_object(qp) != is_kernel_object(cm_id) ||
	    (row_pid(qp, &qp_pid) && row_pid(cm_id, &cm_id_pid) && qp_pid != cm_id_pid))
		return NULL;
	return cm_id;
}

struct row *qp_last_cm_id(const struct row *qp)
{
	return qp_cm_id(qp) ?: qp->partner;
}

static void set_partner(struct row *row, struct row *partner)
{
	row_hold(partner);
	row_release(row->partner);
	row->partner = partner;
}

void joins_keep(struct row *row)
{
	uint64_t lqpn;
	struct row *qp = cm_id_qp_number(row, &lqpn) ? scope_row(row->scope, SOURCE_QP, lqpn) : row;

	if (qp && qp->table == &qp_table)
		set_partner(qp, qp_last_cm_id(qp));
}

static bool thread_pid(const struct row *thread, uint64_t *pid)
{
	const char *status = attr_string(row_attrs(thread), ENTRY_PROC_STATUS);
	const char *line = status ? strstr(status, "Tgid:") : NULL;

	if (line)
		*pid = strtoull(line + strlen("Tgid:"), NULL, 10);
	return line != NULL;
}

bool row_pid(const struct row *row, uint64_t *pid)
{
	return thread_pid(row->thread, pid);
}

void joins_link_process(struct host *host, enum source source, struct row *row)
{
	uint64_t pid;

	if (source == SOURCE_THREAD && thread_pid(row, &pid))
		set_partner(row, scope_row(&host->own, SOURCE_PROCESS, pid));
	if (source != SOURCE_PROCESS)
		return;
	map_each(slot, &host->own.stores[SOURCE_THREAD].rows) {
		if (thread_pid(slot->value, &pid) && pid == row->key)
			set_partner(slot->value, row);
	}
}

const struct row *object_creator(const struct row *object)
{
	const bool may_be_proxy =
		object->table == &qp_table && (is_kernel_object(object) || !object->thread);

	return (may_be_proxy ? qp_last_cm_id(object) : NULL) ?: object;
}
