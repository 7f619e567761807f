#include "server/http/timeouts.h"

#include <linux/tcp.h>
#include <math.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "server/http/exchange.h"
#include "server/http/response.h"

/* Averaged over the timeout. Any real link is faster. */
static const double least_bytes_a_second = 1024;

/* New clients wait while every connection is taken, so idle and stalled ones get less time. */
static const double crowded_timeout = 1;

/* A client such as `nc` closes its side as soon as it has asked, and still waits for the reply.
 * That looks just like leaving, so short work is left to finish. */
static const double leaving_grace = 0.1;

static bool has_hung_up(const http_connection *connection) {
    return poll(&(struct pollfd){connection->socket, POLLRDHUP, 0}, 1, 0) > 0;
}

static bool has_unread_bytes(const http_connection *connection) {
    int count = 0;
    return ioctl(connection->socket, FIONREAD, &count) == 0 && count > 0;
}

/* libmicrohttpd then finds the socket ended, and closes the connection in its usual way. */
static void cut_off(const http_connection *connection) {
    shutdown(connection->socket, SHUT_RDWR);
}

static void refuse_slow_sender(http_connection *connection, double timeout) {
    server_problem *problem = &connection->exchange.problem;
    problem_refuse(problem, PROBLEM_SLOW_CLIENT,
                   "the body came at under %g bytes a second for %g s", least_bytes_a_second,
                   timeout);
    problem->error.limit = "client";
    response_send_last(connection);
}

/* A slow reader can take minutes to make room for more in the socket's buffer. Its progress
 * meanwhile shows only in the kernel's count. */
static void count_bytes_taken(http_connection *connection) {
    struct tcp_info facts = {0};
    getsockopt(connection->socket, IPPROTO_TCP, TCP_INFO, &facts, &(socklen_t){sizeof facts});
    connection->moved += facts.tcpi_bytes_acked - connection->acknowledged;
    connection->acknowledged = facts.tcpi_bytes_acked;
}

static void check_pace(http_connection *connection, double now) {
    const server_state *server = connection->http->server;
    double timeout = server->settings->client_timeout;
    if (server->connection_count >= server->settings->max_connections)
        timeout = fmin(timeout, crowded_timeout);
    if (connection->stage == STAGE_SENDING)
        count_bytes_taken(connection);
    if ((double)connection->moved >= least_bytes_a_second * timeout)
        connection_enter(connection, connection->stage, now);

    bool receiving = connection->stage == STAGE_RECEIVING;
    double waited = now - connection->since;
    if (waited > timeout) {
        if (receiving && connection->exchange.status == 0)
            refuse_slow_sender(connection, timeout);
        cut_off(connection);
    } else if (receiving && waited > leaving_grace && has_hung_up(connection) &&
               !has_unread_bytes(connection)) {
        /* With epoll, libmicrohttpd misses an end that comes together with the last bytes. */
        cut_off(connection);
    }
}

void check_timeouts(http_connection *connection, double now) {
    double waited = now - connection->since;
    if (connection->stage != STAGE_WORKING)
        check_pace(connection, now);
    else if (waited > connection->http->server->settings->deadline)
        exchange_stop(connection, PROBLEM_DEADLINE);
    else if (waited > leaving_grace && has_hung_up(connection))
        exchange_stop(connection, PROBLEM_CLIENT_LEFT);
}
