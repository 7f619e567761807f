/* The daemon's own address: listening on it, and asking whether a daemon there is well. */
#ifndef SERVER_HTTP_LISTENER_H
#define SERVER_HTTP_LISTENER_H

#include <netinet/in.h>

#include "octray/error.h"

typedef struct listening_socket {
    int descriptor; /* never blocks; the caller closes it */
    size_t port;
    bool loopback;
} listening_socket;

/* `host` is a name or an address, and port 0 picks a free one. */
bool address_listen(const char *host, size_t port, listening_socket *listener, octray_error *error);

/* Succeeds if /healthz answers 200 within a few seconds. */
bool address_check_health(const char *host, size_t port, octray_error *error);

/* Without its port. */
void address_print(const struct sockaddr *address, char text[INET6_ADDRSTRLEN]);

#endif
