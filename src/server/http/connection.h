/* A client's connection, and the one request that it has under way. All of it belongs to the
 * network thread, except that a request's own thread has the exchange while the stage is
 * STAGE_WORKING. */
#ifndef SERVER_HTTP_CONNECTION_H
#define SERVER_HTTP_CONNECTION_H

#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/http/body.h"
#include "server/http/headers.h"
#include "server/http/linger.h"
#include "server/runtime/request_host.h"
#include "server/runtime/request_threads.h"
#include "server/state.h"

/* What all connections share. */
typedef struct http_server {
    server_state *server;
    request_threads threads;
    int finished[2]; /* a pipe that carries each connection whose work has ended */
    linger_set lingering;
    uint64_t next_request_id;
    bool draining; /* the daemon is about to exit */
} http_server;

/* Safe on any thread. NULL stands for the server's own work. */
static inline void http_report_finished(const http_server *http, void *connection) {
    if (write(http->finished[1], &connection, sizeof connection) != sizeof connection)
        abort(); /* a blocking write to one's own pipe, with no signals, cannot fail */
}

typedef enum connection_stage {
    STAGE_WAITING, /* for a request's headers to be complete */
    STAGE_RECEIVING,
    STAGE_WORKING, /* the connection is suspended */
    STAGE_SENDING,
} connection_stage;

typedef struct http_exchange {
    char id[64 + 1], method[16], path[256]; /* the last two may be cut short */
    double began, queued;                   /* by `clock_seconds` */
    request_headers head;
    route_match match; /* no route, and no problem, means OPTIONS */
    request_body body;
    bool gzipped;
    request_host resources;
    server_call call;
    server_problem problem;
    unsigned status; /* 0 until the reply is on its way */
    size_t reply_size;
    size_t sent_pieces, sent_of_piece;
} http_exchange;

typedef struct http_connection {
    LIST_ENTRY(http_connection) link;
    http_server *http;
    struct MHD_Connection *handle;
    int socket;
    char client[INET6_ADDRSTRLEN];
    connection_stage stage;
    double since;             /* when the stage began, or the client last showed enough progress */
    size_t moved;             /* bytes since then */
    uint64_t acknowledged;    /* bytes that the client had taken in all, when last looked at */
    problem_kind stop_reason; /* why the work was told to stop, if it was */
    http_exchange exchange;   /* has no meaning in STAGE_WAITING */
} http_connection;

static inline void connection_enter(http_connection *connection, connection_stage stage,
                                    double now) {
    connection->stage = stage;
    connection->since = now;
    connection->moved = 0;
}

#endif
