#ifndef CONVERT_SANDBOX_H
#define CONVERT_SANDBOX_H

/* From here on the process can only compute, manage its private memory and use its three standard
 * streams, and it dies with its parent. Any other system call fails with EPERM. Returns 0, or an
 * `errno` value. */
int sandbox_enter(void);

#endif
