/* Builds a large upload on a thread of its own while its ID is still being worked out. SHA-256
 * cannot be shared among workers, so they would otherwise stand idle until it ends.
 *
 * The work is wasted if the mesh turns out to be known. A catalog therefore allows one head start
 * at a time, and copies of a file that arrive together cost one spare build at most. */
#ifndef CATALOG_HEAD_START_H
#define CATALOG_HEAD_START_H

#include "catalog/items.h"

/* One thread owns it, and it must not move. */
typedef struct head_start {
    item_file file;
    const octray_host *host;
    bool running; /* `builder` has yet to be joined */
    pthread_t builder;
    atomic_bool dropped;

    bool built; /* this and the rest are the builder's until it is joined */
    cache_content content;
    octray_error error;
} head_start;

/* May decline, and then leaves `running` false. The file's bytes must last until it has ended. */
void head_start_begin(head_start *start, const item_file *file, const octray_host *host);

/* Ends one that is running, and gives its mesh or its error. The argument is a `head_start`. */
cache_builder head_start_claim;

/* Ends it, if it is still running, and frees what it built. */
void head_start_drop(head_start *start);

#endif
