/* One request's use of the workers and the memory budget, as the host that the library takes. */
#ifndef SERVER_LEASE_H
#define SERVER_LEASE_H

#include "server/budget.h"
#include "server/pool.h"

typedef struct work_lease {
    octray_host host;
    worker_pool *pool;
    memory_budget *budget;
    budget_account account;
    atomic_bool stopped;     /* any thread may set it */
    const atomic_bool *stop; /* that flag, unless another is to stop the work */
} work_lease;

/* The lease must not move afterwards. */
void lease_init(work_lease *lease, worker_pool *pool, memory_budget *budget);

/* The lease that `host` belongs to, or NULL if it is another kind of host. */
work_lease *lease_of(const octray_host *host);

/* Gives back what is still reserved. */
void lease_finish(work_lease *lease);

#endif
