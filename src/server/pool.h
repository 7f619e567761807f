/* The workers. They take one task from each job in turn, so a small job never waits for a large
 * one, and a job that is alone has them all. */
#ifndef SERVER_POOL_H
#define SERVER_POOL_H

#include <stdatomic.h>

#include "octray/host.h"

typedef struct worker_pool worker_pool;

worker_pool *pool_create(size_t threads, octray_error *error);

/* `pool` may be NULL. No job may be running. */
void pool_destroy(worker_pool *pool);

/* Calls `task` for each index below `count`, and returns when all calls have ended. Skips the rest
 * once `*stop` is set. Any thread but a worker may call it. */
void pool_run(worker_pool *pool, size_t count, octray_task *task, void *argument,
              const atomic_bool *stop);

#endif
