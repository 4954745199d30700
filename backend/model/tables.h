/* The tables, and the fields and getters that several of them share. */
#pragma once

#include "model/model.h"

/* The values that code has to know; their names are in backend/base/names/. */
enum {
	QP_STATE_SQE = 5,
	QP_STATE_ERR = 6,
	PORT_STATE_DOWN = 1,
};

extern const struct table dev_table, port_table, gid_table, counter_table, proc_table;
extern const struct table qp_table, cq_table, mr_table, pd_table, cm_id_table, ctx_table, srq_table;
extern const struct table debug_table, site_table, log_table;

/* Sources that nobody lists have a table without fields. */
const struct table *table_of_source(enum source source);
/* SOURCE_COUNT for a table that is not one source. */
enum source table_source(const struct table *table);
void table_gather(const struct table *table, struct model *model, row_list *rows);

#define FIELD(...) (&(const struct field){ __VA_ARGS__ })
#define FIELDS(...) ((const struct field *const[]){ __VA_ARGS__, NULL })

extern const struct field host_field, ifindex_field, ifname_field, link_field, port_field;

struct value number_value(uint64_t number);
/* Absent for NULL. */
struct value text_value(const char *text);
struct value real_value(double real);
/* The field's attribute, read from any attributes. */
struct value attr_value(const struct field *field, struct bytes attrs);
