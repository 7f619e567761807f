#include "server/lease.h"

static void run(void *context, size_t count, octray_task *task, void *argument) {
    work_lease *lease = context;
    pool_run(lease->pool, count, task, argument, lease->stop);
}

static bool stopped(void *context) {
    const work_lease *lease = context;
    return atomic_load_explicit(lease->stop, memory_order_relaxed);
}

static bool reserve(void *context, size_t bytes, octray_error *error) {
    work_lease *lease = context;
    return budget_reserve(lease->budget, &lease->account, bytes, error);
}

static void release(void *context, size_t bytes) {
    work_lease *lease = context;
    budget_release(lease->budget, &lease->account, bytes);
}

void lease_init(work_lease *lease, worker_pool *pool, memory_budget *budget) {
    *lease = (work_lease){
        {lease, run, stopped, reserve, release}, pool, .budget = budget, .stop = &lease->stopped};
}

work_lease *lease_of(const octray_host *host) {
    return host && host->run == run ? host->context : NULL;
}

void lease_finish(work_lease *lease) {
    budget_settle(lease->budget, &lease->account, 0);
}
