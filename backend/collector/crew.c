#include "collector/crew.h"

#include "collector/outbox.h"

struct exclusion {
	char *name;
	uint32_t device; /* its index, from when a device of that name is first seen */
};

static struct {
	pthread_mutex_t lock;
	VECTOR(struct worker *) workers;
	VECTOR(struct exclusion) exclusions;
	source_set watched;
	nanoseconds interval;
	bool stopped;
} crew = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct worker **find(enum reader reader, uint32_t device)
{
	vector_each(worker, &crew.workers) {
		if ((*worker)->reader == reader && (*worker)->device == device)
			return worker;
	}
	return NULL;
}

static bool hire(enum reader reader, uint32_t device, const char *name, uint32_t last_port)
{
	struct worker *worker = crew.stopped ? NULL : worker_start(reader, device, last_port);

	if (!worker)
		return false;
	worker_rename(worker, name);
	worker_watch(worker, crew.watched, crew.interval);
	vector_push(&crew.workers, worker);
	return true;
}

bool crew_start(void)
{
	bool started;

	pthread_mutex_lock(&crew.lock);
	started = hire(READER_SURVEY, NO_DEVICE, "", 0) && hire(READER_FILES, NO_DEVICE, "", 0) &&
		  hire(READER_PROCESSES, NO_DEVICE, "", 0);
	pthread_mutex_unlock(&crew.lock);
	return started;
}

void crew_stop(void)
{
	pthread_mutex_lock(&crew.lock);
	crew.stopped = true;
	vector_each(worker, &crew.workers)
		worker_stop(*worker);
	vector_free(&crew.workers);
	pthread_mutex_unlock(&crew.lock);
}

void crew_exclude(const char *name)
{
	bool known = false;

	pthread_mutex_lock(&crew.lock);
	vector_each(exclusion, &crew.exclusions)
		known |= strcmp(exclusion->name, name) == 0;
	if (!known)
		vector_push(&crew.exclusions, (struct exclusion){ string_copy(name), NO_DEVICE });
	pthread_mutex_unlock(&crew.lock);
}

static void dismiss_locked(uint32_t device)
{
	struct worker **worker = find(READER_DEVICE, device);

	if (!worker)
		return;
	worker_stop(*worker);
	*worker = vector_last(&crew.workers);
	crew.workers.count--;
}

bool crew_admit(uint32_t device, const char *name)
{
	bool admitted = true;

	pthread_mutex_lock(&crew.lock);
	vector_each(exclusion, &crew.exclusions) {
		if (strcmp(exclusion->name, name) == 0)
			exclusion->device = device;
		admitted &= exclusion->device != device;
	}
	if (!admitted)
		dismiss_locked(device);
	pthread_mutex_unlock(&crew.lock);
	return admitted;
}

void crew_assign(uint32_t device, const char *name, uint32_t last_port)
{
	struct worker **worker;

	pthread_mutex_lock(&crew.lock);
	worker = find(READER_DEVICE, device);
	if (worker)
		worker_rename(*worker, name);
	else
		hire(READER_DEVICE, device, name, last_port);
	pthread_mutex_unlock(&crew.lock);
}

void crew_dismiss(uint32_t device)
{
	pthread_mutex_lock(&crew.lock);
	dismiss_locked(device);
	pthread_mutex_unlock(&crew.lock);
}

void crew_watch(source_set watched, nanoseconds interval)
{
	pthread_mutex_lock(&crew.lock);
	crew.watched = watched;
	crew.interval = interval;
	vector_each(worker, &crew.workers)
		worker_watch(*worker, watched, interval);
	pthread_mutex_unlock(&crew.lock);
}

void crew_submit(enum reader reader, uint32_t device, struct job job)
{
	struct worker **worker;

	pthread_mutex_lock(&crew.lock);
	worker = find(reader, device);
	if (worker) {
		worker_submit(*worker, job);
	} else {
		outbox_reply(job.request, STATUS_OK, NULL);
		vector_free(&job.keys);
	}
	pthread_mutex_unlock(&crew.lock);
}

bool crew_watches_devices(void)
{
	bool watches = false;

	pthread_mutex_lock(&crew.lock);
	vector_each(worker, &crew.workers)
		watches |=
			(*worker)->reader == READER_DEVICE && crew.watched & SOURCE_BIT(SOURCE_DEV);
	pthread_mutex_unlock(&crew.lock);
	return watches;
}

void crew_report_stalls(void)
{
	pthread_mutex_lock(&crew.lock);
	vector_each(worker, &crew.workers)
		worker_report_stall(*worker);
	pthread_mutex_unlock(&crew.lock);
}
