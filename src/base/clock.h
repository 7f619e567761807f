#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <pthread.h>
#include <time.h>

static inline double clock_seconds_of(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Seconds since an arbitrary moment. Never goes back. */
static inline double clock_seconds(void) {
    return clock_seconds_of(CLOCK_MONOTONIC);
}

/* As `pthread_cond_wait`, for less than a second at most. */
static inline void clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double seconds) {
    static const long second = 1000 * 1000 * 1000;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += (long)(seconds * (double)second);
    until.tv_sec += until.tv_nsec / second;
    until.tv_nsec %= second;
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}

#endif
