#include "os/system_limits.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct bounds {
    double cpus, memory;
} bounds;

/* The first or second number in a file. Infinity for "max", -1 and a missing file. */
static double read_limit(const char *folder, const char *name, bool second) {
    char path[PATH_MAX + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    const char *text = fgets(line, sizeof line, file);
    fclose(file);
    if (text && second)
        text = strchr(text, ' ');
    double value = text ? strtod(text, NULL) : 0;
    return value > 0 ? value : INFINITY;
}

/* Knows the files of both versions. `fmin` drops the NaN that two missing files give. */
static void apply_group(const char *folder, bounds *least) {
    double quotas[] = {
        read_limit(folder, "cpu.max", false) / read_limit(folder, "cpu.max", true),
        read_limit(folder, "cpu.cfs_quota_us", false) /
            read_limit(folder, "cpu.cfs_period_us", false),
    };
    least->cpus = fmin(least->cpus, fmin(quotas[0], quotas[1]));
    static const char *const limits[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        least->memory = fmin(least->memory, read_limit(folder, limits[i], false));
}

/* `line` is "NUMBER:CONTROLLERS:PATH". Each ancestor's limit binds too, and a container sees its
 * own group at the top of the mount, whatever the path says. */
static void apply_hierarchy(const char *root, char *line, bounds *least) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *path = strsep(&line, "\n");
    for (char *slash = path; slash;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
        apply_group(folder, least);
        if ((slash = strrchr(path, '/')))
            *slash = '\0';
    }
}

static void apply_control_groups(const char *root, bounds *least) {
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(text, "re");
    if (!groups)
        return;
    while (fgets(text, sizeof text, groups))
        apply_hierarchy(root, text, least);
    fclose(groups);
}

static double resource_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

system_limits system_limits_measure(const char *root) {
    cpu_set_t allowed;
    bool masked = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    bounds least = {
        .cpus = masked ? CPU_COUNT(&allowed) : (double)sysconf(_SC_NPROCESSORS_ONLN),
        .memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
    };
    least.memory = fmin(least.memory, fmin(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)));
    apply_control_groups(root, &least);
    return (system_limits){(size_t)fmax(1, ceil(least.cpus)), (size_t)least.memory,
                           (size_t)fmin(resource_limit(RLIMIT_NOFILE), INT_MAX)};
}
