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
