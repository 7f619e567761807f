/* The workers. Each takes its next task from the job that has had the least of their time, so a
 * small job never waits for a large one, and a job that is alone has them all.
 *
 * Nothing bounds what one row costs, so tasks can hold every worker for long. A job that is shut
 * out then runs on its caller's thread, and the operating system shares the time. */
#ifndef SERVER_RUNTIME_POOL_H
#define SERVER_RUNTIME_POOL_H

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
