#include "server/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    HEALTH_CHECK_SECONDS = 3
};

typedef union socket_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} socket_address;

static socklen_t size_of(const struct sockaddr *address) {
    return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

/* Prefers IPv4, since clients of "localhost" may try nothing else. */
static bool resolve(const char *host, size_t port, socket_address *address, octray_error *error) {
    char name[NI_MAXHOST], service[NI_MAXSERV];
    host += *host == '[';
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host, "]"), host);
    snprintf(service, sizeof service, "%zu", port);
    struct addrinfo *found;
    int failure =
        getaddrinfo(name, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return octray_fail(error, OCTRAY_INVALID, "cannot find the host %s: %s", name,
                           gai_strerror(failure));
    const struct addrinfo *best = found;
    while (best->ai_family != AF_INET && best->ai_next)
        best = best->ai_next;
    *address = (socket_address){0};
    memcpy(address, best->ai_addr, size_of(best->ai_addr));
    freeaddrinfo(found);
    return true;
}

static bool is_loopback(const socket_address *address) {
    if (address->any.sa_family == AF_INET)
        return ntohl(address->four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&address->six.sin6_addr);
}

bool address_listen(const char *host, size_t port, listening_socket *listener,
                    octray_error *error) {
    socket_address address;
    if (!resolve(host, port, &address, error))
        return false;
    socklen_t size = size_of(&address.any);
    int made = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (made >= 0 && setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(made, &address.any, size) == 0 && listen(made, SOMAXCONN) == 0 &&
        getsockname(made, &address.any, &size) == 0) {
        /* Both families keep the port in the same place. */
        *listener = (listening_socket){made, ntohs(address.four.sin_port), is_loopback(&address)};
        return true;
    }
    octray_error_set(error, OCTRAY_SYSTEM, "cannot listen on %s port %zu: %s%s", host, port,
                     strerror(errno), errno == EADDRINUSE ? "; --port picks another" : "");
    if (made >= 0)
        close(made);
    return false;
}

/* A connection to the wildcard address goes to loopback, so this needs no special case. */
bool address_check_health(const char *host, size_t port, octray_error *error) {
    static const char request[] = "GET /healthz HTTP/1.0\r\n\r\n";
    socket_address address;
    if (!resolve(host, port, &address, error))
        return false;
    struct timeval patience = {.tv_sec = HEALTH_CHECK_SECONDS};
    char status[sizeof "HTTP/1.1 200"] = "";
    int made = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool answered = made >= 0 &&
                    setsockopt(made, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
                    setsockopt(made, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
                    connect(made, &address.any, size_of(&address.any)) == 0 &&
                    send(made, request, strlen(request), MSG_NOSIGNAL) > 0 &&
                    recv(made, status, sizeof status - 1, MSG_WAITALL) >= 0;
    bool well = strcmp(status + strlen("HTTP/1.1"), " 200") == 0;
    if (!well)
        octray_error_set(error, OCTRAY_SYSTEM, "no healthy daemon is at %s port %zu: %s", host,
                         port, answered ? "the reply is not a 200" : strerror(errno));
    if (made >= 0)
        close(made);
    return well;
}

void address_print(const struct sockaddr *address, char text[INET6_ADDRSTRLEN]) {
    if (getnameinfo(address, size_of(address), text, INET6_ADDRSTRLEN, NULL, 0, NI_NUMERICHOST) !=
        0)
        *text = '\0';
}
