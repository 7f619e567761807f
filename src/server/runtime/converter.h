/* Runs octray-convert, once for each file. The memory that it takes is reserved from the request's
 * host as it asks for it, and whatever becomes of it costs only that request. Safe on any thread.
 */
#ifndef SERVER_RUNTIME_CONVERTER_H
#define SERVER_RUNTIME_CONVERTER_H

#include <limits.h>

#include "formats/converter.h"

typedef struct converter_program {
    char path[PATH_MAX];
} converter_program;

/* Expects it beside the daemon, but does not miss it before a file needs it. */
bool converter_locate(converter_program *program, octray_error *error);

/* Borrows `program`. */
file_converter converter_of(converter_program *program);

#endif
