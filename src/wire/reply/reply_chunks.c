#include "wire/reply/reply_chunks.h"

#include <string.h>

enum {
    LARGEST_SLAB = 16 << 20 /* unless one part needs more */
};

struct chunk_slab {
    size_t used, capacity;
    size_t last_part; /* owns the slab, so that it outlives the pieces that are sent before */
    char bytes[];
};

struct reply_chunk {
    chunk_slab *slab; /* NULL if the part is empty, or has gone to the reply */
    char *bytes;
    size_t size;
};

bool reply_chunks_init(reply_chunks *chunks, size_t part_count, const octray_host *host,
                       octray_error *error) {
    *chunks = (reply_chunks){.host = host, .lock = PTHREAD_MUTEX_INITIALIZER};
    chunks->parts = octray_allocate_zeroed(host, part_count, sizeof *chunks->parts, error);
    chunks->part_count = chunks->parts_left = chunks->parts ? part_count : 0;
    return chunks->parts != NULL;
}

/* The part's slab if it is the owner, or else NULL. */
static chunk_slab *owned_slab(const reply_chunks *chunks, size_t index) {
    chunk_slab *slab = chunks->parts[index].slab;
    return slab && slab->last_part == index ? slab : NULL;
}

void reply_chunks_finish(reply_chunks *chunks) {
    for (size_t i = 0; i < chunks->part_count; i++)
        octray_free(chunks->host, owned_slab(chunks, i));
    octray_free(chunks->host, chunks->parts);
}

/* A new slab is sized as if the parts to come were like this one. */
static bool make_room(reply_chunks *chunks, size_t size, octray_error *error) {
    if (chunks->slab && chunks->slab->capacity - chunks->slab->used >= size)
        return true;
    size_t fitting = size < LARGEST_SLAB ? LARGEST_SLAB / size : 1;
    size_t capacity = size * (chunks->parts_left < fitting ? chunks->parts_left : fitting);
    chunks->slab = octray_allocate(chunks->host, sizeof *chunks->slab + capacity, 1, error);
    if (chunks->slab)
        *chunks->slab = (chunk_slab){.capacity = capacity};
    return chunks->slab != NULL;
}

bool reply_chunks_put(reply_chunks *chunks, size_t index, const char *bytes, size_t size,
                      octray_error *error) {
    reply_chunk *part = &chunks->parts[index];
    pthread_mutex_lock(&chunks->lock);
    bool ok = size == 0 || make_room(chunks, size, error);
    chunks->parts_left--;
    if (ok && size > 0) {
        chunk_slab *slab = chunks->slab;
        *part = (reply_chunk){slab, slab->bytes + slab->used, size};
        slab->used += size;
        slab->last_part = index > slab->last_part ? index : slab->last_part;
    }
    pthread_mutex_unlock(&chunks->lock);
    if (part->slab)
        memcpy(part->bytes, bytes, size);
    return ok;
}

bool reply_chunks_drain(reply_chunks *chunks, size_t skip, wire_reply *reply, octray_error *error) {
    for (size_t i = 0; i < chunks->part_count; i++) {
        reply_chunk *part = &chunks->parts[i];
        if (!part->slab)
            continue;
        wire_piece piece = {part->bytes + skip, part->size - skip, owned_slab(chunks, i)};
        part->slab = NULL;
        skip = 0;
        if (!wire_reply_append(reply, piece, chunks->host, error))
            return false;
    }
    return true;
}
