#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "os/system_limits.h"
#include "support/check.h"

typedef struct fake_file {
    const char *path, *text;
} fake_file;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* The list ends with an empty entry. */
static system_limits measure_with(const fake_file *files) {
    char root[] = "/tmp/octray-machine-XXXXXX", path[PATH_MAX];
    assert_non_null(mkdtemp(root));
    for (; files->path; files++) {
        snprintf(path, sizeof path, "%s%s", root, files->path);
        for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
        FILE *file = fopen(path, "w");
        require(file, "cannot write %s", path);
        fputs(files->text, file);
        fclose(file);
    }
    system_limits share = system_limits_measure(root);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return share;
}

TEST(the_tightest_ancestor_binds) {
    system_limits share = measure_with((const fake_file[]){
        {"/proc/self/cgroup", "0::/pod/app\n"},
        {"/sys/fs/cgroup/pod/memory.max", "67108864\n"},
        {"/sys/fs/cgroup/pod/app/memory.max", "134217728\n"},
        {"/sys/fs/cgroup/pod/app/cpu.max", "50000 100000\n"},
        {0},
    });
    assert_int_equal(share.cpus, 1);
    assert_int_equal(share.memory, 67108864);
}

TEST(the_point_where_a_group_is_throttled_binds_too) {
    system_limits share = measure_with((const fake_file[]){
        {"/proc/self/cgroup", "0::/app\n"},
        {"/sys/fs/cgroup/app/memory.max", "134217728\n"},
        {"/sys/fs/cgroup/app/memory.high", "67108864\n"},
        {0},
    });
    assert_int_equal(share.memory, 67108864);
}

TEST(a_container_of_version_one_sees_its_group_at_the_top) {
    system_limits share = measure_with((const fake_file[]){
        {"/proc/self/cgroup", "5:memory:/docker/1f\n4:cpu,cpuacct:/docker/1f\n"},
        {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "33554432\n"},
        {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
        {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {0},
    });
    assert_int_equal(share.cpus, 1);
    assert_int_equal(share.memory, 33554432);
}

TEST(no_limit_leaves_the_whole_machine) {
    system_limits whole = measure_with((const fake_file[]){{0}});
    system_limits share = measure_with((const fake_file[]){
        {"/proc/self/cgroup", "0::/\n"},
        {"/sys/fs/cgroup/memory.max", "max\n"},
        {"/sys/fs/cgroup/cpu.max", "max 100000\n"},
        {0},
    });
    assert_int_equal(share.cpus, whole.cpus);
    assert_int_equal(share.memory, whole.memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_ancestor_binds),
        cmocka_unit_test(the_point_where_a_group_is_throttled_binds_too),
        cmocka_unit_test(a_container_of_version_one_sees_its_group_at_the_top),
        cmocka_unit_test(no_limit_leaves_the_whole_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
