#ifndef OS_THREAD_H
#define OS_THREAD_H

#include <pthread.h>

#include "octray/error.h"

/* Starts a joinable thread that takes no signals. `name`, of 15 bytes at most, shows in top. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  octray_error *error);

/* Asks that the calling thread, and those that it starts, run sooner after they wake and for less
 * long. Their share of the CPU stays the same. Linux before 6.12 ignores it. */
void thread_prefer_short_turns(void);

#endif
