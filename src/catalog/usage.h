/* How many bytes the store holds. They are counted from the files themselves, so no crash, replica
 * or restored backup can put the figure out. A shard is counted again only when it has changed.
 * One thread at a time. */
#ifndef CATALOG_USAGE_H
#define CATALOG_USAGE_H

#include <time.h>

#include "catalog/layout.h"

typedef struct shard_usage {
    uint64_t bytes;
    struct timespec changed; /* the folder's time when it was counted, or zeros to count again */
} shard_usage;

/* All zeros knows nothing yet. */
typedef struct store_usage {
    shard_usage shards[CATALOG_KIND_COUNT][LAYOUT_SHARD_COUNT];
} store_usage;

bool usage_measure(store_usage *usage, int root, uint64_t *bytes, octray_error *error);

#endif
