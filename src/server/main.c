#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/companions.h"
#include "server/http/event_loop.h"
#include "server/http/listener.h"
#include "server/runtime/request_host.h"

enum {
    EXIT_USAGE = 2
};

/* Each connection is a descriptor, and the soft limit is only there for users of `select`. */
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool register_file(server_state *server, const char *path, octray_error *error) {
    size_t size, max_size = server->settings->limits.body;
    char *bytes = companions_read(path, max_size, &size, error);
    request_host resources;
    request_host_init(&resources, server->pool, &server->budget);
    catalog_summary summary = {0};
    catalog_upload upload = {bytes, size, max_size, .name = basename(path)};
    bool ok = bytes && catalog_add_mesh(server->catalog, &upload, &summary, &resources.host, error);
    octray_free(NULL, summary.json);
    octray_free(NULL, bytes);
    request_host_finish(&resources);
    heap_trim(&server->heap);
    if (ok) {
        printf("%s  %s\n", summary.id.text, path);
        return true;
    }
    if (!bytes)
        return false;
    const char *limit = error->limit;
    octray_error_set(error, error->kind, "%s: %s", path, error->message);
    error->limit = limit;
    return false;
}

static bool check_exposure(const server_settings *settings, const listening_socket *listener,
                           octray_error *error) {
    return listener->loopback || settings->token_file || settings->allow_anonymous ||
           octray_fail(error, OCTRAY_INVALID,
                       "anyone who can reach %s could upload, read and delete meshes; give "
                       "--token-file, or --allow-anonymous if that is meant",
                       settings->host);
}

static void announce(const server_settings *settings, const listening_socket *listener) {
    bool bare_ipv6 = strchr(settings->host, ':') && settings->host[0] != '[';
    printf("listening on http://%s%s%s:%zu\n", bare_ipv6 ? "[" : "", settings->host,
           bare_ipv6 ? "]" : "", listener->port);
    fflush(stdout);
}

static bool serve(const server_settings *settings, octray_error *error) {
    listening_socket listener;
    if (!address_listen(settings->host, settings->port, &listener, error) ||
        !check_exposure(settings, &listener, error))
        return false;
    server_state server;
    bool ok = state_init(&server, settings, listener.loopback, error);
    for (size_t i = 0; ok && i < settings->file_count; i++)
        ok = register_file(&server, settings->files[i], error);
    event_loop *loop = ok ? event_loop_create(&server, listener.descriptor, error) : NULL;
    if (loop) {
        announce(settings, &listener);
        event_loop_run(loop);
        event_loop_destroy(loop);
    }
    state_finish(&server);
    return loop != NULL;
}

static int report(const octray_error *error, int status) {
    char detail[PROBLEM_MAX_DETAIL];
    fprintf(stderr, "octrayd: %s\n", problem_detail(error, detail));
    return status;
}

int main(int count, char **arguments) {
    /* A closed pipe, or a file past `ulimit -f`, is then an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    allow_many_files();

    server_settings settings;
    octray_error error;
    if (!settings_read(&settings, count, arguments, system_limits_measure(""), &error))
        return report(&error, EXIT_USAGE);
    bool ok = true;
    if (settings.help)
        settings_print_help(stdout);
    else if (settings.version)
        puts("octrayd " OCTRAY_VERSION);
    else if (settings.health_check)
        ok = address_check_health(settings.host, settings.port, &error);
    else
        ok = serve(&settings, &error);
    return ok ? EXIT_SUCCESS : report(&error, EXIT_FAILURE);
}
