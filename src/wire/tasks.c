#include "wire/tasks.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct attempt {
    wire_task *task;
    void *argument;
    atomic_size_t failed_at; /* SIZE_MAX until a range fails */
    pthread_mutex_t lock;
    octray_error error;
} attempt;

static void try_range(void *argument, size_t first, size_t end) {
    attempt *all = argument;
    octray_error error;
    if (first > all->failed_at || all->task(all->argument, first, end, &error))
        return;
    pthread_mutex_lock(&all->lock);
    if (first < all->failed_at) {
        all->failed_at = first;
        all->error = error;
    }
    pthread_mutex_unlock(&all->lock);
}

bool wire_run_ranges(const octray_host *host, size_t count, size_t grain, wire_task *task,
                     void *argument, octray_error *error) {
    if (count <= grain)
        return (count == 0 || task(argument, 0, count, error)) && octray_keep_going(host, error);
    attempt all = {task, argument, SIZE_MAX, PTHREAD_MUTEX_INITIALIZER, {0}};
    if (!octray_run_ranges(host, count, grain, try_range, &all, error))
        return false;
    if (all.failed_at != SIZE_MAX)
        *error = all.error;
    return all.failed_at == SIZE_MAX;
}
