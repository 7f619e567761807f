#include "server/http/body.h"

#include <string.h>

#include "octray/formats.h"

enum {
    FIRST_STEP = 64 << 10,
    GROWTH = 8,
};

/* Room follows the bytes that have come, so a client cannot hold memory by promising a large body.
 * A known length is reached in a few long steps that end exactly on it. */
static size_t room_for(const request_body *body, size_t needed) {
    if (body->declared < needed)
        return needed + needed / 2 < body->limit ? needed + needed / 2 : body->limit;
    size_t room = body->declared;
    while (room > FIRST_STEP && room / GROWTH >= needed)
        room /= GROWTH;
    return room;
}

bool body_admit(const request_body *body, const octray_host *host, octray_error *error) {
    if (body->declared > body->limit)
        return octray_fail_limit(error, "body", "the body has %zu bytes, but the limit is %zu",
                                 body->declared, body->limit);
    if (body->ignored || body->declared <= FIRST_STEP)
        return true;
    if (!host->reserve(host->context, body->declared, error))
        return false;
    host->release(host->context, body->declared);
    return true;
}

bool body_append(request_body *body, const char *bytes, size_t size, const octray_host *host,
                 octray_error *error) {
    body->received += size;
    if (body->received > body->limit)
        return octray_fail_limit(error, "body", "the body is longer than the limit of %zu bytes",
                                 body->limit);
    if (body->ignored)
        return true;
    if (!body->bytes)
        body->bytes = heap_take_spare(body->heap, body->declared, host);
    if (body->received >= octray_block_size(body->bytes)) {
        char *grown =
            octray_reallocate(host, body->bytes, room_for(body, body->received) + 1, 1, error);
        if (!grown)
            return false;
        body->bytes = grown;
    }
    *(char *)mempcpy(body->bytes + body->size, bytes, size) = '\0';
    body->size += size;
    return true;
}

bool body_gunzip(request_body *body, const octray_host *host, octray_error *error) {
    if (!octray_is_gzip(body->bytes, body->size))
        return octray_fail(error, OCTRAY_MALFORMED,
                           "Content-Encoding says gzip, but the body does not start as gzip does");
    size_t size;
    char *unpacked = octray_gunzip(body->bytes, body->size, body->limit, &size, host, error);
    if (!unpacked)
        return false;
    octray_free(host, body->bytes);
    body->bytes = unpacked;
    body->size = size;
    return true;
}

void body_finish(request_body *body, const octray_host *host) {
    heap_retire(body->heap, body->bytes, host);
    body->bytes = NULL;
    body->size = 0;
}
