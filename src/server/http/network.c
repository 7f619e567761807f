#include "server/http/network.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/address.h"
#include "server/http/exchange.h"
#include "server/http/patrol.h"

/* In seconds. Finished work waits at most this long to be noticed. */
static const double longest_turn = 100e-6;

typedef struct token_reload {
    bool is_running, is_wanted; /* the second means once more, since the file may have changed */
    atomic_bool is_done;        /* hands the rest back to the network thread */
    bool ok;
    token_set tokens;
    octray_error error;
} token_reload;

struct http_network {
    http_site site;
    token_reload reload;
    struct MHD_Daemon *daemon;
    LIST_HEAD(, http_connection) connections;
    int signals;
    bool hurried; /* it has been asked to stop twice */
    bool vacated; /* a connection closed in libmicrohttpd's last run */
    double patrolled;
};

static http_connection *open_connection(http_network *network, struct MHD_Connection *handle) {
    octray_error ignored;
    http_connection *connection = octray_allocate_zeroed(NULL, 1, sizeof *connection, &ignored);
    if (!connection)
        return NULL;
    connection->site = &network->site;
    connection->handle = handle;
    connection->socket =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    address_print(MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
                  connection->client);
    connection_enter(connection, STAGE_WAITING, clock_seconds());
    LIST_INSERT_HEAD(&network->connections, connection, link);
    network->site.server->connection_count++;
    return connection;
}

static void on_connection(void *argument, struct MHD_Connection *handle, void **context,
                          enum MHD_ConnectionNotificationCode event) {
    http_network *network = argument;
    http_connection *connection = *context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = open_connection(network, handle);
    } else if (connection) {
        LIST_REMOVE(connection, link);
        network->site.server->connection_count--;
        network->vacated = true;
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

http_network *network_create(server_state *server, int listener, octray_error *error) {
    http_network *network = octray_allocate(NULL, 1, sizeof *network, error);
    if (!network)
        return NULL;
    *network = (http_network){
        .site = {server, .finished = {-1, -1}},
        .signals = take_signals(server->settings),
    };
    http_site *site = &network->site;
    runners_init(&site->runners, (runner_errand){trim_heap, &server->heap});
    linger_init(&site->lingering, server->settings->max_connections);
    if (network->signals >= 0 && site->lingering.poller >= 0 &&
        pipe2(site->finished, O_CLOEXEC) == 0 &&
        getentropy(&site->next_request_id, sizeof site->next_request_id) == 0)
        network->daemon =
            MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request,
                             NULL, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
                             (unsigned)server->settings->max_connections,
                             MHD_OPTION_NOTIFY_CONNECTION, on_connection, network,
                             MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL, MHD_OPTION_END);
    if (network->daemon)
        return network;
    octray_error_set(error, OCTRAY_SYSTEM, "cannot start serving: %s", strerror(errno));
    network_destroy(network);
    return NULL;
}

void network_destroy(http_network *network) {
    if (network->daemon)
        MHD_stop_daemon(network->daemon);
    runners_finish(&network->site.runners);
    tokens_finish(&network->reload.tokens);
    linger_finish(&network->site.lingering);
    close(network->site.finished[0]);
    close(network->site.finished[1]);
    close(network->signals);
    octray_free(NULL, network);
}

/* Runs on a thread of its own, and wakes the network thread as finished work does. */
static void read_tokens(void *argument) {
    http_network *network = argument;
    token_reload *reload = &network->reload;
    reload->ok =
        tokens_load(&reload->tokens, network->site.server->settings->token_file, &reload->error);
    reload->is_done = true;
    site_report_finished(&network->site, NULL);
}

static void start_reload(http_network *network) {
    token_reload *reload = &network->reload;
    reload->is_wanted = reload->is_running;
    if (reload->is_running)
        return;
    reload->is_running = runners_start(&network->site.runners,
                                       (runner_errand){read_tokens, network}, &reload->error);
    if (!reload->is_running)
        log_notice(network->site.server->log, "kept the old tokens: no thread could read the file");
}

