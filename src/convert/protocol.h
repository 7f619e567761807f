/* What the daemon and octray-convert say to each other, over the converter's standard input and
 * output. The daemon writes only when a message asks it to. */
#ifndef CONVERT_PROTOCOL_H
#define CONVERT_PROTOCOL_H

#include <stdint.h>

#define CONVERTER_NAME "octray-convert"

enum {
    /* A daemon may outlive the converter that was installed with it. */
    PROTOCOL_VERSION = 1,
    /* The converter's exit status if the daemon has gone, or is no daemon. */
    EXIT_NO_DAEMON = 2,
};

typedef struct conversion_job {
    uint32_t version, kind;
    uint64_t input_size;
} conversion_job;

typedef enum message_type {
    MESSAGE_WANT_INPUT = 1, /* answered by the input */
    MESSAGE_WANT_MEMORY,    /* answered by one byte, once the limit is higher by `size` */
    MESSAGE_OUTPUT_SIZE,    /* sent once; the job is done when that much output has come */
    MESSAGE_OUTPUT,         /* `size` bytes follow */
    MESSAGE_WANT_JOB,       /* sent first, once the libraries are loaded; answered by the job */
    MESSAGE_FAILURE,        /* `size` bytes of text follow */
} message_type;

/* What a failure of the kind OCTRAY_TOO_LARGE has passed. */
typedef enum conversion_limit {
    LIMIT_PIXELS,
    LIMIT_NODES,
    LIMIT_DEPTH,
    LIMIT_COUNT,
} conversion_limit;

typedef struct converter_message {
    uint32_t type;
    uint16_t error_kind, limit; /* of a failure */
    uint64_t size;
    int64_t line, offset; /* of a failure, or -1 */
} converter_message;

#endif
