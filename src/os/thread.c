#include "os/thread.h"

#include <signal.h>
#include <string.h>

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
