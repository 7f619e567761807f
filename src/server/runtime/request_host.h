/* One request's use of the workers and the memory budget, as the host that the library takes. */
#ifndef SERVER_RUNTIME_REQUEST_HOST_H
#define SERVER_RUNTIME_REQUEST_HOST_H

#include "server/runtime/budget.h"
#include "server/runtime/pool.h"

typedef struct request_host {
    octray_host host;
    worker_pool *pool;
    memory_budget *budget;
    budget_account account;
    atomic_bool stopped;     /* any thread may set it */
    const atomic_bool *stop; /* that flag, unless another is to stop the work */
} request_host;

/* The request host must not move afterwards. */
void request_host_init(request_host *resources, worker_pool *pool, memory_budget *budget);

/* The request host that `host` belongs to, or NULL if it is another kind of host. */
request_host *request_host_of(const octray_host *host);

/* Gives back what is still reserved. */
void request_host_finish(request_host *resources);

#endif
