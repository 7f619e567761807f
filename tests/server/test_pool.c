#include <pthread.h>
#include <sched.h>

#include "server/runtime/pool.h"
#include "support/check.h"

enum {
    THREADS = 4,
    TASKS = 10000,
};

typedef struct tally {
    worker_pool *pool;
    atomic_bool stop;
    atomic_size_t total;
    unsigned char runs[TASKS];
    pthread_barrier_t all_workers;
} tally;

static worker_pool *create_pool(size_t threads) {
    octray_error error;
    worker_pool *pool = pool_create(threads, &error);
    assert_ok(pool, error);
    return pool;
}

static void count_run(void *argument, size_t index) {
    tally *job = argument;
    job->runs[index]++;
}

static void *run_counted_job(void *argument) {
    tally *job = argument;
    pool_run(job->pool, TASKS, count_run, job, &job->stop);
    return NULL;
}

TEST(racing_jobs_run_each_task_once) {
    worker_pool *pool = create_pool(THREADS);
    tally jobs[3] = {{.pool = pool}, {.pool = pool}, {.pool = pool}};
    pthread_t callers[3];
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, run_counted_job, &jobs[i]), 0);
    for (size_t i = 0; i < 3; i++) {
        pthread_join(callers[i], NULL);
        for (size_t task = 0; task < TASKS; task++)
            assert_int_equal(jobs[i].runs[task], 1);
    }
    pool_destroy(pool);
}

/* Ends only if all the tasks run at once. Each also uses the stack that it is promised. */
static void meet_the_others(void *argument, size_t index) {
    tally *job = argument;
    volatile char stack[2000000];
    for (size_t i = 0; i < sizeof stack; i += 1024)
        stack[i] = 1;
    pthread_barrier_wait(&job->all_workers);
    job->total += stack[1024 * index];
}

TEST(one_job_gets_every_worker) {
    tally job = {.pool = create_pool(THREADS)};
    pthread_barrier_init(&job.all_workers, NULL, THREADS);
    pool_run(job.pool, THREADS, meet_the_others, &job, &job.stop);
    assert_int_equal(job.total, THREADS);
    pthread_barrier_destroy(&job.all_workers);
    pool_destroy(job.pool);
}

static void count_only(void *argument, size_t index) {
    (void)index;
    ((tally *)argument)->total++;
}

static void *run_endless_job(void *argument) {
    tally *job = argument;
    pool_run(job->pool, SIZE_MAX, count_only, job, &job->stop);
    return NULL;
}

TEST(a_small_job_passes_an_endless_one_which_can_be_stopped) {
    tally endless = {.pool = create_pool(1)}, small = {.pool = endless.pool};
    pthread_t caller;
    assert_int_equal(pthread_create(&caller, NULL, run_endless_job, &endless), 0);
    while (endless.total == 0)
        sched_yield();
    pool_run(small.pool, 5, count_only, &small, &small.stop);
    assert_int_equal(small.total, 5);
    endless.stop = true;
    pthread_join(caller, NULL);
    pool_destroy(endless.pool);
}

static void hold_the_worker(void *argument, size_t index) {
    (void)index;
    tally *job = argument;
    job->total++;
    while (!job->stop)
        sched_yield();
}

static void *run_stuck_job(void *argument) {
    tally *job = argument;
    pool_run(job->pool, THREADS, hold_the_worker, job, &job->stop);
    return NULL;
}

TEST(a_job_ends_while_every_worker_is_stuck_in_another) {
    tally stuck = {.pool = create_pool(THREADS)}, small = {.pool = stuck.pool};
    pthread_t caller;
    assert_int_equal(pthread_create(&caller, NULL, run_stuck_job, &stuck), 0);
    while (stuck.total < THREADS)
        sched_yield();
    pool_run(small.pool, 5, count_only, &small, &small.stop);
    assert_int_equal(small.total, 5);
    stuck.stop = true;
    pthread_join(caller, NULL);
    pool_destroy(stuck.pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racing_jobs_run_each_task_once),
        cmocka_unit_test(one_job_gets_every_worker),
        cmocka_unit_test(a_small_job_passes_an_endless_one_which_can_be_stopped),
        cmocka_unit_test(a_job_ends_while_every_worker_is_stuck_in_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
