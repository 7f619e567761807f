/* The checks that time brings: stalled and slow clients, clients that have left, and deadlines.
 * libmicrohttpd's own timeout sees only silence, and nothing at all of a suspended connection. */
#ifndef SERVER_HTTP_TIMEOUTS_H
#define SERVER_HTTP_TIMEOUTS_H

#include "server/http/connection.h"

enum {
    TIMEOUT_CHECK_MILLISECONDS = 20 /* between visits */
};

void check_timeouts(http_connection *connection, double now);

#endif
