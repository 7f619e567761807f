/* The memory that requests may hold. A request learns what it needs only as it goes, so large ones
 * that shared one pot could each take a part, be refused the rest, and all fail, for ever. There
 * are therefore two pots: a third that all share, and two thirds for one request at a time, the
 * first that finds the shared pot empty. That one always finishes, and none ever waits.
 *
 * Memory that is merely held is parked: it is missing from the private pot, but does not own it.
 * So are replies on their way out, and meshes in use that the cache has no room for.
 *
 * Safe on any thread. */
#ifndef SERVER_RUNTIME_BUDGET_H
#define SERVER_RUNTIME_BUDGET_H

#include <pthread.h>
#include <stddef.h>

#include "octray/error.h"

/* One request's share. Starts as zeros. */
typedef struct budget_account {
    size_t held;
    bool is_parked;
} budget_account;

typedef struct memory_budget {
    pthread_mutex_t lock;
    size_t shared_size, shared_held;
    size_t private_size, parked;
    const budget_account *owner; /* of the private pot, or NULL */
} memory_budget;

void budget_init(memory_budget *budget, size_t bytes);
void budget_finish(memory_budget *budget);

/* Fails with OCTRAY_TOO_LARGE if the account could never hold that much more, and with
 * OCTRAY_NO_MEMORY if it cannot now. */
bool budget_reserve(memory_budget *budget, budget_account *account, size_t bytes,
                    octray_error *error);

/* Releases `bytes`, or all that the account holds if that is less. */
void budget_release(memory_budget *budget, budget_account *account, size_t bytes);

/* Leaves the private pot to others, until the account next reserves. */
void budget_step_aside(memory_budget *budget, budget_account *account);

/* For an account that no other thread uses: keeps `bytes` at most, and steps aside. */
void budget_settle(memory_budget *budget, budget_account *account, size_t bytes);

/* Makes the account hold just `bytes`, parked. They are in use already, so it cannot fail. */
void budget_park(memory_budget *budget, budget_account *account, size_t bytes);

size_t budget_held(memory_budget *budget);

#endif
