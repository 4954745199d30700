/* What surrounds an object, derived from the `link` of each field. */
#include "model/relations.h"

#include <inttypes.h>

#include <rdmascope/detail.h>

#include "model/joins.h"
#include "model/log_ring.h"
#include "model/owners.h"
#include "model/tables.h"

enum {
	MOST_LOG_LINES = 200
};

void row_visit_links(const struct row *row, link_visitor *visit, void *context)
{
	struct arena scratch = {};

	table_each_field(field, row->table) {
		const struct value value =
			field->link ? field_value(field, row, &scratch) : (struct value){};

		if (value.kind == VALUE_NUMBER)
			visit(context, field, table_source(field->link), value.number);
		for (size_t index = 0; value.kind == VALUE_LIST && index < value.list->count;
		     index++)
			visit(context, field, table_source(field->link),
			      value.list->numbers[index]);
	}
	arena_free(&scratch);
}

static void relate(struct detail *detail, const char *name, struct row *row, const char *command)
{
	if (!row)
		return;
	if (!detail->related.count || vector_last(&detail->related).table != row->table ||
	    strcmp(vector_last(&detail->related).name, name) != 0)
		vector_push(
			&detail->related,
			(struct relation){ .name = name, .table = row->table, .command = command });
	vector_push(&vector_last(&detail->related).rows, row_hold(row));
}

/* A cm_id's QP number may be stale; every other link holds as long as both objects live. */
static bool link_holds(const struct row *from, const struct row *to)
{
	return from->table != &cm_id_table || qp_cm_id(to) == from;
}

static void relate_target(void *context, const struct field *field, enum source source,
			  uint64_t key)
{
	struct detail *detail = context;
	struct row *target = scope_row(detail->row->scope, source, key);

	if (target && link_holds(detail->row, target))
		relate(detail, "uses", target, NULL);
}

static bool points_to(const struct field *field, const struct row *row, uint64_t key,
		      struct arena *scratch)
{
	const struct value value = field_value(field, row, scratch);

	for (size_t index = 0; value.kind == VALUE_LIST && index < value.list->count; index++) {
		if (value.list->numbers[index] == key)
			return true;
	}
	return value.kind == VALUE_NUMBER && value.number == key;
}

static void relate_sources(struct detail *detail, const struct table *table,
			   const struct field *field)
{
	const struct row *row = detail->row;
	const char *command = arena_printf(&detail->arena, "%s ifindex=%" PRIu32 " %s=%" PRIu64,
					   table->name, row->scope->device, field->name, row->key);
	struct arena scratch = {};

	map_each(slot, &row->scope->stores[table_source(table)].rows) {
		if (points_to(field, slot->value, row->key, &scratch) &&
		    link_holds(slot->value, row))
			relate(detail, "used by", slot->value, command);
		arena_reset(&scratch);
	}
	arena_free(&scratch);
}

static bool is_object(const struct row *row)
{
	return SOURCE_BIT(table_source(row->table)) & OBJECT_SOURCES;
}

