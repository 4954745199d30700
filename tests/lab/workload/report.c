/* The JSON line that tells a test which objects are ours. */
#include "workload.h"

#include <stdio.h>
#include <unistd.h>

void report_begin(const struct device *dev)
{
	printf("{\"ifname\": \"%s\"", ibv_get_device_name(dev->context->device));
	report_number("pid", getpid());
}

void report_number(const char *key, long value)
{
	printf(", \"%s\": %ld", key, value);
}

void report_list(const char *key, const uint32_t *values, size_t count)
{
	printf(", \"%s\": [", key);
	for (size_t i = 0; i < count; i++)
		printf("%s%u", i ? ", " : "", values[i]);
	putchar(']');
}

void report_end(void)
{
	puts("}");
	check(fflush(stdout), "write the report");
}
