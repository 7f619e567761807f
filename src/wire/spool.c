#include "wire/spool.h"

#include <string.h>

enum {
    LARGEST_SLAB = 16 << 20 /* unless one part needs more */
};

struct spool_slab {
    size_t used, capacity;
    size_t last_part; /* owns the slab, so that it outlives the pieces that are sent before */
    char bytes[];
};

struct spool_part {
    spool_slab *slab; /* NULL if the part is empty, or has gone to the reply */
    char *bytes;
    size_t size;
};

bool wire_spool_init(wire_spool *spool, size_t part_count, const octray_host *host,
                     octray_error *error) {
    *spool = (wire_spool){.host = host, .lock = PTHREAD_MUTEX_INITIALIZER};
    spool->parts = octray_allocate_zeroed(host, part_count, sizeof *spool->parts, error);
    spool->part_count = spool->parts_left = spool->parts ? part_count : 0;
    return spool->parts != NULL;
}

/* The part's slab if it is the owner, or else NULL. */
static spool_slab *owned_slab(const wire_spool *spool, size_t index) {
    spool_slab *slab = spool->parts[index].slab;
    return slab && slab->last_part == index ? slab : NULL;
}

void wire_spool_finish(wire_spool *spool) {
    for (size_t i = 0; i < spool->part_count; i++)
        octray_free(spool->host, owned_slab(spool, i));
    octray_free(spool->host, spool->parts);
}

/* A new slab is sized as if the parts to come were like this one. */
static bool make_room(wire_spool *spool, size_t size, octray_error *error) {
    if (spool->slab && spool->slab->capacity - spool->slab->used >= size)
        return true;
    size_t fitting = size < LARGEST_SLAB ? LARGEST_SLAB / size : 1;
    size_t capacity = size * (spool->parts_left < fitting ? spool->parts_left : fitting);
    spool->slab = octray_allocate(spool->host, sizeof *spool->slab + capacity, 1, error);
    if (spool->slab)
        *spool->slab = (spool_slab){.capacity = capacity};
    return spool->slab != NULL;
}

bool wire_spool_put(wire_spool *spool, size_t index, const char *bytes, size_t size,
                    octray_error *error) {
    spool_part *part = &spool->parts[index];
    pthread_mutex_lock(&spool->lock);
    bool ok = size == 0 || make_room(spool, size, error);
    spool->parts_left--;
    if (ok && size > 0) {
        spool_slab *slab = spool->slab;
        *part = (spool_part){slab, slab->bytes + slab->used, size};
        slab->used += size;
        slab->last_part = index > slab->last_part ? index : slab->last_part;
    }
    pthread_mutex_unlock(&spool->lock);
    if (part->slab)
        memcpy(part->bytes, bytes, size);
    return ok;
}

bool wire_spool_drain(wire_spool *spool, size_t skip, wire_reply *reply, octray_error *error) {
    for (size_t i = 0; i < spool->part_count; i++) {
        spool_part *part = &spool->parts[i];
        if (!part->slab)
            continue;
        wire_piece piece = {part->bytes + skip, part->size - skip, owned_slab(spool, i)};
        part->slab = NULL;
        skip = 0;
        if (!wire_reply_append(reply, piece, spool->host, error))
            return false;
    }
    return true;
}
