#include "server/runtime/budget.h"

enum {
    SMALL_ACCOUNT = 256 << 10
};

void budget_init(memory_budget *budget, size_t bytes) {
    *budget = (memory_budget){.shared_size = bytes / 3, .private_size = bytes - bytes / 3};
    pthread_mutex_init(&budget->lock, NULL);
}

void budget_finish(memory_budget *budget) {
    pthread_mutex_destroy(&budget->lock);
}

static size_t total_of(const memory_budget *budget) {
    return budget->shared_held + budget->parked + (budget->owner ? budget->owner->held : 0);
}

/* The last eighth of the shared pot is kept for small requests, which nothing can crowd out. */
static size_t kept_for_small(const memory_budget *budget) {
    return budget->shared_size / 8;
}

static bool has_room(const memory_budget *budget, size_t bytes, size_t kept) {
    return total_of(budget) + bytes + kept <= budget->shared_size + budget->private_size;
}

static bool fits_shared(const memory_budget *budget, const budget_account *account, size_t bytes) {
    bool is_small = account->held + bytes <= SMALL_ACCOUNT;
    size_t kept = is_small ? 0 : kept_for_small(budget), wanted = budget->shared_held + bytes;
    return (is_small && wanted <= kept_for_small(budget)) ||
           (wanted + kept <= budget->shared_size && has_room(budget, bytes, kept));
}

/* What is parked may be made up for from the shared pot. */
static bool fits_private(const memory_budget *budget, const budget_account *account, size_t bytes) {
    return budget->parked + (account->is_parked ? 0 : account->held) + bytes <=
               budget->private_size ||
           has_room(budget, bytes, kept_for_small(budget));
}

static size_t *pot_of(memory_budget *budget, const budget_account *account) {
    return account->is_parked ? &budget->parked : &budget->shared_held;
}

static bool take(memory_budget *budget, budget_account *account, size_t bytes) {
    bool owns = budget->owner == account;
    if (!owns && !account->is_parked && fits_shared(budget, account, bytes)) {
        budget->shared_held += bytes;
    } else if ((!owns && budget->owner) || !fits_private(budget, account, bytes)) {
        return false;
    } else if (!owns) {
        *pot_of(budget, account) -= account->held;
        account->is_parked = false;
        budget->owner = account;
    }
    account->held += bytes;
    return true;
}

bool budget_reserve(memory_budget *budget, budget_account *account, size_t bytes,
                    octray_error *error) {
    pthread_mutex_lock(&budget->lock);
    bool possible = bytes <= budget->private_size - account->held;
    bool taken = possible && take(budget, account, bytes);
    pthread_mutex_unlock(&budget->lock);
    if (!possible)
        return octray_fail_limit(error, "memory",
                                 "the request needs more than the %zu bytes of memory that one may "
                                 "take, two thirds of the budget",
                                 budget->private_size);
    if (!taken) {
        octray_error_set(error, OCTRAY_NO_MEMORY, "other requests hold the memory budget");
        error->limit = "memory";
    }
    return taken;
}

void budget_release(memory_budget *budget, budget_account *account, size_t bytes) {
    pthread_mutex_lock(&budget->lock);
    bytes = bytes < account->held ? bytes : account->held;
    account->held -= bytes;
    if (budget->owner != account)
        *pot_of(budget, account) -= bytes;
    else if (account->held == 0)
        budget->owner = NULL;
    pthread_mutex_unlock(&budget->lock);
}

void budget_step_aside(memory_budget *budget, budget_account *account) {
    pthread_mutex_lock(&budget->lock);
    if (budget->owner == account) {
        budget->owner = NULL;
        account->is_parked = !fits_shared(budget, &(budget_account){0}, account->held);
        *pot_of(budget, account) += account->held;
    }
    pthread_mutex_unlock(&budget->lock);
}

void budget_settle(memory_budget *budget, budget_account *account, size_t bytes) {
    if (account->held == 0)
        return;
    if (account->held > bytes)
        budget_release(budget, account, account->held - bytes);
    budget_step_aside(budget, account);
}

void budget_park(memory_budget *budget, budget_account *account, size_t bytes) {
    pthread_mutex_lock(&budget->lock);
    budget->parked += bytes - account->held;
    *account = (budget_account){bytes, .is_parked = true};
    pthread_mutex_unlock(&budget->lock);
}

size_t budget_held(memory_budget *budget) {
    pthread_mutex_lock(&budget->lock);
    size_t held = total_of(budget);
    pthread_mutex_unlock(&budget->lock);
    return held;
}
