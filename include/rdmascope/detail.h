/* One object with everything around it. */
#pragma once

#include <rdmascope/table.h>

struct relation {
	const char *name; /* what the rows are to the object */
	const struct table *table;
	row_list rows;
	const char *command; /* lists them all; NULL where there can be only one */
};

struct detail {
	struct arena arena;
	struct row *row;
	VECTOR(struct relation) related;
	bool has_log;
	row_list log;
};

/* The sources that an object's detail draws on, besides what can be fetched by id. */
uint32_t detail_needs(const struct row *row);
void detail_make(struct detail *detail, struct row *row);
void detail_free(struct detail *detail);
/* Adds the objects that a log row names. More than one means that the line is ambiguous. */
void log_row_objects(const struct row *line, row_list *objects);
