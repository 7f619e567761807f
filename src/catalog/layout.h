/* Where the store keeps things, relative to its folder. docs/store.md promises this layout. */
#ifndef CATALOG_LAYOUT_H
#define CATALOG_LAYOUT_H

#include "catalog/id.h"

#define LAYOUT_VERSION "octray store 1"
#define LAYOUT_VERSION_FILE "version"
#define LAYOUT_LOCK_FILE "lock"
#define LAYOUT_DRAFT_FOLDER "incoming"
#define LAYOUT_DRAFT_SUFFIX ".part"
#define LAYOUT_SUMMARY_SUFFIX ".json"

enum {
    LAYOUT_SHARD_COUNT = 256,
    /* Raise it when a file would now get another summary. One with no revision is of the first. */
    LAYOUT_SUMMARY_REVISION = 2,
};

typedef struct store_path {
    char text[sizeof "meshes/00/" + CATALOG_ID_LENGTH + sizeof LAYOUT_SUMMARY_SUFFIX];
} store_path;

/* The number that the first two digits spell. A digit that is missing counts as 0. */
size_t layout_shard_of(const catalog_id *id);

store_path layout_shard(catalog_kind kind, size_t shard);
store_path layout_file(catalog_kind kind, const catalog_id *id);
store_path layout_summary(catalog_kind kind, const catalog_id *id);

/* Whether `name`, in a shard, is a summary's, and if so whose. */
bool layout_is_summary(const char *name, catalog_id *id);

#endif
