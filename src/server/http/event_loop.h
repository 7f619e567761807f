/* The network thread's loop. It is the only thread that calls libmicrohttpd or touches a socket. */
#ifndef SERVER_HTTP_EVENT_LOOP_H
#define SERVER_HTTP_EVENT_LOOP_H

#include "server/state.h"

typedef struct event_loop event_loop;

/* Takes over the listening socket, and from now on the signals that `event_loop_run` heeds. */
event_loop *event_loop_create(server_state *server, int listener, octray_error *error);

/* Serves until SIGTERM or SIGINT, and then until the running requests have ended. A second such
 * signal stops their work. SIGHUP reads the token file again, if there is one. */
void event_loop_run(event_loop *loop);

void event_loop_destroy(event_loop *loop);

#endif
