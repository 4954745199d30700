#include "collector/modules.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "collector/journal.h"

struct tally {
	const char *name;
	bool is_rdma;
	uint64_t sites;
	uint64_t enabled;
	uint64_t changed;
	uint64_t left;
};

struct census {
	struct arena arena;
	struct map tallies;
};

uint64_t module_identity(const char *module)
{
	char path[PATH_MAX];
	struct stat folder;

	if (!*module || strpbrk(module, "/."))
		return 0;
	snprintf(path, sizeof(path), "/sys/module/%s", module);
	return stat(path, &folder) == 0 ? folder.st_ino : 0;
}

static struct tally *tally_of(struct census *census, const char *module)
{
	struct tally *tally = map_get(&census->tallies, hash_string(module));

	if (!tally) {
		tally = arena_allocate(&census->arena, sizeof(*tally));
		tally->name = arena_string(&census->arena, module);
		map_put(&census->tallies, hash_string(module), tally);
	}
	return tally;
}

static void mark_rdma_modules(struct census *census)
{
	DIR *holders = opendir("/sys/module/ib_core/holders");

	if (!holders)
		return;
	tally_of(census, "ib_core")->is_rdma = true;
	for (const struct dirent *holder; (holder = readdir(holders));) {
		if (holder->d_name[0] != '.')
			tally_of(census, holder->d_name)->is_rdma = true;
	}
	closedir(holders);
}

static bool count_changes(struct census *census, const struct controls *controls)
{
	struct journal journal;
	const bool readable = journal_peek(&journal);
	uint32_t owner = KEPT;
	bool alive = false;

	vector_each(change, &journal.changes) {
		const struct control *control = controls_find(controls, change_key(change));

		if (!control || strcmp(control->value, change->after) != 0)
			continue;
		if (change->owner != owner) {
			owner = change->owner;
			alive = journal_owner_is_alive(&journal, owner);
		}
		tally_of(census, change->module)->changed++;
		tally_of(census, change->module)->left += !alive;
	}
	journal_close(&journal);
	return readable;
}

bool modules_sweep(struct worker *worker, struct ledger *ledger, struct error *error)
{
	struct census census = {};
	struct text attrs = {};
	struct controls controls;
	bool knows_changes;
	bool knows_sites;

	(void)worker;
	controls_read(&controls);
	*error = controls.problems[CONTROL_SITE];
	knows_sites = !*error->text;
	mark_rdma_modules(&census);
	vector_each(control, &controls.all) {
		struct tally *tally = tally_of(&census, control->module);

		tally->sites++;
		tally->enabled += control_is_on(control);
	}
	knows_changes = count_changes(&census, &controls);
	map_each(slot, &census.tallies) {
		const struct tally *tally = slot->value;

		text_truncate(&attrs, 0);
		attr_put_string(&attrs, ENTRY_NAME, tally->name);
		attr_put_number(&attrs, ENTRY_LOADED, true);
		attr_put_number(&attrs, ENTRY_IS_RDMA, tally->is_rdma);
		if (knows_sites) {
			attr_put_number(&attrs, ENTRY_SITES, tally->sites);
			attr_put_number(&attrs, ENTRY_SITES_ENABLED, tally->enabled);
		}
		if (knows_changes) {
			attr_put_number(&attrs, ENTRY_CHANGED, tally->changed);
			attr_put_number(&attrs, ENTRY_LEFT, tally->left);
		}
		ledger_observe(ledger, slot->key, bytes_of(&attrs), clock_monotonic());
	}
	ledger_forget_unseen(ledger);
	text_free(&attrs);
	map_free(&census.tallies);
	arena_free(&census.arena);
	controls_free(&controls);
	return knows_sites;
}
