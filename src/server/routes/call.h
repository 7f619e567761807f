/* One request, as a route sees it. */
#ifndef SERVER_ROUTES_CALL_H
#define SERVER_ROUTES_CALL_H

#include "octray/isa.h"
#include "wire/message.h"

typedef struct mesh_catalog mesh_catalog;
typedef struct server_state server_state;

/* An error's `limit` is the name in quotes, and the server adds the flag to its message. */
typedef struct server_limits {
    size_t body;      /* "body": bytes, after gunzip */
    size_t triangles; /* "triangles": in one mesh */
    size_t instances; /* "instances": in one scene */
    size_t rows;      /* "rows": rays or points, in or out */
    size_t work;      /* "work": rows times samples */
} server_limits;

typedef enum call_phase {
    PHASE_QUEUE,
    PHASE_DECODE,
    PHASE_COMPUTE,
    PHASE_ENCODE,
    PHASE_COUNT,
} call_phase;

typedef struct server_call {
    wire_request request;
    const char *request_id;
    const char *id; /* the path's {id}, or NULL */
    /* The pool, the memory budget, the deadline and the client's presence. What is still reserved
     * when the request ends is released then. */
    const octray_host *host;
    mesh_catalog *catalog;
    const server_limits *limits;
    octray_isa isa;
    server_state *server; /* for the routes that report on the daemon itself */

    /* False on the network thread. A route that would wait for the disk then fails with
     * OCTRAY_STOPPED, and is called again on a thread of its own. */
    bool may_block;

    wire_reply reply;
    bool created;                /* 201 in place of 200; a reply with no content type is a 204 */
    double seconds[PHASE_COUNT]; /* for Server-Timing; a route adds to all but the queue's */
    uint64_t rays, points;       /* for the metrics */
} server_call;

/* Fills `call->reply`, or fails. The server frees the reply either way, and frees the request's
 * body before it sends the reply. */
typedef bool route_handler(server_call *call, octray_error *error);

#endif
