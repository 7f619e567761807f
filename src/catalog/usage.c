#include "catalog/usage.h"

#include <errno.h>
#include <sys/stat.h>

#include "catalog/disk.h"

/* A file system's clock ticks coarsely, so a folder that changed this recently could change again
 * and keep its time. */
static const time_t unsettled_seconds = 2;

static bool add_size(void *total, int folder, const char *name, octray_error *error) {
    (void)error;
    *(uint64_t *)total += disk_size(folder, name);
    return true;
}

static bool refresh(shard_usage *shard, int root, const char *path, octray_error *error) {
    struct stat facts;
    if (fstatat(root, path, &facts, 0) != 0) {
        *shard = (shard_usage){0};
        return errno == ENOENT || disk_fail(error, "measure", path);
    }
    if (facts.st_ctim.tv_sec == shard->changed.tv_sec &&
        facts.st_ctim.tv_nsec == shard->changed.tv_nsec && shard->changed.tv_sec != 0)
        return true;

    bool settled = time(NULL) - facts.st_ctim.tv_sec > unsettled_seconds;
    *shard = (shard_usage){0};
    if (!disk_walk(root, path, add_size, &shard->bytes, error))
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
