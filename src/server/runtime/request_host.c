#include "server/runtime/request_host.h"

static void run(void *context, size_t count, octray_task *task, void *argument) {
    request_host *resources = context;
    pool_run(resources->pool, count, task, argument, resources->stop);
}

static bool stopped(void *context) {
    const request_host *resources = context;
    return atomic_load_explicit(resources->stop, memory_order_relaxed);
}

static bool reserve(void *context, size_t bytes, octray_error *error) {
    request_host *resources = context;
    return budget_reserve(resources->budget, &resources->account, bytes, error);
}

static void release(void *context, size_t bytes) {
    request_host *resources = context;
    budget_release(resources->budget, &resources->account, bytes);
}

void request_host_init(request_host *resources, worker_pool *pool, memory_budget *budget) {
    *resources = (request_host){{resources, run, stopped, reserve, release},
                                pool,
                                .budget = budget,
                                .stop = &resources->stopped};
}

request_host *request_host_of(const octray_host *host) {
    return host && host->run == run ? host->context : NULL;
}

void request_host_finish(request_host *resources) {
    budget_settle(resources->budget, &resources->account, 0);
}