static void end_reload(http_network *network) {
    server_state *server = network->site.server;
    token_reload *reload = &network->reload;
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
        start_reload(network);
}

static void heed_signal(http_network *network) {
    server_state *server = network->site.server;
    struct signalfd_siginfo received;
    if (read(network->signals, &received, sizeof received) != sizeof received)
        return;
    if (received.ssi_signo == SIGHUP) {
        start_reload(network);
    } else if (network->site.draining) {
        network->hurried = true;
    } else {
        network->site.draining = true;
        /* Clients that have connected already are served, where closing would reset them. */
        MHD_run(network->daemon);
        close(MHD_quiesce_daemon(network->daemon));
        log_notice(server->log, "finishing the running requests; a second signal stops them");
    }
}

static void resume_finished(http_network *network) {
    void *finished[64];
    ssize_t size = read(network->site.finished[0], finished, sizeof finished);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *finished; i++)
        if (finished[i])
            exchange_resume(finished[i]);
        else
            end_reload(network);
}

static void patrol(http_network *network) {
    double now = clock_seconds();
    if (now - network->patrolled < PATROL_MILLISECONDS * 1e-3)
        return;
    network->patrolled = now;
    for (http_connection *connection = LIST_FIRST(&network->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        if (network->hurried && connection->stage == STAGE_WORKING)
            exchange_stop(connection, PROBLEM_SHUTTING_DOWN);
        patrol_visit(connection, now);
    }
    linger_expire(&network->site.lingering, now - network->site.server->settings->client_timeout);
}

/* libmicrohttpd aborts if it is stopped with a connection suspended, so work is always awaited. */
static bool may_exit(const http_network *network) {
    if (!network->site.draining || network->site.server->queue_length > 0)
        return false;
    for (const http_connection *connection = LIST_FIRST(&network->connections);
         connection && !network->hurried; connection = LIST_NEXT(connection, link))
        if (connection->stage != STAGE_WAITING)
            return false;
    return true;
}

/* No timeout is set in libmicrohttpd, so it names one only when it has work left over. If it was at
 * its limit of connections, it listens again only in the run after one has closed. */
static bool has_work_left(const http_network *network) {
    return network->vacated ||
           MHD_get_timeout(network->daemon, &(MHD_UNSIGNED_LONG_LONG){0}) == MHD_YES;
}

/* A run moves only a few kilobytes of a body, so several share the cost of one `poll`. */
static void move_bytes(http_network *network) {
    double until = clock_seconds() + longest_turn;
    do {
        network->vacated = false;
        MHD_run(network->daemon);
    } while (has_work_left(network) && clock_seconds() < until);
}

static int milliseconds_to_wait(const http_network *network) {
    if (has_work_left(network))
        return 0;
    bool idle = LIST_EMPTY(&network->connections) && network->site.lingering.count == 0;
    return idle ? -1 : PATROL_MILLISECONDS;
}

void network_run(http_network *network) {
    enum {
        SOCKETS,
        FINISHED,
        LINGERING,
        SIGNALS,
        SOURCE_COUNT,
    };
    struct pollfd sources[SOURCE_COUNT] = {
        [SOCKETS] = {MHD_get_daemon_info(network->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                     POLLIN, 0},
        [FINISHED] = {network->site.finished[0], POLLIN, 0},
        [LINGERING] = {network->site.lingering.poller, POLLIN, 0},
        [SIGNALS] = {network->signals, POLLIN, 0},
    };
    while (!may_exit(network)) {
        if (poll(sources, SOURCE_COUNT, milliseconds_to_wait(network)) < 0)
            continue;
        if (sources[SIGNALS].revents)
            heed_signal(network);
        if (sources[FINISHED].revents)
            resume_finished(network);
        if (sources[LINGERING].revents)
            linger_discard(&network->site.lingering);
        move_bytes(network);
        patrol(network);
    }
}
