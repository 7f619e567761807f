/* What this process may use, which in a container is less than the machine has. */
#ifndef OS_SYSTEM_LIMITS_H
#define OS_SYSTEM_LIMITS_H

#include <stddef.h>

typedef struct system_limits {
    size_t cpus;   /* at least 1 */
    size_t memory; /* in bytes */
    size_t files;  /* that may be open at once */
} system_limits;

/* The least that the hardware, the affinity mask, the resource limits and the control groups allow.
 * `root` goes before /proc and /sys: it is "" but in tests. */
system_limits system_limits_measure(const char *root);

#endif
