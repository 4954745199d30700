/* The command line. Parsing and help derive from one table. */
#include "workload.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MANY (1U << 30)
#define AT(member) offsetof(struct options, member)

static const struct setting {
	const char *name;
	const char *argument;
	size_t offset;
	unsigned int max; /* zero for a string */
	const char *help;
} settings[] = {
	{ "device", "DEV", AT(device), 0, "the device (rxe0)" },
	{ "name", "COMM", AT(name), 0, "the process name" },
	{ "for", "SECONDS", AT(seconds), MANY, "exit this long after the report (never)" },
	{ "qps", "N", AT(qps), MANY, "hold, churn, traffic: RC QPs, connected in pairs (2)" },
	{ "mrs", "N", AT(mrs), MANY, "hold, churn: MRs (1)" },
	{ "size", "BYTES", AT(size), MANY, "the length of each MR, and of each write (4096)" },
	{ "cqs", "N", AT(cqs), MANY, "hold: CQs; all QPs use the first (1)" },
	{ "pds", "N", AT(pds), MANY, "hold: PDs; all objects use the first (1)" },
	{ "srqs", "N", AT(srqs), MANY, "hold: SRQs (0, or 1 with --srq-qps)" },
	{ "srq-qps", "N", AT(srq_qps), MANY, "hold: more connected QPs, on the first SRQ" },
	{ "reset-qps", "N", AT(reset_qps), MANY, "hold: QPs left in RESET, which have no port" },
	{ "ud-qps", "N", AT(ud_qps), MANY, "hold: UD QPs in RTS" },
	{ "listen", "PORT", AT(listen), UINT16_MAX,
	  "hold: listen on the device's address; fault hung: connect to it" },
	{ "listen-any", "PORT", AT(listen_any), UINT16_MAX, "hold: listen on 0.0.0.0" },
	{ "thread", "stay|exit", AT(thread), 0, "hold: create from a thread that stays or exits" },
	{ "keep", "PERCENT", AT(keep), 100, "churn: the share that is never replaced (50)" },
	{ "leak", "N", AT(leak), MANY, "hold: register so many more MRs each second" },
	{ "rate", "N", AT(rate), MANY, "churn, traffic: rounds a second, 0 for no limit (50)" },
};

void usage_error(const char *format, ...)
{
	va_list args;

	fputs("workload: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputs("; see workload --help\n", stderr);
	exit(2);
}

static _Noreturn void help(void)
{
	puts("usage: workload hold|churn|traffic [OPTION...]\n"
	     "       workload fault rkey|retry|rnr|mask|gap|hung [OPTION...]\n"
	     "Prints one JSON line when its objects exist, then runs until killed.\n");
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		printf("  --%-10s %-9s  %s\n", settings[i].name, settings[i].argument,
		       settings[i].help);
	exit(0);
}

static void store(struct options *opts, const struct setting *setting, const char *text)
{
	void *member = (char *)opts + setting->offset;
	unsigned long value;
	char *end;

	if (!setting->max) {
		*(const char **)member = text;
		return;
	}
	value = strtoul(text, &end, 10);
	if (end == text || *end || value > setting->max)
		usage_error("--%s takes a number from 0 to %u", setting->name, setting->max);
	*(unsigned int *)member = (unsigned int)value;
}

const char *options_parse(struct options *opts, int argc, char **argv)
{
	struct option known[ARRAY_SIZE(settings) + 2] = { 0 };
	const char *subcommand;
	int found;
	int index;

	*opts = (struct options){
		.device = "rxe0",
		.qps = 2,
		.mrs = 1,
		.cqs = 1,
		.pds = 1,
		.size = 4096,
		.keep = 50,
		.rate = 50,
	};
	/* With equal values, getopt would take an ambiguous abbreviation for the first match. */
	for (int i = 0; i < (int)ARRAY_SIZE(settings); i++)
		known[i] = (struct option){ settings[i].name, required_argument, NULL, i };
	known[ARRAY_SIZE(settings)] = (struct option){ "help", no_argument, NULL, 'h' };

	while ((found = getopt_long(argc, argv, "h", known, &index)) != -1) {
		if (found == 'h')
			help();
		if (found == '?')
			exit(2);
		store(opts, &settings[index], optarg);
	}

	if (optind == argc)
		usage_error("no subcommand");
	subcommand = argv[optind++];
	if (strcmp(subcommand, "fault") == 0 && optind < argc)
		opts->fault = argv[optind++];
	if (optind < argc)
		usage_error("unexpected '%s'", argv[optind]);
	if (!opts->cqs || !opts->pds || !opts->size)
		usage_error("--cqs, --pds and --size must be at least 1");
	return subcommand;
}
