/* A request's body as it arrives. */
#ifndef SERVER_HTTP_BODY_H
#define SERVER_HTTP_BODY_H

#include "server/runtime/heap.h"

/* Starts as zeros but for `heap`, `limit` and `declared`. */
typedef struct request_body {
    heap_keeper *heap;
    size_t limit;
    size_t declared; /* the Content-Length, or 0 if there is none */
    bool ignored;    /* its bytes are counted and dropped */
    char *bytes;     /* `size` of them and a NUL, or NULL while there are none */
    size_t size;
    size_t received; /* as sent, so before gunzip */
} request_body;

/* Fails at once for a body that is declared too large, or that there is no room for just now. */
bool body_admit(const request_body *body, const octray_host *host, octray_error *error);

bool body_append(request_body *body, const char *bytes, size_t size, const octray_host *host,
                 octray_error *error);

/* Replaces the bytes with what they unpack to. */
bool body_gunzip(request_body *body, const octray_host *host, octray_error *error);

/* Frees the bytes. */
void body_finish(request_body *body, const octray_host *host);

#endif
