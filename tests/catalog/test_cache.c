#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "catalog/entries.h"
#include "catalog/fixture.h"
#include "support/check.h"
#include "support/hosts.h"
#include "support/shapes.h"

enum {
    ROOMY = 1 << 30,
    TRIANGLES = 200,
    STRIPS = 6,
    THREADS = 6,
};

static strip_file strips[STRIPS];

/* Stores the strips, and reopens the catalog with room for `slots` of them. Returns one's charge.
 */
static size_t start(test_catalog *test, double slots) {
    test_catalog_init(test, ROOMY, 0);
    octray_error error;
    for (int i = 0; i < STRIPS; i++)
        assert_ok(
            strip_add(test->catalog, strip_init(&strips[i], i, TRIANGLES), NULL, NULL, &error),
            error);
    size_t charge = catalog_measure(test->catalog).cache_bytes / STRIPS;
    catalog_destroy(test->catalog);
    test->catalog = test_catalog_open(test, (size_t)(slots * (double)charge), 0);
    return charge;
}

static bool is_cached(const test_catalog *test, int strip) {
    catalog_entry *entry = cache_find(&test->catalog->cache, CATALOG_MESH, &strips[strip].id);
    catalog_release(test->catalog, entry);
    return entry != NULL;
}

static void use(const test_catalog *test, int strip) {
    assert_serves(test->catalog, &strips[strip].id, strip);
}

TEST(the_least_recently_used_goes_first) {
    test_catalog test;
    size_t charge = start(&test, 3.5);
    const int order[] = {0, 1, 2, 0, 3};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        use(&test, order[i]);
    catalog_statistics now = catalog_measure(test.catalog);
    assert_true(now.builds == 4 && now.hits == 1 && now.evictions == 1);
    assert_true(now.cache_entries == 3 && now.cache_bytes == 3 * charge);
    assert_int_equal(now.built_bytes, 4 * charge);
    assert_true(is_cached(&test, 0) && !is_cached(&test, 1) && is_cached(&test, 2));
    use(&test, 1);
    test_catalog_finish(&test);
}

TEST(a_mesh_too_large_for_the_cache_pushes_nothing_out) {
    test_catalog test;
    start(&test, 2.5);
    use(&test, 0), use(&test, 1);
    static strip_file large;
    octray_error error;
    assert_ok(strip_add(test.catalog, strip_init(&large, 9, 10 * TRIANGLES), NULL, NULL, &error),
              error);
    assert_serves(test.catalog, &large.id, 9);
    assert_null(catalog_acquire_cached(test.catalog, CATALOG_MESH, large.id.text));
    assert_true(is_cached(&test, 0) && is_cached(&test, 1));
    test_catalog_finish(&test);
}

TEST(a_held_mesh_outlives_eviction_and_deletion) {
    test_catalog test;
    start(&test, 1.5);
    octray_error error;
    catalog_entry *held =
        catalog_acquire(test.catalog, CATALOG_MESH, strips[5].id.text, NULL, &error);
    use(&test, 0), use(&test, 1);
    assert_ok(catalog_delete(test.catalog, CATALOG_MESH, strips[5].id.text, NULL, &error), error);
    assert_int_equal(entry_height(held), 5);
    catalog_release(test.catalog, held);
    assert_int_equal(catalog_measure(test.catalog).cache_bytes, 0);
    test_catalog_finish(&test);
}

TEST(a_delete_on_another_replica_is_noticed_within_a_second) {
    test_catalog test;
    start(&test, STRIPS);
    use(&test, 0);
    mesh_catalog *replica = test_catalog_open(&test, ROOMY, 0);
    octray_error error;
    assert_ok(catalog_delete(replica, CATALOG_MESH, strips[0].id.text, NULL, &error), error);
    sleep(1);
    assert_null(catalog_acquire_cached(test.catalog, CATALOG_MESH, strips[0].id.text));
    assert_null(catalog_acquire(test.catalog, CATALOG_MESH, strips[0].id.text, NULL, &error));
    assert_int_equal(error.kind, OCTRAY_NOT_FOUND);
    assert_int_equal(catalog_measure(test.catalog).cache_bytes, 0);
    catalog_destroy(replica);
    test_catalog_finish(&test);
}

