#include "catalog/usage.h"

#include <errno.h>
#include <sys/stat.h>

#include "os/file.h"

/* A folder that changed within the last tick of its file system's clock could change again and keep
 * its time. The kernel's tick is at most 10 ms, but some file systems keep only even seconds. */
static bool has_settled(struct timespec changed) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age =
        (double)(now.tv_sec - changed.tv_sec) + 1e-9 * (double)(now.tv_nsec - changed.tv_nsec);
    return age > (changed.tv_nsec != 0 ? 0.03 : 3);
}

static bool add_size(void *total, int folder, const char *name, octray_error *error) {
    (void)error;
    *(uint64_t *)total += file_size(folder, name);
    return true;
}

static bool refresh(shard_usage *shard, int root, const char *path, octray_error *error) {
    struct stat facts;
    if (fstatat(root, path, &facts, 0) != 0) {
        *shard = (shard_usage){0};
        return errno == ENOENT || file_fail(error, "measure", path);
    }
    if (facts.st_ctim.tv_sec == shard->changed.tv_sec &&
        facts.st_ctim.tv_nsec == shard->changed.tv_nsec && shard->changed.tv_sec != 0)
        return true;

    bool settled = has_settled(facts.st_ctim);
    *shard = (shard_usage){0};
    if (!folder_walk(root, path, add_size, &shard->bytes, error))
        return false;
    if (settled)
        shard->changed = facts.st_ctim;
    return true;
}

bool usage_measure(store_usage *usage, int root, uint64_t *bytes, octray_error *error) {
    *bytes = 0;
    for (catalog_kind kind = 0; kind < CATALOG_KIND_COUNT; kind++)
        for (size_t index = 0; index < LAYOUT_SHARD_COUNT; index++) {
            shard_usage *shard = &usage->shards[kind][index];
            store_path path = layout_shard(kind, index);
            if (!refresh(shard, root, path.text, error))
                return false;
            *bytes += shard->bytes;
        }
    return true;
}
