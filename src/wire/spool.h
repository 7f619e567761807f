/* Collects the numbered parts of a reply as workers finish them, in any order and of any size. They
 * are packed into slabs that are large enough for huge pages: a block for each part would spend
 * more time on page faults than on copying. */
#ifndef WIRE_SPOOL_H
#define WIRE_SPOOL_H

#include <pthread.h>

#include "wire/message.h"

typedef struct spool_slab spool_slab;
typedef struct spool_part spool_part;

typedef struct wire_spool {
    const octray_host *host;
    spool_part *parts;
    size_t part_count, parts_left;
    spool_slab *slab; /* the one that is being filled */
    pthread_mutex_t lock;
} wire_spool;

/* Finish it on failure too. */
bool wire_spool_init(wire_spool *spool, size_t part_count, const octray_host *host,
                     octray_error *error);

/* Frees what has not gone to a reply. All zeros is a finished spool. */
void wire_spool_finish(wire_spool *spool);

/* Copies the bytes. Any thread may call it, once for each part. */
bool wire_spool_put(wire_spool *spool, size_t index, const char *bytes, size_t size,
                    octray_error *error);

/* Hands the parts over in order, less the first `skip` bytes of the first that has any. */
bool wire_spool_drain(wire_spool *spool, size_t skip, wire_reply *reply, octray_error *error);

#endif
