/* A thread for each request that is under way. A route is straight-line code that sleeps while the
 * workers run its tasks, or while the disk or another request's build is awaited; with a thread of
 * its own it holds up nothing else. Threads start on demand and end when they have been idle. */
#ifndef SERVER_RUNTIME_REQUEST_THREADS_H
#define SERVER_RUNTIME_REQUEST_THREADS_H

#include <pthread.h>
#include <sys/queue.h>

#include "octray/error.h"

typedef struct thread_job {
    void (*run)(void *argument);
    void *argument;
} thread_job;

typedef struct request_threads {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    LIST_HEAD(, request_thread)
    idle; /* the last to have worked first, so that the others time out */
    size_t thread_count;
    thread_job when_quiet;
    bool quiet, closing;
} request_threads;

/* `when_quiet`, unless it is empty, runs whenever the last job has been over for some seconds.
 */
void request_threads_init(request_threads *set, thread_job when_quiet);

/* Waits for the jobs that are under way. */
void request_threads_finish(request_threads *set);

/* Starts the job at once. Safe on any thread. */
bool request_threads_start(request_threads *set, thread_job job, octray_error *error);

#endif
