#include "server/runtime/pool.h"

#include <sys/queue.h>

#include "base/clock.h"
#include "os/thread.h"

/* In seconds. Workers that have all been in their tasks for this long are stuck. */
static const double longest_turn = 0.002;
/* A caller looks for that less and less often, so that a long queue costs little. */
static const double longest_wait = 0.016;

/* Lives on the stack of the thread that waits for it. */
typedef struct pool_job {
    TAILQ_ENTRY(pool_job) link;
    octray_task *task;
    void *argument;
    const atomic_bool *stop;
    size_t count, started, ended;
    double served; /* the seconds that its tasks have taken, counted from the pool's `served` */
    pthread_cond_t done;
} pool_job;

struct worker_pool {
    pthread_mutex_t lock;
    pthread_cond_t work;
    TAILQ_HEAD(, pool_job) jobs; /* those with tasks left to start */
    double served;               /* of the job that a worker chose last */
    double turned;               /* when that was, by `clock_seconds` */
    size_t idle_count;
    bool closing;
    size_t thread_count;
    pthread_t threads[];
};

/* Called with the lock held, which it lets go of while the task runs. */
static void take_turn(worker_pool *pool, pool_job *job) {
    size_t index = job->started++;
    bool stopped = atomic_load_explicit(job->stop, memory_order_relaxed);
    if (stopped)
        job->count = job->started;
    if (job->started == job->count)
        TAILQ_REMOVE(&pool->jobs, job, link);

    pthread_mutex_unlock(&pool->lock);
    double began = clock_seconds();
    if (!stopped)
        job->task(job->argument, index);
    double seconds = clock_seconds() - began;
    pthread_mutex_lock(&pool->lock);
    job->served += seconds;
    if (++job->ended == job->count)
        pthread_cond_signal(&job->done);
}

/* A task counts as a whole turn until it ends, so that workers do not all pile onto one job. */
static double service_of(const pool_job *job) {
    return job->served + (double)(job->started - job->ended) * longest_turn;
}

static pool_job *least_served(const worker_pool *pool) {
    pool_job *least = TAILQ_FIRST(&pool->jobs);
    for (pool_job *job = least; job; job = TAILQ_NEXT(job, link))
        if (service_of(job) < service_of(least))
            least = job;
    return least;
}

static void *work(void *argument) {
    worker_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        pool_job *job = least_served(pool);
        if (job) {
            pool->served = job->served;
            pool->turned = clock_seconds();
            pool->idle_count--;
            take_turn(pool, job);
            pool->idle_count++;
        } else {
            pthread_cond_wait(&pool->work, &pool->lock);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

worker_pool *pool_create(size_t threads, octray_error *error) {
    worker_pool *pool =
        octray_allocate_zeroed(NULL, 1, sizeof *pool + threads * sizeof(pthread_t), error);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work, NULL);
    TAILQ_INIT(&pool->jobs);
    pool->idle_count = threads;
    for (; pool->thread_count < threads; pool->thread_count++)
        if (!thread_start(&pool->threads[pool->thread_count], "worker", work, pool, error)) {
            pool_destroy(pool);
            return NULL;
        }
    return pool;
}

void pool_destroy(worker_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->work);
    pthread_mutex_destroy(&pool->lock);
    octray_free(NULL, pool);
}

static bool is_shut_out(const worker_pool *pool, const pool_job *job) {
    return job->started == job->ended && pool->idle_count == 0 &&
           clock_seconds() - pool->turned > longest_turn;
}

/* Called with the lock held. */
static void see_through(worker_pool *pool, pool_job *job) {
    for (double wait = longest_turn / 2; job->ended < job->count;) {
        if (is_shut_out(pool, job)) {
            take_turn(pool, job);
        } else if (job->started == job->count) {
            pthread_cond_wait(&job->done, &pool->lock);
        } else {
            clock_wait(&job->done, &pool->lock, wait);
            wait = wait < longest_wait ? 2 * wait : wait;
        }
    }
}

void pool_run(worker_pool *pool, size_t count, octray_task *task, void *argument,
              const atomic_bool *stop) {
    /* A lone task gains nothing from another thread, and would pay for two wake-ups. */
    if (count <= 1) {
        if (count == 1 && !atomic_load(stop))
            task(argument, 0);
        return;
    }
    pool_job job = {.task = task, .argument = argument, .stop = stop, .count = count};
    pthread_cond_init(&job.done, NULL);
    pthread_mutex_lock(&pool->lock);
    job.served = pool->served;
    TAILQ_INSERT_TAIL(&pool->jobs, &job, link);
    pthread_cond_broadcast(&pool->work);
    see_through(pool, &job);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&job.done);
}
