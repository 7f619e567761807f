#include "server/runtime/builders.h"

#include "server/runtime/request_host.h"
#include "server/state.h"

typedef struct build_order {
    builder_set *builders;
    catalog_job *run;
    void *argument;
} build_order;

static void carry_out(void *argument) {
    build_order order = *(build_order *)argument;
    octray_free(NULL, argument);
    server_state *server = order.builders->server;
    request_host resources;
    request_host_init(&resources, server->pool, &server->budget);
    resources.stop = &order.builders->stopped;
    order.run(order.argument, &resources.host);
    request_host_finish(&resources);
    heap_trim_after_builds(&server->heap, catalog_measure(server->catalog).built_bytes);
}

/* The build may need the private pot, and the caller only waits. */
static bool start(void *context, catalog_job *run, void *argument, const octray_host *caller,
                  octray_error *error) {
    builder_set *builders = context;
    request_host *waiting = request_host_of(caller);
    if (waiting)
        budget_step_aside(waiting->budget, &waiting->account);
    build_order *order = octray_allocate(NULL, 1, sizeof *order, error);
    if (!order)
        return false;
    *order = (build_order){builders, run, argument};
    if (request_threads_start(&builders->threads, (thread_job){carry_out, order}, error))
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
    request_threads_init(&builders->threads, (thread_job){NULL, NULL});
}

void builders_finish(builder_set *builders) {
    builders->stopped = true;
    request_threads_finish(&builders->threads);
}

catalog_loader builders_loader(builder_set *builders) {
    return (catalog_loader){builders, start, cover};
}
