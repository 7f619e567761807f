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

__attribute__((noreturn)) void give_up_with(converter_message failure, const char *format, ...)
    OCTRAY_PRINTF(2, 3);

static inline converter_message failure_of(octray_error_kind kind, conversion_limit limit,
                                           int64_t line, int64_t offset) {
    converter_message failure = {MESSAGE_FAILURE, (uint16_t)kind, (uint16_t)limit, 0, line, offset};
    return failure;
}

#define give_up(kind, ...) give_up_with(failure_of(kind, LIMIT_COUNT, -1, -1), __VA_ARGS__)
#define give_up_at_line(line, kind, ...)                                                           \
    give_up_with(failure_of(kind, LIMIT_COUNT, (int64_t)(line), -1), __VA_ARGS__)
#define give_up_at_offset(offset, kind, ...)                                                       \
    give_up_with(failure_of(kind, LIMIT_COUNT, -1, offset), __VA_ARGS__)
#define give_up_at_limit(limit, ...)                                                               \
    give_up_with(failure_of(OCTRAY_TOO_LARGE, limit, -1, -1), __VA_ARGS__)

#ifdef __cplusplus
}
#endif
#endif
