#include "signals.h"

#include <signal.h>

#include <rdmascope/memory.h>

static volatile sig_atomic_t caught;

static void note(int number)
{
	if (!caught || caught == SIGINT)
		caught = number;
}

void signals_catch(void)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	/* Without SA_RESTART, so that a blocked read or write returns. */
	const struct sigaction action = { .sa_handler = note };

	array_each(number, endings) {
		struct sigaction inherited;

		/* Under nohup a hang-up is meant to be survived. */
		sigaction(*number, NULL, &inherited);
		if (*number != SIGHUP || inherited.sa_handler != SIG_IGN)
			sigaction(*number, &action, NULL);
	}
	/* A capture that hits the file size limit is a write error like any other. */
	signal(SIGXFSZ, SIG_IGN);
}

int signal_caught(void)
{
	return caught;
}

bool signal_forgive_interrupt(void)
{
	const bool interrupted = caught == SIGINT;

	if (interrupted)
		caught = 0;
	return interrupted;
}

void signal_die_of(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}
