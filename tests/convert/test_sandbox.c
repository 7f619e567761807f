/* Each attempt is made by a child, once as it is and once in the sandbox. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "convert/sandbox.h"
#include "support/check.h"

/* The attempt's `errno`, or 0. A sanitizer's `_exit` needs more than the sandbox allows. */
static int outcome_of(bool (*attempt)(void), bool is_confined) {
    pid_t child = fork();
    if (child == 0) {
        bool is_ready = !is_confined || sandbox_enter() == 0;
        syscall(SYS_exit_group, !is_ready ? ENOSYS : attempt() ? 0 : errno);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void assert_denied(bool (*attempt)(void)) {
    assert_int_equal(outcome_of(attempt, false), 0);
    assert_int_equal(outcome_of(attempt, true), EPERM);
}

static bool open_file(void) {
    return open("/dev/null", O_RDONLY) >= 0;
}

static bool make_socket(void) {
    return socket(AF_INET, SOCK_STREAM, 0) >= 0;
}

static bool set_limit(void) {
    return setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0;
}

static bool map_memory(long sharing) {
    return syscall(SYS_mmap, 0L, 4096L, (long)(PROT_READ | PROT_WRITE), sharing | MAP_ANONYMOUS,
                   -1L, 0L) != -1;
}

static bool map_shared_memory(void) {
    return map_memory(MAP_SHARED);
}

static bool map_private_memory(void) {
    return map_memory(MAP_PRIVATE);
}

TEST(files_and_sockets_are_denied) {
    assert_denied(open_file);
    assert_denied(make_socket);
}

TEST(memory_can_be_had_only_within_the_limit) {
    assert_denied(set_limit);
    assert_denied(map_shared_memory);
    assert_int_equal(outcome_of(map_private_memory, true), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_and_sockets_are_denied),
        cmocka_unit_test(memory_can_be_had_only_within_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
