#include "server/http/event_loop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/http/exchange.h"
#include "server/http/listener.h"
#include "server/http/timeouts.h"

/* In seconds. Finished work waits at most this long to be noticed. */
static const double longest_turn = 100e-6;

typedef struct token_reload {
    bool is_running, is_wanted; /* the second means once more, since the file may have changed */
    atomic_bool is_done;        /* hands the rest back to the network thread */
    bool ok;
    token_set tokens;
    octray_error error;
} token_reload;

struct event_loop {
    http_server http;
    token_reload reload;
    struct MHD_Daemon *daemon;
    LIST_HEAD(, http_connection) connections;
    int signals;
    bool hurried; /* it has been asked to stop twice */
    bool vacated; /* a connection closed in libmicrohttpd's last run */
    double checked;
};

static http_connection *open_connection(event_loop *loop, struct MHD_Connection *handle) {
    octray_error ignored;
    http_connection *connection = octray_allocate_zeroed(NULL, 1, sizeof *connection, &ignored);
    if (!connection)
        return NULL;
    connection->http = &loop->http;
    connection->handle = handle;
    connection->socket =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    address_print(MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
                  connection->client);
    connection_enter(connection, STAGE_WAITING, clock_seconds());
    LIST_INSERT_HEAD(&loop->connections, connection, link);
    loop->http.server->connection_count++;
    return connection;
}

static void on_connection(void *argument, struct MHD_Connection *handle, void **context,
                          enum MHD_ConnectionNotificationCode event) {
    event_loop *loop = argument;
    http_connection *connection = *context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = open_connection(loop, handle);
    } else if (connection) {
        LIST_REMOVE(connection, link);
        loop->http.server->connection_count--;
        loop->vacated = true;
        octray_free(NULL, connection);
    }
}

/* Called with the headers, then with each part of the body, then with none; and once more after a
 * resume. */
static enum MHD_Result on_request(void *argument, struct MHD_Connection *handle, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *size, void **context) {
    (void)argument, (void)version;
    bool ok;
    if (!*context) {
        *context =
            MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        ok = *context && exchange_begin(*context, method, path);
    } else {
        ok = *size > 0 ? exchange_receive(*context, bytes, *size) : exchange_answer(*context);
        *size = 0;
    }
    return ok ? MHD_YES : MHD_NO;
}

static void on_request_end(void *argument, struct MHD_Connection *handle, void **context,
                           enum MHD_RequestTerminationCode how) {
    (void)argument, (void)handle;
    if (*context)
        exchange_end(*context, how == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    *context = NULL;
}

static int take_signals(const server_settings *settings) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    if (settings->token_file)
        sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void trim_heap(void *heap) {
    heap_trim(heap);
}

event_loop *event_loop_create(server_state *server, int listener, octray_error *error) {
    event_loop *loop = octray_allocate(NULL, 1, sizeof *loop, error);
    if (!loop)
        return NULL;
    *loop = (event_loop){
        .http = {server, .finished = {-1, -1}},
        .signals = take_signals(server->settings),
    };
    http_server *http = &loop->http;
    request_threads_init(&http->threads, (thread_job){trim_heap, &server->heap});
    linger_init(&http->lingering, server->settings->max_connections);
    if (loop->signals >= 0 && http->lingering.poller >= 0 &&
        pipe2(http->finished, O_CLOEXEC) == 0 &&
        getentropy(&http->next_request_id, sizeof http->next_request_id) == 0)
        loop->daemon = MHD_start_daemon(
            MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, NULL,
            MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
            (unsigned)server->settings->max_connections, MHD_OPTION_NOTIFY_CONNECTION,
            on_connection, loop, MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL, MHD_OPTION_END);
    if (loop->daemon)
        return loop;
    octray_error_set(error, OCTRAY_SYSTEM, "cannot start serving: %s", strerror(errno));
    event_loop_destroy(loop);
    return NULL;
}

void event_loop_destroy(event_loop *loop) {
    if (loop->daemon)
        MHD_stop_daemon(loop->daemon);
    request_threads_finish(&loop->http.threads);
    tokens_finish(&loop->reload.tokens);
    linger_finish(&loop->http.lingering);
    close(loop->http.finished[0]);
    close(loop->http.finished[1]);
    close(loop->signals);
    octray_free(NULL, loop);
}

/* Runs on a thread of its own, and wakes the network thread as finished work does. */
static void read_tokens(void *argument) {
    event_loop *loop = argument;
    token_reload *reload = &loop->reload;
    reload->ok =
        tokens_load(&reload->tokens, loop->http.server->settings->token_file, &reload->error);
    reload->is_done = true;
    http_report_finished(&loop->http, NULL);
}

static void start_reload(event_loop *loop) {
    token_reload *reload = &loop->reload;
    reload->is_wanted = reload->is_running;
    if (reload->is_running)
        return;
    reload->is_running =
        request_threads_start(&loop->http.threads, (thread_job){read_tokens, loop}, &reload->error);
    if (!reload->is_running)
        log_notice(loop->http.server->log, "kept the old tokens: no thread could read the file");
}

static void end_reload(event_loop *loop) {
    server_state *server = loop->http.server;
    token_reload *reload = &loop->reload;
    if (!atomic_exchange(&reload->is_done, false))
        return;
    if (reload->ok) {
        tokens_finish(&server->access.tokens);
        server->access.tokens = reload->tokens;
        reload->tokens = (token_set){0};
    } else {
        octray_error_set(&reload->error, reload->error.kind, "kept the old tokens: %s",
                         reload->error.message);
    }
    log_notice(server->log, reload->ok ? "read the token file again" : reload->error.message);
    reload->is_running = false;
    if (reload->is_wanted)
        start_reload(loop);
}

static void handle_signal(event_loop *loop) {
    server_state *server = loop->http.server;
    struct signalfd_siginfo received;
    if (read(loop->signals, &received, sizeof received) != sizeof received)
        return;
    if (received.ssi_signo == SIGHUP) {
        start_reload(loop);
    } else if (loop->http.draining) {
        loop->hurried = true;
    } else {
        loop->http.draining = true;
        /* Clients that have connected already are served, where closing would reset them. */
        MHD_run(loop->daemon);
        close(MHD_quiesce_daemon(loop->daemon));
        log_notice(server->log, "finishing the running requests; a second signal stops them");
    }
}

static void resume_finished(event_loop *loop) {
    void *finished[64];
    ssize_t size = read(loop->http.finished[0], finished, sizeof finished);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *finished; i++)
        if (finished[i])
            exchange_resume(finished[i]);
        else
            end_reload(loop);
}

