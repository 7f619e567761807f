/* What all requests share. */
#ifndef SERVER_STATE_H
#define SERVER_STATE_H

#include "catalog/catalog.h"
#include "server/access/access.h"
#include "server/runtime/budget.h"
#include "server/runtime/builders.h"
#include "server/runtime/converter.h"
#include "server/runtime/heap.h"
#include "server/runtime/pool.h"
#include "server/runtime/progress.h"
#include "server/telemetry/log.h"
#include "server/telemetry/metrics.h"

struct server_state {
    const server_settings *settings;
    mesh_catalog *catalog;
    worker_pool *pool;
    memory_budget budget;
    heap_keeper heap;
    builder_set builders;
    progress_list bakes;
    converter_program converter;

    /* The rest belongs to the network thread. */
    access_policy access;
    request_log *log;
    server_metrics metrics;
    size_t connection_count;
    size_t queue_length; /* requests that are being worked on, off the network thread */
};

/* Borrows `settings`. Call `state_finish` afterwards, on failure too. */
bool state_init(server_state *server, const server_settings *settings, bool loopback,
                octray_error *error);

/* No request may be under way. */
void state_finish(server_state *server);

#endif
