#include "server/heap.h"

#include <malloc.h>
#include <sys/resource.h>

#ifdef __GLIBC__

enum {
    ARENAS = 4,
    LARGEST_REUSED = 32 << 20, /* glibc's own ceiling */
};

/* Freed blocks are worth keeping, as fresh pages cost a fault each. But left alone, glibc keeps up to
 * 64 MiB in each of eight arenas for every core of the host, whatever the container's limit. These
 * settings hold that to an eighth of the budget. */
void heap_configure(size_t memory_budget) {
    size_t share = memory_budget / 8 / ARENAS / 2;
    int largest_reused = share < LARGEST_REUSED ? (int)share : LARGEST_REUSED;
    mallopt(M_MMAP_THRESHOLD, largest_reused);
    mallopt(M_TRIM_THRESHOLD, 2 * largest_reused);

    /* Each further arena takes 64 MiB of address space, used or not. */
    struct rlimit space;
    getrlimit(RLIMIT_AS, &space);
    mallopt(M_ARENA_MAX, space.rlim_cur == RLIM_INFINITY ? ARENAS : 1);
}

void heap_trim(void) {
    malloc_trim(0);
}

#else

void heap_configure(size_t memory_budget) {
    (void)memory_budget;
}

void heap_trim(void) {
}

#endif
