/* The checks that time brings: stalled and slow clients, clients that have left, and deadlines.
 * libmicrohttpd's own timeout sees only silence, and nothing at all of a suspended connection. */
#ifndef SERVER_HTTP_PATROL_H
#define SERVER_HTTP_PATROL_H

#include "server/http/connection.h"

enum {
    PATROL_MILLISECONDS = 20 /* between visits */
};

void patrol_visit(http_connection *connection, double now);

#endif
