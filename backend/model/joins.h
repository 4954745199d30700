/* Links between rows that the kernel leaves to the reader. */
#pragma once

#include "model/model.h"

/* Call as a row's attributes arrive, and before they go. */
void joins_add(struct row *row);
void joins_remove(struct row *row);

/* The cm_id that a QP is connected through, or NULL. */
struct row *qp_cm_id(const struct row *qp);
/* The process of the thread that created the object. */
bool row_pid(const struct row *row, uint64_t *pid);