/* A thread that acquires strip 1. A builder halts at its first allocation, until it is let go. */
typedef struct caller {
    mesh_catalog *catalog;
    octray_host host;
    pthread_t thread;
    sem_t arrived, released;
    bool builder;
    atomic_bool seen, stop;
    catalog_entry *entry;
    octray_error error;
} caller;

static bool halt_builder(void *context, size_t bytes, octray_error *error) {
    (void)bytes, (void)error;
    caller *self = context;
    if (self->builder && !atomic_exchange(&self->seen, true)) {
        sem_post(&self->arrived);
        sem_wait(&self->released);
    }
    return true;
}

/* The first thing that a waiter asks its host is whether to stop. */
static bool report_waiter(void *context) {
    caller *self = context;
    if (!self->builder && !atomic_exchange(&self->seen, true))
        sem_post(&self->arrived);
    return self->stop;
}

static void *call(void *argument) {
    caller *self = argument;
    self->entry =
        catalog_acquire(self->catalog, CATALOG_MESH, strips[1].id.text, &self->host, &self->error);
    return NULL;
}

/* Returns with the first caller in its build, and the others waiting for it. */
static void start_callers(const test_catalog *test, caller *callers) {
    for (caller *next = callers; next < callers + THREADS; next++) {
        *next = (caller){test->catalog,
                         {next, .stopped = report_waiter, .reserve = halt_builder},
                         .builder = next == callers};
        sem_init(&next->arrived, 0, 0);
        sem_init(&next->released, 0, 0);
        assert_int_equal(pthread_create(&next->thread, NULL, call, next), 0);
        sem_wait(&next->arrived);
    }
}

/* Lets the builder go, and checks that each caller that did not stop has the mesh. */
static void finish_callers(const test_catalog *test, caller *callers, size_t count) {
    sem_post(&callers[0].released);
    for (size_t i = 0; i < count; i++) {
        pthread_join(callers[i].thread, NULL);
        assert_true(callers[i].stop ? callers[i].error.kind == OCTRAY_STOPPED
                                    : entry_height(callers[i].entry) == 1);
    }
    for (size_t i = 0; i < count; i++)
        catalog_release(test->catalog, callers[i].entry);
    assert_int_equal(catalog_measure(test->catalog).builds, 1);
}

TEST(many_waiters_share_one_build_even_with_no_cache) {
    test_catalog test;
    start(&test, 0);
    caller callers[THREADS];
    start_callers(&test, callers);
    assert_false(is_cached(&test, 1));
    finish_callers(&test, callers, THREADS);
    test_catalog_finish(&test);
}

TEST(a_waiter_takes_over_when_the_builder_is_cancelled) {
    test_catalog test;
    start(&test, 2);
    caller callers[THREADS];
    start_callers(&test, callers);
    callers[0].stop = true;
    finish_callers(&test, callers, THREADS);
    test_catalog_finish(&test);
}

TEST(a_cancelled_waiter_leaves_before_the_build_ends) {
    test_catalog test;
    start(&test, 2);
    caller callers[THREADS], *last = &callers[THREADS - 1];
    start_callers(&test, callers);
    last->stop = true;
    pthread_join(last->thread, NULL);
    assert_int_equal(last->error.kind, OCTRAY_STOPPED);
    finish_callers(&test, callers, THREADS - 1);
    test_catalog_finish(&test);
}

typedef struct race {
    mesh_catalog *replicas[2];
    atomic_size_t served, wrong;
} race;

static bool query_scene(mesh_catalog *catalog, int strip, race *shared, octray_error *error) {
    catalog_instance instance = {strips[strip].id.text, octray_transform_identity()};
    catalog_summary summary;
    if (!catalog_add_scene(catalog, &instance, 1, NULL, &summary, NULL, error))
        return false;
    octray_free(NULL, summary.json);
    catalog_entry *entry = catalog_acquire(catalog, CATALOG_SCENE, summary.id.text, NULL, error);
    if (entry)
        shared->wrong +=
            lround(octray_scene_describe(catalog_entry_scene(entry))->bounds.min[2]) != strip;
    catalog_release(catalog, entry);
    return entry != NULL;
}

