/* The daemon's side of the cache: a thread and a host for each build from the store, which no
 * request's end can stop, and the budget's account for what overflows the cache. */
#ifndef SERVER_RUNTIME_BUILDERS_H
#define SERVER_RUNTIME_BUILDERS_H

#include <stdatomic.h>

#include "catalog/catalog.h"
#include "server/runtime/budget.h"
#include "server/runtime/request_threads.h"

typedef struct server_state server_state;

typedef struct builder_set {
    server_state *server;
    request_threads threads;
    atomic_bool stopped;
    budget_account overflow;
} builder_set;

void builders_init(builder_set *builders, server_state *server);

/* Stops the builds that are under way, and waits for them. */
void builders_finish(builder_set *builders);

catalog_loader builders_loader(builder_set *builders);

#endif
