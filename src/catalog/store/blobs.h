/* What the store needs of a back end: named blobs that appear whole or not at all. A key is a path
 * from paths.h. Any number of threads, in any number of processes, may use one at once. A missing
 * blob is OCTRAY_NOT_FOUND. */
#ifndef CATALOG_STORE_BLOBS_H
#define CATALOG_STORE_BLOBS_H

#include "octray/host.h"

typedef struct blob_store blob_store;

/* Creates it if there is none, and changes nothing in one that is there. */
blob_store *blobs_open(const char *location, octray_error *error);

/* For a store whose version is known: shuts other users out, and clears what crashes left. */
void blobs_tidy(blob_store *blobs);

/* `blobs` may be NULL. */
void blobs_close(blob_store *blobs);

/* A block for `octray_free`: `*size` bytes and a NUL. */
char *blobs_get(const blob_store *blobs, const char *key, size_t *size, const octray_host *host,
                octray_error *error);

bool blobs_has(const blob_store *blobs, const char *key, octray_error *error);

/* Whether it is just these bytes. False if the host stops. */
bool blobs_holds(const blob_store *blobs, const char *key, const void *bytes, size_t size,
                 const octray_host *host);

/* Visits the last part of each key just under `prefix`, in no order, until a visit fails. */
typedef bool blob_visitor(void *argument, const char *name, octray_error *error);
bool blobs_list(const blob_store *blobs, const char *prefix, blob_visitor *visit, void *argument,
                octray_error *error);

bool blobs_remove(const blob_store *blobs, const char *key, octray_error *error);

/* A put has two steps, so that the bytes can be on their way while the caller builds. They must
 * not move until the blob is unstaged. One thread owns a staged blob. */
typedef struct staged_blob staged_blob;
staged_blob *blobs_stage(blob_store *blobs, const void *bytes, size_t size, const octray_host *host,
                         octray_error *error);
bool blobs_await(staged_blob *staged, octray_error *error);

/* Gives it a key, in place of any blob that had that. */
bool blobs_put(staged_blob *staged, const char *key, octray_error *error);

/* Discards it, unless it was put. `staged` may be NULL. */
void blobs_unstage(staged_blob *staged);

/* Makes the puts and removals under the key's own prefix outlast a power cut. */
bool blobs_sync(const blob_store *blobs, const char *key, octray_error *error);

/* One holder at a time, among all processes; it is let go if its process dies. Negative on failure.
 */
int blobs_lock(const blob_store *blobs, const octray_host *host, octray_error *error);
void blobs_unlock(int lock);

/* The bytes in all items' blobs, and in the one that has `key`, if there is one. */
bool blobs_measure(blob_store *blobs, const char *key, uint64_t *total, uint64_t *own,
                   octray_error *error);

#endif
