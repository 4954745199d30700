/* Links between rows that the kernel leaves to the reader. */
#pragma once

#include "model/model.h"

/* Call as a row's attributes arrive, and before they go. */
void joins_add(struct row *row);
void joins_remove(struct row *row);
/* Call before an object is marked as gone: a QP then remembers its cm_id, whichever goes first. */
void joins_keep(struct row *row);
/* Call for a new row of those sources, so that a destroyed object still leads to its process. */
void joins_link_process(struct host *host, enum source source, struct row *row);

/* The cm_id that a QP is connected through, or NULL. */
struct row *qp_cm_id(const struct row *qp);
/* That, or else the one that it was last connected through. */
struct row *qp_last_cm_id(const struct row *qp);
/* The process of the thread that created the object. */
bool row_pid(const struct row *row, uint64_t *pid);
/* The row that names the object's real owner: itself, or for a QP of rdma_cm's, its cm_id. */
const struct row *object_creator(const struct row *object);
