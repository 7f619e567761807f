#ifndef OS_THREAD_H
#define OS_THREAD_H

#include <pthread.h>

#include "octray/error.h"

/* Starts a joinable thread that takes no signals. `name`, of 15 bytes at most, shows in top. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  octray_error *error);

#endif
