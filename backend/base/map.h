/* A hash map from 64-bit keys to pointers. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct map {
	struct map_slot *slots;
	size_t count;
	size_t capacity;
};

void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value);
/* Returns the value that was removed, or NULL. */
void *map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);
/* Also passes each value to free(). */
void map_free_values(struct map *map);

/* The first used slot after `slot`, or the first of all after NULL. */
struct map_slot *map_next(const struct map *map, struct map_slot *slot);
/* The map must not gain or lose keys inside the loop. */
#define map_each(slot, map) \
	for (struct map_slot * (slot) = map_next(map, NULL); slot; (slot) = map_next(map, slot))

uint64_t hash_bytes(const void *bytes, size_t length);
uint64_t hash_string(const char *string);
