#include "server/runners.h"

#include <time.h>

#include "octray/host.h"
#include "os/thread.h"

enum {
    IDLE_SECONDS = 5
};

typedef struct runner {
    LIST_ENTRY(runner) link;
    runner_set *set;
    runner_errand errand; /* empty while it is idle */
    pthread_cond_t called;
} runner;

/* Called with the lock held. False if the thread should end. */
static bool await_errand(runner *self) {
    runner_set *set = self->set;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += IDLE_SECONDS;
    self->errand = (runner_errand){0};
    LIST_INSERT_HEAD(&set->idle, self, link);
    while (!self->errand.run && !set->closing &&
           pthread_cond_timedwait(&self->called, &set->lock, &limit) == 0) {
    }
    if (!self->errand.run)
        LIST_REMOVE(self, link);
    return self->errand.run != NULL;
}

/* Called with the lock held. The last thread to go runs the set's own errand first. */
static bool take_last_errand(runner *self) {
    runner_set *set = self->set;
    if (set->thread_count > 1 || set->closing || set->quiet || !set->when_quiet.run)
        return false;
    set->quiet = true;
    self->errand = set->when_quiet;
    return true;
}

static void *run_errands(void *argument) {
    runner *self = argument;
    runner_set *set = self->set;
    pthread_mutex_lock(&set->lock);
    do {
        pthread_mutex_unlock(&set->lock);
        self->errand.run(self->errand.argument);
        pthread_mutex_lock(&set->lock);
    } while (await_errand(self) || take_last_errand(self));
    pthread_cond_destroy(&self->called);
    octray_free(NULL, self);
    if (--set->thread_count == 0)
        pthread_cond_signal(&set->emptied);
    pthread_mutex_unlock(&set->lock);
    return NULL;
}

static bool add_runner(runner_set *set, runner_errand errand, octray_error *error) {
    runner *added = octray_allocate(NULL, 1, sizeof *added, error);
    if (!added)
        return false;
    *added = (runner){.set = set, .errand = errand, .called = PTHREAD_COND_INITIALIZER};
    pthread_t thread;
    if (!thread_start(&thread, "request", run_errands, added, error)) {
        octray_free(NULL, added);
        return false;
    }
    pthread_detach(thread);
    set->thread_count++;
    return true;
}

void runners_init(runner_set *set, runner_errand when_quiet) {
    *set = (runner_set){.lock = PTHREAD_MUTEX_INITIALIZER,
                        .emptied = PTHREAD_COND_INITIALIZER,
                        .when_quiet = when_quiet};
}

void runners_finish(runner_set *set) {
    pthread_mutex_lock(&set->lock);
    set->closing = true;
    for (runner *idle = LIST_FIRST(&set->idle); idle; idle = LIST_NEXT(idle, link))
        pthread_cond_signal(&idle->called);
    while (set->thread_count > 0)
        pthread_cond_wait(&set->emptied, &set->lock);
    pthread_mutex_unlock(&set->lock);
    pthread_cond_destroy(&set->emptied);
    pthread_mutex_destroy(&set->lock);
}

bool runners_start(runner_set *set, runner_errand errand, octray_error *error) {
    pthread_mutex_lock(&set->lock);
    set->quiet = false;
    runner *idle = LIST_FIRST(&set->idle);
    if (idle) {
        LIST_REMOVE(idle, link);
        idle->errand = errand;
        pthread_cond_signal(&idle->called);
    }
    bool started = idle || add_runner(set, errand, error);
    pthread_mutex_unlock(&set->lock);
    return started;
}
