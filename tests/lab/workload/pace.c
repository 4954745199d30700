/* Time: steady rates and the end of a run. */
#include "workload.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000

int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

struct pace pace_start(unsigned int per_second)
{
	return (struct pace){ per_second ? NS_PER_SECOND / per_second : 0, now_ns() };
}

void pace_wait(struct pace *pace)
{
	int64_t now = now_ns();

	pace->next += pace->period;
	if (pace->next > now)
		usleep((useconds_t)((pace->next - now) / 1000));
	else
		pace->next = now; /* no burst to make up for a stall */
}

static void exit_now(int number)
{
	(void)number;
	_exit(0);
}

/* Zero means never. */
void exit_after(unsigned int seconds)
{
	signal(SIGALRM, exit_now);
	alarm(seconds);
}

void idle(void)
{
	for (;;)
		pause();
}