static void check_all_timeouts(event_loop *loop) {
    double now = clock_seconds();
    if (now - loop->checked < TIMEOUT_CHECK_MILLISECONDS * 1e-3)
        return;
    loop->checked = now;
    for (http_connection *connection = LIST_FIRST(&loop->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        if (loop->hurried && connection->stage == STAGE_WORKING)
            exchange_stop(connection, PROBLEM_SHUTTING_DOWN);
        check_timeouts(connection, now);
    }
    linger_expire(&loop->http.lingering, now - loop->http.server->settings->client_timeout);
}

/* libmicrohttpd aborts if it is stopped with a connection suspended, so work is always awaited. */
static bool may_exit(const event_loop *loop) {
    if (!loop->http.draining || loop->http.server->queue_length > 0)
        return false;
    for (const http_connection *connection = LIST_FIRST(&loop->connections);
         connection && !loop->hurried; connection = LIST_NEXT(connection, link))
        if (connection->stage != STAGE_WAITING)
            return false;
    return true;
}

/* No timeout is set in libmicrohttpd, so it names one only when it has work left over. If it was at
 * its limit of connections, it listens again only in the run after one has closed. */
static bool has_work_left(const event_loop *loop) {
    return loop->vacated || MHD_get_timeout(loop->daemon, &(MHD_UNSIGNED_LONG_LONG){0}) == MHD_YES;
}

/* A run moves only a few kilobytes of a body, so several share the cost of one `poll`. */
static void move_bytes(event_loop *loop) {
    double until = clock_seconds() + longest_turn;
    do {
        loop->vacated = false;
        MHD_run(loop->daemon);
    } while (has_work_left(loop) && clock_seconds() < until);
}

static int milliseconds_to_wait(const event_loop *loop) {
    if (has_work_left(loop))
        return 0;
    bool idle = LIST_EMPTY(&loop->connections) && loop->http.lingering.count == 0;
    return idle ? -1 : TIMEOUT_CHECK_MILLISECONDS;
}

void event_loop_run(event_loop *loop) {
    enum {
        SOCKETS,
        FINISHED,
        LINGERING,
        SIGNALS,
        SOURCE_COUNT,
    };
    struct pollfd sources[SOURCE_COUNT] = {
        [SOCKETS] = {MHD_get_daemon_info(loop->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN,
                     0},
        [FINISHED] = {loop->http.finished[0], POLLIN, 0},
        [LINGERING] = {loop->http.lingering.poller, POLLIN, 0},
        [SIGNALS] = {loop->signals, POLLIN, 0},
    };
    while (!may_exit(loop)) {
        if (poll(sources, SOURCE_COUNT, milliseconds_to_wait(loop)) < 0)
            continue;
        if (sources[SIGNALS].revents)
            handle_signal(loop);
        if (sources[FINISHED].revents)
            resume_finished(loop);
        if (sources[LINGERING].revents)
            linger_discard(&loop->http.lingering);
        move_bytes(loop);
        check_all_timeouts(loop);
    }
}
