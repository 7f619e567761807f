/* This program defines the C library's functions that change the disk, so that any one call can
 * be made to fail, or to end the process as SIGKILL would. */
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "catalog/fixture.h"
#include "support/check.h"
#include "support/hosts.h"

enum {
    ROOMY = 1 << 30,
    DIE = -1,
};

static atomic_int countdown; /* the call that finds it at 1 goes wrong */
static int trouble;          /* an errno, or DIE */
static char calls[256];      /* a letter for each call since `arrange` */
static atomic_size_t call_count;

static void arrange(int call, int kind) {
    countdown = call;
    trouble = kind;
    call_count = 0;
    memset(calls, 0, sizeof calls);
}

static bool goes_wrong(char letter) {
    size_t place = call_count++;
    if (place + 1 < sizeof calls)
        calls[place] = letter;
    if (countdown-- != 1)
        return false;
    if (trouble == DIE)
        raise(SIGKILL);
    errno = trouble;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */

/* Takes 32 KiB at most, as the real one may. */
ssize_t write(int file, const void *bytes, size_t size) {
    return goes_wrong('w') ? -1 : syscall(SYS_write, file, bytes, size < 32768 ? size : 32768);
}

/* A real flush would only slow the test down. */
int fsync(int file) {
    struct stat facts;
    return fstat(file, &facts) != 0 || goes_wrong(S_ISDIR(facts.st_mode) ? 'D' : 'F') ? -1 : 0;
}

int renameat(int from_folder, const char *from, int to_folder, const char *to) {
    return goes_wrong(strstr(to, ".json") ? 'S' : 'R')
               ? -1
               : renameat2(from_folder, from, to_folder, to, 0);
}

int mkdirat(int folder, const char *path, mode_t mode) {
    return goes_wrong('m') ? -1 : (int)syscall(SYS_mkdirat, folder, path, mode);
}

int unlinkat(int folder, const char *path, int flags) {
    return goes_wrong('u') ? -1 : (int)syscall(SYS_unlinkat, folder, path, flags);
}

DIR *fdopendir(int folder) {
    DIR *(*real)(int) = (DIR * (*)(int)) dlsym(RTLD_NEXT, "fdopendir");
    return goes_wrong('l') ? NULL : real(folder);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static strip_file strip;

/* The calls so far, with only these letters. */
static const char *calls_among(const char *letters) {
    char *out = calls;
    for (const char *in = calls; *in; in++)
        if (strchr(letters, *in))
            *out++ = *in;
    *out = '\0';
    return calls;
}

/* After a restart, the strip is either whole or unknown. Says which. */
static bool survives(const test_catalog *test) {
    arrange(0, 0);
    mesh_catalog *restarted = test_catalog_open(test, ROOMY, 0);
    octray_error error;
    catalog_summary summary;
    bool known = catalog_describe(restarted, CATALOG_MESH, strip.id.text, &summary, NULL, &error);
    octray_free(NULL, summary.json);
    require(known || error.kind == OCTRAY_NOT_FOUND, "%s", error.message);
    bool created;
    assert_ok(strip_add(restarted, &strip, &created, NULL, &error), error);
    assert_true(created != known);
    assert_serves(restarted, &strip.id, 7);
    catalog_destroy(restarted);
    return known;
}

TEST(files_are_flushed_then_renamed_then_their_folders_are_flushed) {
    test_catalog test;
    test_catalog_init(&test, ROOMY, 0);
    octray_error error;
    arrange(0, 0);
    assert_ok(strip_add(test.catalog, strip_init(&strip, 7, 4000), NULL, NULL, &error), error);
    assert_string_equal(calls_among("FRSD"), "FFRSDDD");
    arrange(0, 0);
    assert_ok(catalog_delete(test.catalog, CATALOG_MESH, strip.id.text, NULL, &error), error);
    assert_string_equal(calls_among("uD"), "uuuDDD");
    test_catalog_finish(&test);
}

static void fail_each_call(size_t triangles, int number, octray_error_kind kind) {
    strip_init(&strip, 7, triangles);
    int failures = 0;
    for (int call = 1, reached = true; reached; call++) {
        test_catalog test;
        test_catalog_init(&test, ROOMY, ROOMY);
        octray_error error;
        arrange(call, number);
        bool added = strip_add(test.catalog, &strip, NULL, NULL, &error);
        reached = countdown <= 0;
        failures += !added;
        require(added || error.kind == kind, "call %d: %s", call, error.message);
        assert_int_equal(test_catalog_files(&test, "meshes", NULL), added ? 2 : 0);
        assert_int_equal(test_catalog_files(&test, "incoming", NULL), 0);
        assert_int_equal(catalog_measure(test.catalog).cache_entries, added);
        assert_true(survives(&test) == added);
        test_catalog_finish(&test);
    }
    assert_true(failures >= 10);
}

TEST(a_failed_write_is_reported_and_leaves_nothing_behind) {
    fail_each_call(2, EIO, OCTRAY_SYSTEM);
    fail_each_call(2, EDQUOT, OCTRAY_DISK_FULL);
    fail_each_call(4000, ENOSPC, OCTRAY_DISK_FULL);
}

/* Runs the upload, or the delete, in a process that dies at that call. False if it got through. */
static bool dies(const test_catalog *test, int call, bool deleting) {
    pid_t child = fork();
    if (child == 0) {
        octray_error error;
        arrange(call, DIE);
        _exit(deleting ? !catalog_delete(test->catalog, CATALOG_MESH, strip.id.text, NULL, &error)
                       : !strip_add(test->catalog, &strip, NULL, NULL, &error));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    require(status == 0 || WTERMSIG(status) == SIGKILL, "call %d gave status %d", call, status);
    return status != 0;
}

TEST(a_kill_at_any_step_leaves_the_mesh_whole_or_unknown) {
    strip_init(&strip, 7, 1500);
    for (int deleting = 0; deleting <= 1; deleting++) {
        int call = 1;
        for (bool died = true; died; call++) {
            test_catalog test;
            test_catalog_init(&test, ROOMY, 0);
            octray_error error;
            if (deleting)
                assert_ok(strip_add(test.catalog, &strip, NULL, NULL, &error), error);
            died = dies(&test, call, deleting);
            bool known = survives(&test);
            assert_true(died || known != deleting);
            test_catalog_finish(&test);
        }
        assert_true(call > 5);
    }
}

TEST(starting_lists_only_the_folder_of_drafts) {
    test_catalog test;
    test_catalog_init(&test, ROOMY, 0);
    octray_error error;
    for (int height = 0; height < 50; height++)
        assert_ok(strip_add(test.catalog, strip_init(&strip, height, 1), NULL, NULL, &error),
                  error);
    arrange(0, 0);
    mesh_catalog *restarted = test_catalog_open(&test, ROOMY, ROOMY);
    assert_serves(restarted, &strip.id, 49);
    assert_string_equal(calls, "l");
    catalog_destroy(restarted);
    test_catalog_finish(&test);
}

/* Goes through every operation that allocates. With no cache, each builds anew. */
static bool use_everything(mesh_catalog *catalog, const octray_host *host, octray_error *error) {
    catalog_instance instances[] = {{strip.id.text, octray_transform_identity()},
                                    {strip.id.text, octray_transform_identity()}};
    catalog_summary added = {0}, described = {0};
    catalog_entry *stored = NULL, *composed = NULL;
    text_writer list = writer_growing(host, error);
    bool ok = strip_add(catalog, &strip, NULL, host, error) &&
              catalog_add_scene(catalog, instances, 2, "pair", &added, host, error) &&
              catalog_describe(catalog, CATALOG_SCENE, added.id.text, &described, host, error) &&
              catalog_list(catalog, CATALOG_MESH, &(catalog_id){0}, 10, &list) &&
              (stored = catalog_acquire(catalog, CATALOG_SCENE, added.id.text, host, error)) &&
              (composed = catalog_compose(catalog, instances, 2, host, error));
    catalog_release(catalog, stored);
    catalog_release(catalog, composed);
    octray_free(host, added.json);
    octray_free(host, described.json);
    octray_free(host, list.text);
    return ok;
}

TEST(each_refused_allocation_is_an_error_that_does_no_harm) {
    strip_init(&strip, 7, 20);
    for (size_t refused = 1, reached = true; reached; refused++) {
        test_catalog test;
        test_catalog_init(&test, 0, 0);
        test_host host;
        test_host_init(&host, 1);
        host.refused = refused;
        octray_error error;
        bool ok = use_everything(test.catalog, &host.host, &error);
        reached = host.reservations >= refused;
        require(ok || (reached && error.kind == OCTRAY_NO_MEMORY), "%zu: %s", refused,
                error.message);
        assert_ok(use_everything(test.catalog, NULL, &error), error);
        assert_int_equal(test_catalog_files(&test, "incoming", NULL), 0);
        test_catalog_finish(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_flushed_then_renamed_then_their_folders_are_flushed),
        cmocka_unit_test(a_failed_write_is_reported_and_leaves_nothing_behind),
        cmocka_unit_test(a_kill_at_any_step_leaves_the_mesh_whole_or_unknown),
        cmocka_unit_test(starting_lists_only_the_folder_of_drafts),
        cmocka_unit_test(each_refused_allocation_is_an_error_that_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
