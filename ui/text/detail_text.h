#pragma once

#include <rdmascope/detail.h>

#include "text/document.h"

/* The lines point to the detail's rows, so they must not outlive it. */
void document_add_detail(struct document *document, const struct detail *detail, bool hex_ids);
