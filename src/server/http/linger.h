/* Sockets whose request was refused before its body ended. Closing one with bytes unread would
 * reset it, and a client that is still sending would get a broken pipe in place of the refusal. So
 * what it sends is thrown away until it stops, or until its time is up. */
#ifndef SERVER_HTTP_LINGER_H
#define SERVER_HTTP_LINGER_H

#include <stddef.h>
#include <sys/queue.h>

typedef struct linger_set {
    int poller; /* readable when `linger_discard` has work; negative if it could not be made */
    TAILQ_HEAD(, lingering_socket) sockets; /* the oldest first */
    size_t count, capacity;
} linger_set;

/* Past `capacity`, the oldest socket is closed. */
void linger_init(linger_set *set, size_t capacity);
void linger_finish(linger_set *set);

/* Keeps a copy of `socket` open, if there are the resources for it. */
void linger_add(linger_set *set, int socket);

void linger_discard(linger_set *set);

/* Closes the sockets that were added before `moment`, by `clock_seconds`. */
void linger_expire(linger_set *set, double moment);

#endif
