#include "server/pool.h"

#include <sys/queue.h>

#include "server/thread.h"

/* Lives on the stack of the thread that waits for it. */
typedef struct pool_job {
    TAILQ_ENTRY(pool_job) link;
    octray_task *task;
    void *argument;
    const atomic_bool *stop;
    size_t count, started, ended;
    pthread_cond_t done;
} pool_job;

struct worker_pool {
    pthread_mutex_t lock;
    pthread_cond_t work;
    TAILQ_HEAD(, pool_job) jobs; /* those with tasks left to start, next in turn first */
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
    TAILQ_REMOVE(&pool->jobs, job, link);
    if (job->started < job->count)
        TAILQ_INSERT_TAIL(&pool->jobs, job, link);

    pthread_mutex_unlock(&pool->lock);
    if (!stopped)
        job->task(job->argument, index);
    pthread_mutex_lock(&pool->lock);
    if (++job->ended == job->count)
        pthread_cond_signal(&job->done);
}

static void *work(void *argument) {
    worker_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing)
        if (TAILQ_EMPTY(&pool->jobs))
            pthread_cond_wait(&pool->work, &pool->lock);
        else
            take_turn(pool, TAILQ_FIRST(&pool->jobs));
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
    TAILQ_INSERT_TAIL(&pool->jobs, &job, link);
    pthread_cond_broadcast(&pool->work);
    while (job.ended < job.count)
        pthread_cond_wait(&job.done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&job.done);
}
