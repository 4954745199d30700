/* Chooses the subcommand. */
#include "workload.h"

#include <string.h>
#include <sys/prctl.h>

static const struct {
	const char *name;
	void (*run)(const struct options *opts);
} subcommands[] = {
	{ "hold", run_hold },
	{ "churn", run_churn },
	{ "traffic", run_traffic },
	{ "fault", run_fault },
};

int main(int argc, char **argv)
{
	struct options opts;
	const char *name = options_parse(&opts, argc, argv);

	if (opts.name)
		prctl(PR_SET_NAME, opts.name);

	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		if (strcmp(name, subcommands[i].name) == 0) {
			subcommands[i].run(&opts);
			idle();
		}
	}
	usage_error("unknown subcommand '%s'", name);
}
