#include "server/http/linger.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "octray/host.h"

enum {
    EVENTS_AT_ONCE = 64,
    BYTES_AT_ONCE = 256 << 10,
};

typedef struct lingering_socket {
    TAILQ_ENTRY(lingering_socket) link;
    int descriptor;
    double since;
} lingering_socket;

static void let_go(linger_set *set, lingering_socket *socket) {
    epoll_ctl(set->poller, EPOLL_CTL_DEL, socket->descriptor, NULL);
    close(socket->descriptor);
    TAILQ_REMOVE(&set->sockets, socket, link);
    set->count--;
    octray_free(NULL, socket);
}

void linger_init(linger_set *set, size_t capacity) {
    *set = (linger_set){.poller = epoll_create1(EPOLL_CLOEXEC), .capacity = capacity};
    TAILQ_INIT(&set->sockets);
}

void linger_finish(linger_set *set) {
    linger_expire(set, INFINITY);
    close(set->poller);
}

void linger_add(linger_set *set, int socket) {
    if (set->count == set->capacity)
        let_go(set, TAILQ_FIRST(&set->sockets));
    octray_error ignored;
    lingering_socket *added = octray_allocate(NULL, 1, sizeof *added, &ignored);
    if (!added)
        return;
    added->descriptor = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    added->since = clock_seconds();
    TAILQ_INSERT_TAIL(&set->sockets, added, link);
    set->count++;
    struct epoll_event event = {EPOLLIN, {.ptr = added}};
    if (epoll_ctl(set->poller, EPOLL_CTL_ADD, added->descriptor, &event) != 0)
        let_go(set, added);
}

void linger_discard(linger_set *set) {
    struct epoll_event events[EVENTS_AT_ONCE];
    char unused[BYTES_AT_ONCE]; /* with MSG_TRUNC, TCP drops the bytes and copies none */
    int count = epoll_wait(set->poller, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        lingering_socket *socket = events[i].data.ptr;
        ssize_t size = recv(socket->descriptor, unused, sizeof unused, MSG_DONTWAIT | MSG_TRUNC);
        if (size == 0 || (size < 0 && errno != EAGAIN))
            let_go(set, socket);
    }
}

void linger_expire(linger_set *set, double moment) {
    for (lingering_socket *oldest = TAILQ_FIRST(&set->sockets), *next;
         oldest && oldest->since < moment; oldest = next) {
        next = TAILQ_NEXT(oldest, link);
        let_go(set, oldest);
    }
}
