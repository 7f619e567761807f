/* The network thread's loop. It is the only thread that calls libmicrohttpd or touches a socket. */
#ifndef SERVER_HTTP_NETWORK_H
#define SERVER_HTTP_NETWORK_H

#include "server/state.h"

typedef struct http_network http_network;

/* Takes over the listening socket, and from now on the signals that `network_run` heeds. */
http_network *network_create(server_state *server, int listener, octray_error *error);

/* Serves until SIGTERM or SIGINT, and then until the running requests have ended. A second such
 * signal stops their work. SIGHUP reads the token file again, if there is one. */
void network_run(http_network *network);

void network_destroy(http_network *network);

#endif
