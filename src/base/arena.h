/* Blocks that are all freed together. One thread at a time. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "octray/host.h"

/* Set the host, and leave the rest zero. */
typedef struct memory_arena {
    const octray_host *host;
    void **blocks;
    size_t count, capacity;
} memory_arena;

/* Takes over a block from `octray_allocate`, on failure too, and returns it. NULL stays NULL. */
void *arena_keep(memory_arena *arena, void *block, octray_error *error);

/* As `octray_allocate`. */
void *arena_allocate(memory_arena *arena, size_t count, size_t size, octray_error *error);

void arena_finish(memory_arena *arena);

#endif
