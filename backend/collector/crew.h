/* The set of workers: three for the host, and one for each device. Safe from any thread. */
#pragma once

#include "collector/worker.h"

bool crew_start(void);
void crew_stop(void);
/* Leaves the device of this name alone, also after it is renamed. */
void crew_exclude(const char *name);
/* Returns false for a device that is to be left alone. */
bool crew_admit(uint32_t device, const char *name);
/* Gives an admitted device its worker, unless it has one. */
void crew_assign(uint32_t device, const char *name, uint32_t last_port);
void crew_dismiss(uint32_t device);
void crew_watch(source_set watched, nanoseconds interval);
/* Takes over the job's keys. A job for a device that has gone is answered at once. */
void crew_submit(enum reader reader, uint32_t device, struct job job);
void crew_report_stalls(void);
/* Whether there are devices and the list of them is being watched. */
bool crew_watches_devices(void);
