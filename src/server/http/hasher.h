/* Hashes a body on a thread of its own while the rest of it arrives. SHA-256 cannot be shared among
 * workers, and nothing of an upload can be stored before its ID is known.
 *
 * One thread at a time may call these. */
#ifndef SERVER_HTTP_HASHER_H
#define SERVER_HTTP_HASHER_H

#include "catalog/id.h"

typedef struct body_hasher body_hasher;

/* The `size` bytes will come to `bytes`, which must not move until the hasher is destroyed. NULL if
 * there is no thread to be had. */
body_hasher *hasher_create(const char *bytes, size_t size, const octray_host *host);

/* This many are there by now. */
void hasher_advance(body_hasher *hasher, size_t arrived);

/* Once all are there. The ID lasts as long as the hasher. */
catalog_coming_id hasher_result(body_hasher *hasher);

/* At any stage, within a fraction of a millisecond's work. `hasher` may be NULL. */
void hasher_destroy(body_hasher *hasher);

#endif
