/* How much freed memory the process keeps. Fresh pages cost a fault and a clearing each, which is a
 * fifth of a large request's time, so up to an eighth of the budget is kept while requests come.
 * jemalloc's purging in its place is slower, and keeps more than the cache's bound after builds.
 *
 * Safe on any thread. */
#ifndef SERVER_RUNTIME_HEAP_H
#define SERVER_RUNTIME_HEAP_H

#include <stdatomic.h>

#include "octray/host.h"

typedef struct heap_keeper {
    size_t share;                 /* what malloc may keep, and the spare's greatest size */
    size_t largest_reused;        /* by malloc itself; a larger block is mapped on its own */
    size_t holes;                 /* what builds may leave free among the blocks that last */
    _Atomic(void *) spare;        /* the last such block to be retired, or NULL */
    _Atomic uint64_t built_bytes; /* at the last look */
} heap_keeper;

/* Sets malloc's options, so call it before any thread starts. */
void heap_init(heap_keeper *heap, size_t memory_budget, size_t cache_size);

/* As `octray_free`, but a large block may be kept as the spare. */
void heap_retire(heap_keeper *heap, void *block, const octray_host *host);

/* The spare, reserved from `host`, if its size is within a factor of two of `size`. Or NULL. */
void *heap_take_spare(heap_keeper *heap, size_t size, const octray_host *host);

/* Gives all that is kept back to the system. Other threads' allocations wait meanwhile. */
void heap_trim(heap_keeper *heap);

/* A build leaves holes between blocks that last, and the next build can use them. This trims if
 * they are large beside the cache, or beside what was just built. `built_bytes` is the catalog's
 * running total. */
void heap_trim_after_builds(heap_keeper *heap, uint64_t built_bytes);

#endif
