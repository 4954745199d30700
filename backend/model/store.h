/* The life of a row: how it enters its store, changes and leaves. A device's row owns a scope. */
#pragma once

#include "model/model.h"

/* It takes no references: they stay the store's. */
row_list store_rows_by_key(const struct store *store);
/* Adds or updates the entry's row. Beyond the limits, it marks the store as overflowed instead. */
void scope_put_row(struct scope *scope, enum source source, const struct entry *entry);
/* Those limits, in words. */
extern const char overflow_problem[];
void scope_remove_row(struct scope *scope, enum source source, uint64_t key);
void scope_drop_rows_before_keyframe(struct scope *scope);
/* Drops every row without an event, and makes every device a former one. */
void host_drop_rows(struct host *host);
void device_free(struct scope *device);
/* Whether these later attributes of its id must be another object's. */
bool row_was_replaced(const struct row *row, struct bytes attrs);
