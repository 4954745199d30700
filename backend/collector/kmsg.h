/* Streams /dev/kmsg, oldest record first. For the main thread; reading it never blocks. */
#pragma once

#include <stdint.h>

/* Starts the stream if need be, and answers the request once all that is logged now is sent. */
void kmsg_request(uint32_t request);
/* -1 when there is nothing to wait for. */
int kmsg_fd(void);
void kmsg_read(void);
