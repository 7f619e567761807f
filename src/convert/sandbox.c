#include "convert/sandbox.h"

#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static const struct {
    int call;
    unsigned condition_count;
    struct scmp_arg_cmp conditions[2];
} allowed[] = {
    {SCMP_SYS(read), 1, {{0, SCMP_CMP_EQ, STDIN_FILENO, 0}}},
    {SCMP_SYS(write), 1, {{0, SCMP_CMP_LE, STDERR_FILENO, 0}}},
    /* Only such mappings count towards the limit on data. */
    {SCMP_SYS(mmap),
     2,
     {{2, SCMP_CMP_EQ, PROT_READ | PROT_WRITE, 0},
      {3, SCMP_CMP_EQ, MAP_PRIVATE | MAP_ANONYMOUS, 0}}},
    {.call = SCMP_SYS(brk)},
    {.call = SCMP_SYS(mremap)},
    {.call = SCMP_SYS(munmap)},
    {.call = SCMP_SYS(futex)},     /* `pthread_once` wakes its waiters even if there are none */
    {.call = SCMP_SYS(getrandom)}, /* expat salts its hash tables */
    {.call = SCMP_SYS(restart_syscall)},
    {.call = SCMP_SYS(exit_group)},
};

int sandbox_enter(void) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
        return errno;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? 0 : -ENOMEM;
    for (size_t i = 0; result == 0 && i < sizeof allowed / sizeof *allowed; i++)
        result = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, allowed[i].call,
                                        allowed[i].condition_count, allowed[i].conditions);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    return -result;
}
