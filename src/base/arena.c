#include "base/arena.h"

void *arena_keep(memory_arena *arena, void *block, octray_error *error) {
    if (block && octray_grow(arena->host, &arena->blocks, &arena->capacity, arena->count + 1,
                             sizeof *arena->blocks, error))
        return arena->blocks[arena->count++] = block;
    octray_free(arena->host, block);
    return NULL;
}

void *arena_allocate(memory_arena *arena, size_t count, size_t size, octray_error *error) {
    return arena_keep(arena, octray_allocate(arena->host, count, size, error), error);
}

void arena_finish(memory_arena *arena) {
    for (size_t i = 0; i < arena->count; i++)
        octray_free(arena->host, arena->blocks[i]);
    octray_free(arena->host, arena->blocks);
}
