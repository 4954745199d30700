#include "model/tables.h"

const struct table debug_table = {
	.name = "debug",
	.title = "Debug",
	.help = "Modules and their debug switches",
	.needs = SOURCE_BIT(SOURCE_MODULE),
	.id = "module",
	.order = "host,module",
	.columns = "module,loaded,sites,enabled,changed",
	.usual_filter = "rdma=yes",
	.fields =
		FIELDS(&host_field,
		       FIELD("module", "The module's name", .type = FIELD_NAME, .attr = ENTRY_NAME),
		       FIELD("loaded", "Whether it is loaded or built in", .type = FIELD_BOOL,
			     .attr = ENTRY_LOADED),
		       FIELD("rdma", "Whether it is part of the RDMA stack", .type = FIELD_BOOL,
			     .attr = ENTRY_IS_RDMA),
		       FIELD("sites", "Its dynamic debug call sites", .attr = ENTRY_SITES),
		       FIELD("enabled", "How many of them print", .attr = ENTRY_SITES_ENABLED),
		       FIELD("changed", "Switches that rdmascope has changed and can undo",
			     .attr = ENTRY_CHANGED),
		       FIELD("left", "Of those, the ones that only 'debug restore' will undo",
			     .attr = ENTRY_LEFT)),
};