/* Objects whose creator is not known can be told only by what they lack. */
static const char *owner_filter(struct detail *detail)
{
	const struct bytes attrs = row_attrs(detail->row);
	const char *module = attr_string(attrs, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	uint64_t pid;

	if (attr_number(attrs, RDMA_NLDEV_ATTR_RES_PID, &pid))
		return arena_printf(&detail->arena, "pid=%" PRIu64, pid);
	return module ? arena_printf(&detail->arena, "kernel=yes owner=%s", module) : "owner!~.";
}

static void relate_holdings(struct detail *detail)
{
	static const enum source outermost_first[] = { SOURCE_CTX,  SOURCE_PD, SOURCE_QP,
						       SOURCE_MR,   SOURCE_CQ, SOURCE_SRQ,
						       SOURCE_CM_ID };
	struct host *host = detail->row->scope->host;

	owners_count(host);
	array_each(source, outermost_first) {
		const char *command = arena_printf(&detail->arena, "%s %s", sources[*source].name,
						   owner_filter(detail));

		vector_each(device, &host->devices) {
			map_each(slot, &(*device)->stores[*source].rows) {
				if (owner_of(slot->value) == detail->row)
					relate(detail, "owns", slot->value, command);
			}
		}
	}
}

static void relate_owner_and_peer(struct detail *detail)
{
	struct row *owner = owner_of(detail->row);
	bool is_certain = false;
	struct row *peer =
		detail->row->table == &qp_table ? qp_local_peer(detail->row, &is_certain) : NULL;

	relate(detail, "owned by", owner->key ? owner : NULL, NULL);
	relate(detail, is_certain ? "peer" : "likely peer", peer, NULL);
}

static void find_related(struct detail *detail)
{
	struct row *row = detail->row;
	const struct table *table;
	uint64_t port;

	if (row->table == &proc_table && !row->gone)
		relate_holdings(detail);
	if (!row->scope || !row->scope->row || row->gone)
		return;
	if (is_object(row))
		relate_owner_and_peer(detail);
	row_visit_links(row, relate_target, detail);
	for (size_t index = 0; (table = table_at(index)); index++) {
		table_each_field(field, table) {
			if (field->link == row->table)
				relate_sources(detail, table, field);
		}
	}
	if (row->table == &dev_table) {
		map_each(slot, &row->scope->stores[SOURCE_PORT].rows)
			relate(detail, "has", slot->value, NULL);
	} else if (row->table != &port_table &&
		   attr_number(row_attrs(row), RDMA_NLDEV_ATTR_PORT_INDEX, &port)) {
		relate(detail, "on", scope_row(row->scope, SOURCE_PORT, port), NULL);
	} else {
		relate(detail, "on", row->scope->row, NULL);
	}
}

/* A line from before an object was created is about an earlier one with the same number. */
static bool existed_at(const struct row *object, const struct log_message *message)
{
	const struct host *host = object->scope->host;
	const struct store *store = &object->scope->stores[table_source(object->table)];
	const nanoseconds uncertainty = 2 * store->period + 2 * SECOND;

	return !object->born || message->wall == UNKNOWN ||
	       message->wall - host->clock_origin >= object->born - uncertainty;
}

static bool names_object(const struct log_message *message, const struct row *object)
{
	uint64_t lkey;

	if (message->ifname && strcmp(message->ifname, object->scope->name) != 0)
		return false;
	if (object->table == &qp_table)
		return message->lqpn == (int64_t)attr_number_or(row_attrs(object),
								RDMA_NLDEV_ATTR_RES_LQPN, 0) &&
		       existed_at(object, message);
	if (object->table == &cm_id_table)
		return message->cm_idn == (int64_t)object->key && existed_at(object, message);
	if (object->table == &mr_table)
		return attr_number(row_attrs(object), RDMA_NLDEV_ATTR_RES_LKEY, &lkey) &&
		       message->mr_index == (int64_t)(lkey >> 8) && existed_at(object, message);
	return message->ifname && (object->table == &dev_table || object->table == &port_table);
}

static void add_if_named(const struct log_message *message, struct row *object, row_list *objects)
{
	if (object && names_object(message, object))
		vector_push(objects, row_hold(object));
}

void log_row_objects(const struct row *line, row_list *objects)
{
	const struct log_message *message = line->message;

	if (!line->scope)
		return;
	vector_each(device, &line->scope->host->devices) {
		if (message->lqpn == 0 || message->lqpn == 1) {
			/* Each port has its own, so the number alone is not the key. */
			map_each(slot, &(*device)->stores[SOURCE_QP].rows)
				add_if_named(message, slot->value, objects);
		} else if (message->lqpn != UNKNOWN) {
			add_if_named(message,
				     scope_row(*device, SOURCE_QP, (uint64_t)message->lqpn),
				     objects);
		} else if (message->cm_idn != UNKNOWN) {
			add_if_named(message,
				     scope_row(*device, SOURCE_CM_ID, (uint64_t)message->cm_idn),
				     objects);
		} else if (message->mr_index != UNKNOWN) {
			map_each(slot, &(*device)->stores[SOURCE_MR].rows)
				add_if_named(message, slot->value, objects);
		} else {
			add_if_named(message, (*device)->row, objects);
		}
	}
}

/* A line that names no device counts only if no other device has an object of that number. */
static bool is_only_about(const struct row *line, const struct row *object)
{
	row_list objects = {};
	bool only = true;

	if (line->message->ifname)
		return true;
	log_row_objects(line, &objects);
	vector_each(other, &objects)
		only &= (*other)->scope == object->scope;
	row_list_free(&objects);
	return only;
}

static void find_log_lines(struct detail *detail)
{
	const struct row *row = detail->row;
	const struct host *host = row->scope ? row->scope->host : NULL;
	row_list newest_first = {};

	detail->has_log =
		host && row->scope->name && host->own.stores[SOURCE_LOG].result == PHASE_COMPLETE;
	if (!detail->has_log)
		return;
	for (uint64_t number = host->model->log_end;
	     number-- > host->model->log_first && newest_first.count < MOST_LOG_LINES;) {
		struct row *line = model_log_row(host->model, number);

		if (line->scope->host == host && line->message->family &&
		    names_object(line->message, row) &&
		    (!row->gone || line->message->wall - host->clock_origin <= row->gone) &&
		    is_only_about(line, row))
			vector_push(&newest_first, line);
	}
	while (newest_first.count)
		vector_push(&detail->log, row_hold(newest_first.items[--newest_first.count]));
	vector_free(&newest_first);
}

uint32_t detail_needs(const struct row *row)
{
	source_set needs =
		row->scope && row->scope->name ? SOURCE_BIT(SOURCE_PORT) : row->table->needs;
	const struct table *table;

	if (!is_object(row) && !row_message(row))
		needs |= row->table->needs;
	if (row_message(row) && row->message->mr_index != UNKNOWN)
		needs |= SOURCE_BIT(SOURCE_MR);
	table_each_field(field, row->table)
		needs |= field->needs;
	for (size_t index = 0; (table = table_at(index)); index++) {
		table_each_field(field, table)
			needs |= field->link == row->table ? table->needs : 0;
	}
	return needs;
}

void detail_make(struct detail *detail, struct row *row)
{
	*detail = (struct detail){ .row = row_hold(row) };
	if (row_message(row)) {
		row_list objects = {};

		log_row_objects(row, &objects);
		vector_each(object, &objects)
			relate(detail, objects.count > 1 ? "may name" : "names", *object, NULL);
		row_list_free(&objects);
		return;
	}
	find_related(detail);
	vector_each(relation, &detail->related)
		row_list_sort_by_key(&relation->rows);
	find_log_lines(detail);
}

void detail_free(struct detail *detail)
{
	vector_each(relation, &detail->related)
		row_list_free(&relation->rows);
	vector_free(&detail->related);
	row_list_free(&detail->log);
	row_release(detail->row);
	arena_free(&detail->arena);
	*detail = (struct detail){};
}
