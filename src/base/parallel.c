#include <stdatomic.h>
#include <stdlib.h>

#include "base/parallel.h"

bool octray_keep_going(const octray_host *host, octray_error *error) {
    if (host_has_stopped(host))
        return octray_fail(error, OCTRAY_STOPPED, "the work was stopped before it ended");
    return true;
}

bool octray_run(const octray_host *host, size_t count, octray_task *task, void *argument,
                octray_error *error) {
    if (host && host->run && count > 0)
        host->run(host->context, count, task, argument);
    else
        for (size_t index = 0; index < count && octray_keep_going(host, error); index++)
            task(argument, index);
    return octray_keep_going(host, error);
}

typedef struct ranges {
    size_t count, grain;
    octray_range_task *task;
    void *argument;
} ranges;

static void run_range(void *argument, size_t index) {
    const ranges *all = argument;
    size_t first = index * all->grain;
    size_t left = all->count - first;
    all->task(all->argument, first, first + (left < all->grain ? left : all->grain));
}

bool octray_run_ranges(const octray_host *host, size_t count, size_t grain, octray_range_task *task,
                       void *argument, octray_error *error) {
    ranges all = {count, grain, task, argument};
    return octray_run(host, count / grain + (count % grain != 0), run_range, &all, error);
}

typedef struct fallible_run {
    fallible_task *task; /* or else the next */
    fallible_range_task *range_task;
    void *argument;
    octray_error *error;
    atomic_size_t first_failure;
    atomic_flag busy; /* guards changes to the two above */
} fallible_run;

static void try_range(void *argument, size_t first, size_t end) {
    fallible_run *run = argument;
    octray_error error;
    if (first > run->first_failure ||
        (run->task ? run->task(run->argument, first, &error)
                   : run->range_task(run->argument, first, end, &error)))
        return;
    while (atomic_flag_test_and_set(&run->busy)) {
    }
    if (first < run->first_failure) {
        run->first_failure = first;
        *run->error = error;
    }
    atomic_flag_clear(&run->busy);
}

bool parallel_try(const octray_host *host, size_t count, fallible_task *task, void *argument,
                  octray_error *error) {
    fallible_run run = {task, NULL, argument, error, count, ATOMIC_FLAG_INIT};
    return octray_run_ranges(host, count, 1, try_range, &run, error) && run.first_failure == count;
}

bool parallel_try_ranges(const octray_host *host, size_t count, size_t grain,
                         fallible_range_task *task, void *argument, octray_error *error) {
    fallible_run run = {NULL, task, argument, error, count, ATOMIC_FLAG_INIT};
    return octray_run_ranges(host, count, grain, try_range, &run, error) &&
           run.first_failure == count;
}

typedef struct stoppable_sort {
    item_order *compare;
    void *context;
    const octray_host *host;
    size_t steps;
    bool stopped;
} stoppable_sort;

static int compare_until_stopped(const void *first, const void *second, void *argument) {
    stoppable_sort *sort = argument;
    if (++sort->steps % 4096 == 0)
        sort->stopped = host_has_stopped(sort->host);
    return sort->stopped ? 0 : sort->compare(first, second, sort->context);
}

void sort_until_stopped(void *items, size_t count, size_t size, item_order *compare, void *context,
                        const octray_host *host) {
    qsort_r(items, count, size, compare_until_stopped,
            &(stoppable_sort){compare, context, .host = host});
}
