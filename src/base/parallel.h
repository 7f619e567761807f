/* Parallel loops, and stopping early, on top of `octray_host`. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include "octray/host.h"

/* For work that has no error to fill. `host` may be NULL. */
static inline bool host_has_stopped(const octray_host *host) {
    return host && host->stopped && host->stopped(host->context);
}

/* For serial loops whose steps take under a microsecond. */
static inline bool keep_going_at(size_t step, const octray_host *host, octray_error *error) {
    return step % 4096 != 0 || octray_keep_going(host, error);
}

/* As `octray_run`, for tasks that can fail. The error is that of the lowest index that fails, so it
 * does not depend on the threads. Tasks past a failure may be skipped. */
typedef bool fallible_task(void *argument, size_t index, octray_error *error);
bool parallel_try(const octray_host *host, size_t count, fallible_task *task, void *argument,
                  octray_error *error);

/* The same for `octray_run_ranges`. */
typedef bool fallible_range_task(void *argument, size_t first, size_t end, octray_error *error);
bool parallel_try_ranges(const octray_host *host, size_t count, size_t grain,
                         fallible_range_task *task, void *argument, octray_error *error);

/* As `qsort_r`, but it hurries once the host stops, and leaves the items in no order. */
typedef int item_order(const void *first, const void *second, void *context);
void sort_until_stopped(void *items, size_t count, size_t size, item_order *compare, void *context,
                        const octray_host *host);

#endif
