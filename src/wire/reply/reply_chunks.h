/* Collects the numbered parts of a reply as workers finish them, in any order and of any size. They
 * are packed into slabs that are large enough for huge pages: a block for each part would spend
 * more time on page faults than on copying. */
#ifndef WIRE_REPLY_REPLY_CHUNKS_H
#define WIRE_REPLY_REPLY_CHUNKS_H

#include <pthread.h>

#include "wire/message.h"

typedef struct chunk_slab chunk_slab;
typedef struct reply_chunk reply_chunk;

typedef struct reply_chunks {
    const octray_host *host;
    reply_chunk *parts;
    size_t part_count, parts_left;
    chunk_slab *slab; /* the one that is being filled */
    pthread_mutex_t lock;
} reply_chunks;

/* Finish it on failure too. */
bool reply_chunks_init(reply_chunks *chunks, size_t part_count, const octray_host *host,
                       octray_error *error);

/* Frees what has not gone to a reply. All zeros is a finished set. */
void reply_chunks_finish(reply_chunks *chunks);

/* Copies the bytes. Any thread may call it, once for each part. */
bool reply_chunks_put(reply_chunks *chunks, size_t index, const char *bytes, size_t size,
                      octray_error *error);

/* Hands the parts over in order, less the first `skip` bytes of the first that has any. */
bool reply_chunks_drain(reply_chunks *chunks, size_t skip, wire_reply *reply, octray_error *error);

#endif
