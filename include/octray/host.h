/* The library starts no threads and sets no budget. A caller that has them lends them through a
 * host. Wherever a host is taken, NULL means: the calling thread, no budget, never stop. */
#ifndef OCTRAY_HOST_H
#define OCTRAY_HOST_H

#include <stddef.h>

#include "octray/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void octray_task(void *argument, size_t index);

/* Any callback may be NULL. All but `run` are called from tasks too, so from many threads. */
typedef struct octray_host {
    void *context;
    /* Calls `task` once for each index below `count`, on any threads, and returns when all have
     * ended. Once `stopped` is true it may skip the rest. Tasks never call `run`. */
    void (*run)(void *context, size_t count, octray_task *task, void *argument);
    /* Once true, stays true. Cheap enough to ask every few microseconds. */
    bool (*stopped)(void *context);
    /* Asked before memory is taken, and told when it is given back. A refusal fills `error`. */
    bool (*reserve)(void *context, size_t bytes, octray_error *error);
    void (*release)(void *context, size_t bytes);
} octray_host;

/* Runs the tasks. Fails with OCTRAY_STOPPED if the host stopped: some may not have run. A task
 * should take about a millisecond at most, since other work waits for its thread. */
bool octray_run(const octray_host *host, size_t count, octray_task *task, void *argument,
                octray_error *error);

/* Runs `task` over `[0, count)` in ranges of `grain`, which start at multiples of it. */
typedef void octray_range_task(void *argument, size_t first, size_t end);
bool octray_run_ranges(const octray_host *host, size_t count, size_t grain, octray_range_task *task,
                       void *argument, octray_error *error);

/* For long serial loops: fails with OCTRAY_STOPPED once the host has stopped. */
bool octray_keep_going(const octray_host *host, octray_error *error);

/* Uninitialised room for `count` items, aligned to 64 bytes, on huge pages if large. Checks the
 * product. Never NULL on success, even for no items. Free it with `octray_free`. */
void *octray_allocate(const octray_host *host, size_t count, size_t size, octray_error *error);
void *octray_allocate_zeroed(const octray_host *host, size_t count, size_t size,
                             octray_error *error);

/* As `realloc`: `block` may be NULL, and stays valid on failure. */
void *octray_reallocate(const octray_host *host, void *block, size_t count, size_t size,
                        octray_error *error);

/* Makes `*array` hold at least `needed` items, at least doubling `*capacity` when it grows.
 * `array` is the address of the array's pointer. */
bool octray_grow(const octray_host *host, void *array, size_t *capacity, size_t needed, size_t size,
                 octray_error *error);

/* `block` may be NULL. Pass the host that allocated it, or NULL for a block that outlives its
 * host: the host then settles the reservation itself. */
void octray_free(const octray_host *host, void *block);

/* The bytes asked for; 0 for NULL. */
size_t octray_block_size(const void *block);

#ifdef __cplusplus
}
#endif
#endif
