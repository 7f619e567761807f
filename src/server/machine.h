/* What this process may use, which in a container is less than the machine has. */
#ifndef SERVER_MACHINE_H
#define SERVER_MACHINE_H

#include <stddef.h>

typedef struct machine_share {
    size_t cpus;   /* at least 1 */
    size_t memory; /* in bytes */
    size_t files;  /* that may be open at once */
} machine_share;

/* The least that the hardware, the affinity mask, the resource limits and the control groups allow.
 * `root` goes before /proc and /sys: it is "" but in tests. */
machine_share machine_measure(const char *root);

#endif
