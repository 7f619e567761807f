#include "os/thread.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernels' rays in flight need 2 MB, and thread-local storage comes out of the stack too.
 * Hundreds of stacks of the usual 8 MiB would exhaust a limit on address space. */
enum {
    STACK_SIZE = 3 << 20
};

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  octray_error *error) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (failure)
        return octray_fail(error, OCTRAY_NO_MEMORY, "cannot start a thread: %s", strerror(failure));
    pthread_setname_np(*thread, name);
    return true;
}

void thread_prefer_short_turns(void) {
    static const uint64_t turn_nanoseconds = 300000;
    /* The kernel's `struct sched_attr`, which most C libraries do not declare. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.runtime = turn_nanoseconds;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}