static bool query_mesh(mesh_catalog *catalog, int strip, race *shared, octray_error *error) {
    catalog_entry *entry =
        catalog_acquire(catalog, CATALOG_MESH, strips[strip].id.text, NULL, error);
    shared->served += entry != NULL;
    shared->wrong += entry && entry_height(entry) != strip;
    catalog_release(catalog, entry);
    return entry != NULL;
}

static void run_racer(void *argument, size_t index) {
    race *shared = argument;
    mesh_catalog *catalog = shared->replicas[index % 2];
    uint64_t seed = index;
    for (int step = 0; step < 300; step++) {
        int strip = (int)random_between(&seed, 0, 3);
        double choice = random_between(&seed, 0, 1);
        octray_error error;
        bool ok = choice < 0.15
                      ? catalog_delete(catalog, CATALOG_MESH, strips[strip].id.text, NULL, &error)
                  : choice < 0.4 ? strip_add(catalog, &strips[strip], NULL, NULL, &error)
                  : choice < 0.5 ? query_scene(catalog, strip, shared, &error)
                                 : query_mesh(catalog, strip, shared, &error);
        shared->wrong += !ok && error.kind != OCTRAY_NOT_FOUND;
    }
}

TEST(uploads_deletes_and_queries_race_on_two_replicas_with_tiny_caches) {
    test_catalog test;
    size_t charge = start(&test, 1.5);
    race shared = {.replicas = {test.catalog, test_catalog_open(&test, 2 * charge, 0)}};
    test_host threads;
    test_host_init(&threads, THREADS);
    octray_error error;
    assert_ok(octray_run(&threads.host, THREADS, run_racer, &shared, &error), error);
    assert_true(shared.served > 100);
    assert_int_equal(shared.wrong, 0);
    for (size_t i = 0; i < 2; i++) {
        catalog_statistics now = catalog_measure(shared.replicas[i]);
        assert_true(now.cache_bytes <= now.cache_size && now.damaged == 0);
    }
    assert_int_equal(test_catalog_files(&test, "incoming", NULL), 0);
    catalog_destroy(shared.replicas[1]);
    test_catalog_finish(&test);
}

TEST(an_instance_costs_under_500_bytes_whatever_its_mesh) {
    test_catalog test;
    size_t charge = start(&test, 1e4);
    const size_t count = 100000;
    octray_error error;
    catalog_instance *instances = octray_allocate(NULL, count, sizeof *instances, &error);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        vec3 place = random_in_cube(&seed, 1e4);
        instances[i].mesh = strips[0].id.text;
        assert_ok(octray_transform_from_parts(&instances[i].transform, (double[]){1, 2, 1},
                                              (double[]){0, (double)(i % 7), 0, 1},
                                              (double[]){place.x, place.y, place.z}, &error),
                  error);
    }
    test_host host;
    test_host_init(&host, 2);
    catalog_summary summary;
    assert_ok(catalog_add_scene(test.catalog, instances, count, NULL, &summary, &host.host, &error),
              error);
    octray_free(&host.host, summary.json);
    catalog_statistics now = catalog_measure(test.catalog);
    assert_int_equal(now.cache_entries, 2);
    /* The host saw what stayed allocated, so the charge is checked against it. */
    assert_in_range(host.held, count * sizeof(octray_instance), now.cache_bytes);
    assert_true(now.cache_bytes - charge < 500 * count);
    octray_free(NULL, instances);
    test_catalog_finish(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_recently_used_goes_first),
        cmocka_unit_test(a_mesh_too_large_for_the_cache_pushes_nothing_out),
        cmocka_unit_test(a_held_mesh_outlives_eviction_and_deletion),
        cmocka_unit_test(a_delete_on_another_replica_is_noticed_within_a_second),
        cmocka_unit_test(many_waiters_share_one_build_even_with_no_cache),
        cmocka_unit_test(a_waiter_takes_over_when_the_builder_is_cancelled),
        cmocka_unit_test(a_cancelled_waiter_leaves_before_the_build_ends),
        cmocka_unit_test(uploads_deletes_and_queries_race_on_two_replicas_with_tiny_caches),
        cmocka_unit_test(an_instance_costs_under_500_bytes_whatever_its_mesh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
