/* Parallel work that can fail, with an outcome that does not depend on the threads. */
#ifndef WIRE_TASKS_H
#define WIRE_TASKS_H

#include "octray/host.h"

typedef bool wire_task(void *argument, size_t first, size_t end, octray_error *error);

/* As `octray_run_ranges`, but fails as the first range that fails does, and skips later ones. A
 * single range runs on the calling thread. */
bool wire_run_ranges(const octray_host *host, size_t count, size_t grain, wire_task *task,
                     void *argument, octray_error *error);

#endif
