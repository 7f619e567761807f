/* A draft is a file that is written and flushed under a temporary name, so that it can take its
 * place in the store whole or not at all. One thread owns a draft. */
#ifndef CATALOG_DRAFT_H
#define CATALOG_DRAFT_H

#include <pthread.h>

#include "catalog/layout.h"

/* All zeros is a draft that was never started. */
typedef struct store_draft {
    int root;
    const void *bytes;
    size_t size;
    const octray_host *host; /* which may stop the writing */
    store_path path;
    pthread_t writer;
    bool writing; /* `writer` has yet to be joined */
    bool on_disk;
    octray_error error;
} store_draft;

/* A large draft is written by a thread of its own, so that the caller can build meanwhile. Neither
 * the draft nor the bytes may move until `draft_wait` or `draft_finish` returns. */
void draft_start(store_draft *draft, int root, const void *bytes, size_t size,
                 const octray_host *host);
bool draft_wait(store_draft *draft, octray_error *error);

/* Renames it, over whatever is at `path`. The folder is not flushed. */
bool draft_publish(store_draft *draft, const char *path, octray_error *error);

/* Removes it, unless it was published. */
void draft_finish(store_draft *draft);

/* Removes the drafts that are too old to be any replica's work in progress. */
void draft_sweep(int root);

#endif
