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
    atomic_bool stopped; /* any thread may set it */
} work_lease;

/* The lease must not move afterwards. */
void lease_init(work_lease *lease, worker_pool *pool, memory_budget *budget);

/* Gives back what is still reserved. */
void lease_finish(work_lease *lease);

#endif
