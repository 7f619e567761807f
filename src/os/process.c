#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/file.h"

enum {
    POLL_MILLISECONDS = 10
};

bool process_path_beside(const char *name, char path[PATH_MAX], octray_error *error) {
    static const char link[] = "/proc/self/exe";
    char own[PATH_MAX] = "";
    if (readlink(link, own, sizeof own - 1) < 0)
        return file_fail(error, "follow", link);
    return snprintf(path, PATH_MAX, "%.*s%s", (int)(basename(own) - own), own, name) < PATH_MAX ||
           octray_fail(error, OCTRAY_SYSTEM, "the path to %s is too long", name);
}

/* Returns 0, or an `errno` value. */
static int spawn(pid_t *id, const char *path, int input, int output) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    bool is_planned =
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) == 0;
    char *arguments[] = {(char *)path, NULL}, *environment[] = {NULL};
    int failure =
        is_planned ? posix_spawn(id, path, &actions, &attributes, arguments, environment) : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static void close_if_open(int descriptor) {
    if (descriptor >= 0)
        close(descriptor);
}

bool process_start(child_process *child, const char *path, double patience, octray_error *error) {
    int input[2] = {-1, -1}, output[2] = {-1, -1};
    bool has_pipes = pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0 &&
                     fcntl(input[1], F_SETFL, O_NONBLOCK) == 0 &&
                     fcntl(output[0], F_SETFL, O_NONBLOCK) == 0;
    *child = (child_process){0, input[1], output[0], clock_seconds() + patience};
    int failure = has_pipes ? spawn(&child->id, path, input[0], output[1]) : errno;
    close_if_open(input[0]);
    close_if_open(output[1]);
    if (!failure)
        return true;
    close_if_open(input[1]);
    close_if_open(output[0]);
    bool may_pass = failure == ENOMEM || failure == EAGAIN || failure == EMFILE;
    return octray_fail(error, may_pass ? OCTRAY_NO_MEMORY : OCTRAY_SYSTEM, "cannot run %s: %s",
                       path, strerror(failure));
}

bool process_limit(const child_process *child, int resource, rlim_t value, octray_error *error) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    return prlimit(child->id, resource, &limit, NULL) == 0 || errno == ESRCH ||
           file_fail(error, "limit", "a child process");
}

static bool transfer(const child_process *child, struct pollfd pipe_end, char *bytes, size_t size,
                     const octray_host *host, octray_error *error) {
    while (size > 0) {
        if (!octray_keep_going(host, error))
            return false;
        if (clock_seconds() > child->give_up_at)
            return octray_fail(error, OCTRAY_NO_MEMORY, "a child process has stalled");
        ssize_t count = pipe_end.events == POLLIN ? read(pipe_end.fd, bytes, size)
                                                  : write(pipe_end.fd, bytes, size);
        if (count > 0) {
            bytes += count;
            size -= count;
        } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            poll(&pipe_end, 1, POLL_MILLISECONDS);
        } else {
            return octray_fail(error, OCTRAY_NOT_FOUND, "a child process has ended");
        }
    }
    return true;
}

bool process_send(const child_process *child, const void *bytes, size_t size,
                  const octray_host *host, octray_error *error) {
    return transfer(child, (struct pollfd){child->input, POLLOUT, 0}, (char *)bytes, size, host,
                    error);
}

bool process_receive(const child_process *child, void *bytes, size_t size, const octray_host *host,
                     octray_error *error) {
    return transfer(child, (struct pollfd){child->output, POLLIN, 0}, bytes, size, host, error);
}

int process_finish(child_process *child) {
    int status = 0;
    kill(child->id, SIGKILL);
    while (waitpid(child->id, &status, 0) < 0 && errno == EINTR)
        continue;
    close(child->input);
    close(child->output);
    return status;
}
