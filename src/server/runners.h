/* A thread for each request that is under way. A route is straight-line code that sleeps while the
 * workers run its tasks, or while the disk or another request's build is awaited; with a thread of
 * its own it holds up nothing else. Threads start on demand and end when they have been idle. */
#ifndef SERVER_RUNNERS_H
#define SERVER_RUNNERS_H

#include <pthread.h>
#include <sys/queue.h>

#include "octray/error.h"

typedef struct runner_errand {
    void (*run)(void *argument);
    void *argument;
} runner_errand;

typedef struct runner_set {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    LIST_HEAD(, runner) idle; /* the last to have worked first, so that the others time out */
    size_t thread_count;
    runner_errand when_quiet;
    bool quiet, closing;
} runner_set;

/* `when_quiet`, unless it is empty, runs whenever the last errand has been over for some seconds.
 */
void runners_init(runner_set *set, runner_errand when_quiet);

/* Waits for the errands that are under way. */
void runners_finish(runner_set *set);

/* Starts the errand at once. Safe on any thread. */
bool runners_start(runner_set *set, runner_errand errand, octray_error *error);

#endif
