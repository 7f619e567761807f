/* The converter's end of the protocol. Nothing here allocates, and a process does one job, so a
 * failure reports itself and exits. */
#ifndef CONVERT_CHANNEL_H
#define CONVERT_CHANNEL_H

#include <stddef.h>

#include "convert/protocol.h"
#include "octray/error.h"

#ifdef __cplusplus
extern "C" {
#endif

conversion_job channel_receive_job(void);
void channel_receive_input(void *input, size_t size);

/* Returns once the process may take that much more. If it may not, the daemon kills it. */
void channel_ask_for_memory(size_t bytes);

/* States the output's size, which the writes must then add up to. */
void output_begin(size_t size);
void output_write(const void *bytes, size_t size);
void output_flush(void);

__attribute__((noreturn)) void give_up(octray_error_kind kind, const char *format, ...)
    OCTRAY_PRINTF(2, 3);
__attribute__((noreturn)) void give_up_at_limit(conversion_limit limit, const char *format, ...)
    OCTRAY_PRINTF(2, 3);

#ifdef __cplusplus
}
#endif
#endif
