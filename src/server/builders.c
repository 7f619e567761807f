#include "server/builders.h"

#include "server/lease.h"
#include "server/state.h"

typedef struct build_order {
    builder_set *builders;
    catalog_errand *run;
    void *argument;
} build_order;

static void carry_out(void *argument) {
    build_order order = *(build_order *)argument;
    octray_free(NULL, argument);
    server_state *server = order.builders->server;
    work_lease lease;
    lease_init(&lease, server->pool, &server->budget);
    lease.stop = &order.builders->stopped;
    order.run(order.argument, &lease.host);
    lease_finish(&lease);
    heap_trim_after_builds(&server->heap, catalog_measure(server->catalog).built_bytes);
}

/* The build may need the private pot, and the caller only waits. */
static bool start(void *context, catalog_errand *run, void *argument, const octray_host *caller,
                  octray_error *error) {
    builder_set *builders = context;
    work_lease *waiting = lease_of(caller);
    if (waiting)
        budget_step_aside(waiting->budget, &waiting->account);
    build_order *order = octray_allocate(NULL, 1, sizeof *order, error);
    if (!order)
        return false;
    *order = (build_order){builders, run, argument};
    if (runners_start(&builders->runners, (runner_errand){carry_out, order}, error))
        return true;
    octray_free(NULL, order);
    return false;
}

static void cover(void *context, size_t bytes) {
    builder_set *builders = context;
    budget_park(&builders->server->budget, &builders->overflow, bytes);
}

void builders_init(builder_set *builders, server_state *server) {
    *builders = (builder_set){.server = server};
    runners_init(&builders->runners, (runner_errand){NULL, NULL});
}

void builders_finish(builder_set *builders) {
    builders->stopped = true;
    runners_finish(&builders->runners);
}

catalog_sponsor builders_sponsor(builder_set *builders) {
    return (catalog_sponsor){builders, start, cover};
}
