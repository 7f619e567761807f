#include "server/budget.h"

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

/* The last eighth is kept for small requests, which large ones therefore cannot crowd out. */
static size_t shared_bound(const memory_budget *budget, size_t account_size) {
    return budget->shared_size - (account_size > SMALL_ACCOUNT ? budget->shared_size / 8 : 0);
}

static bool take(memory_budget *budget, budget_account *account, size_t bytes) {
    if (budget->owner != account) {
        if (budget->shared_held + bytes <= shared_bound(budget, account->held + bytes)) {
            budget->shared_held += bytes;
        } else if (!budget->owner) {
            budget->owner = account;
            budget->shared_held -= account->held;
        } else {
            return false;
        }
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
        budget->shared_held -= bytes;
    else if (account->held == 0)
        budget->owner = NULL;
    pthread_mutex_unlock(&budget->lock);
}

void budget_settle(memory_budget *budget, budget_account *account, size_t bytes) {
    if (account->held == 0)
        return;
    if (account->held > bytes)
        budget_release(budget, account, account->held - bytes);
    pthread_mutex_lock(&budget->lock);
    if (budget->owner == account &&
        budget->shared_held + account->held <= shared_bound(budget, account->held)) {
        budget->owner = NULL;
        budget->shared_held += account->held;
    }
    pthread_mutex_unlock(&budget->lock);
}

size_t budget_held(memory_budget *budget) {
    pthread_mutex_lock(&budget->lock);
    size_t held = budget->shared_held + (budget->owner ? budget->owner->held : 0);
    pthread_mutex_unlock(&budget->lock);
    return held;
}
