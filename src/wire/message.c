#include "wire/message.h"

#include <string.h>

bool wire_reply_append(wire_reply *reply, wire_piece piece, const octray_host *host,
                       octray_error *error) {
    if (!octray_grow(host, &reply->pieces, &reply->piece_capacity, reply->piece_count + 1,
                     sizeof piece, error)) {
        octray_free(host, piece.block);
        return false;
    }
    reply->pieces[reply->piece_count++] = piece;
    return true;
}

bool wire_reply_add_header(wire_reply *reply, const char *name, const char *value,
                           const octray_host *host, octray_error *error) {
    if (reply->header_count == WIRE_MAX_HEADERS)
        return octray_fail(error, OCTRAY_SYSTEM, "the reply has no room for the header %s", name);
    size_t length = strlen(value);
    char *copy = octray_allocate(host, length + 1, 1, error);
    if (!copy)
        return false;
    for (size_t i = 0; i < length; i++)
        copy[i] = (unsigned char)value[i] < ' ' || value[i] == '\x7f' ? ' ' : value[i];
    copy[length] = '\0';
    reply->headers[reply->header_count++] = (wire_header){name, copy};
    return true;
}

void wire_reply_finish(wire_reply *reply, const octray_host *host) {
    for (size_t i = 0; i < reply->piece_count; i++)
        octray_free(host, reply->pieces[i].block);
    for (size_t i = 0; i < reply->header_count; i++)
        octray_free(host, reply->headers[i].value);
    octray_free(host, reply->pieces);
    *reply = (wire_reply){0};
}
