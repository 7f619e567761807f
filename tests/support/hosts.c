#include "support/hosts.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 16
};

typedef struct job {
    size_t count;
    octray_task *task;
    void *argument;
    atomic_size_t taken;
} job;

static void *work(void *argument) {
    job *shared = argument;
    for (size_t taken; (taken = atomic_fetch_add(&shared->taken, 1)) < shared->count;)
        shared->task(shared->argument, shared->count - 1 - taken);
    return NULL;
}

static void run(void *context, size_t count, octray_task *task, void *argument) {
    const test_host *host = context;
    job shared = {count, task, argument, 0};
    pthread_t helpers[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < host->threads && started + 1 < count && started < MAX_THREADS)
        if (pthread_create(&helpers[started++], NULL, work, &shared) != 0)
            abort();
    work(&shared);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

static bool stopped(void *context) {
    test_host *host = context;
    return host->stop_after > 0 && atomic_fetch_add(&host->polls, 1) >= host->stop_after;
}

static bool reserve(void *context, size_t bytes, octray_error *error) {
    test_host *host = context;
    if (atomic_fetch_add(&host->reservations, 1) + 1 == host->refused)
        return octray_fail(error, OCTRAY_NO_MEMORY, "the test refused %zu bytes", bytes);
    size_t held = atomic_fetch_add(&host->held, bytes) + bytes, peak = host->peak;
    while (held > peak && !atomic_compare_exchange_weak(&host->peak, &peak, held)) {
    }
    return true;
}

static void release(void *context, size_t bytes) {
    atomic_fetch_sub(&((test_host *)context)->held, bytes);
}

void test_host_init(test_host *host, size_t threads) {
    *host = (test_host){.host = {host, run, stopped, reserve, release}, .threads = threads};
}
