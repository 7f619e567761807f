/* Hosts for testing code that borrows threads and memory. */
#ifndef SUPPORT_HOSTS_H
#define SUPPORT_HOSTS_H

#include <stdatomic.h>

#include "octray/host.h"

typedef struct test_host {
    octray_host host;
    size_t threads;
    size_t refused;    /* the reservation to refuse, counted from 1; 0 for none */
    size_t stop_after; /* how often `stopped` says no before it says yes; 0 for always no */
    atomic_size_t reservations, polls;
    atomic_size_t held, peak; /* in bytes */
} test_host;

/* Runs tasks on `threads` threads (16 at most), the last index first. */
void test_host_init(test_host *host, size_t threads);

#endif
