#include "server/runtime/request_threads.h"

#include <time.h>

#include "octray/host.h"
#include "os/thread.h"

enum {
    IDLE_SECONDS = 5
};

typedef struct request_thread {
    LIST_ENTRY(request_thread) link;
    request_threads *set;
    thread_job job; /* empty while it is idle */
    pthread_cond_t called;
} request_thread;

/* Called with the lock held. False if the thread should end. */
static bool await_job(request_thread *self) {
    request_threads *set = self->set;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += IDLE_SECONDS;
    self->job = (thread_job){0};
    LIST_INSERT_HEAD(&set->idle, self, link);
    while (!self->job.run && !set->closing &&
           pthread_cond_timedwait(&self->called, &set->lock, &limit) == 0) {
    }
    if (!self->job.run)
        LIST_REMOVE(self, link);
    return self->job.run != NULL;
}

/* Called with the lock held. The last thread to go runs the set's own job first. */
static bool take_last_job(request_thread *self) {
    request_threads *set = self->set;
    if (set->thread_count > 1 || set->closing || set->quiet || !set->when_quiet.run)
        return false;
    set->quiet = true;
    self->job = set->when_quiet;
    return true;
}

static void *run_jobs(void *argument) {
    request_thread *self = argument;
    request_threads *set = self->set;
    pthread_mutex_lock(&set->lock);
    do {
        pthread_mutex_unlock(&set->lock);
        self->job.run(self->job.argument);
        pthread_mutex_lock(&set->lock);
    } while (await_job(self) || take_last_job(self));
    pthread_cond_destroy(&self->called);
    octray_free(NULL, self);
    if (--set->thread_count == 0)
        pthread_cond_signal(&set->emptied);
    pthread_mutex_unlock(&set->lock);
    return NULL;
}

static bool add_thread(request_threads *set, thread_job job, octray_error *error) {
    request_thread *added = octray_allocate(NULL, 1, sizeof *added, error);
    if (!added)
        return false;
    *added = (request_thread){.set = set, .job = job, .called = PTHREAD_COND_INITIALIZER};
    pthread_t thread;
    if (!thread_start(&thread, "request", run_jobs, added, error)) {
        octray_free(NULL, added);
        return false;
    }
    pthread_detach(thread);
    set->thread_count++;
    return true;
}

void request_threads_init(request_threads *set, thread_job when_quiet) {
    *set = (request_threads){.lock = PTHREAD_MUTEX_INITIALIZER,
                             .emptied = PTHREAD_COND_INITIALIZER,
                             .when_quiet = when_quiet};
}

void request_threads_finish(request_threads *set) {
    pthread_mutex_lock(&set->lock);
    set->closing = true;
    for (request_thread *idle = LIST_FIRST(&set->idle); idle; idle = LIST_NEXT(idle, link))
        pthread_cond_signal(&idle->called);
    while (set->thread_count > 0)
        pthread_cond_wait(&set->emptied, &set->lock);
    pthread_mutex_unlock(&set->lock);
    pthread_cond_destroy(&set->emptied);
    pthread_mutex_destroy(&set->lock);
}

bool request_threads_start(request_threads *set, thread_job job, octray_error *error) {
    pthread_mutex_lock(&set->lock);
    set->quiet = false;
    request_thread *idle = LIST_FIRST(&set->idle);
    if (idle) {
        LIST_REMOVE(idle, link);
        idle->job = job;
        pthread_cond_signal(&idle->called);
    }
    bool started = idle || add_thread(set, job, error);
    pthread_mutex_unlock(&set->lock);
    return started;
}
