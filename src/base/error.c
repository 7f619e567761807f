#include "octray/error.h"

#include <stdarg.h>
#include <stdio.h>

void octray_error_set(octray_error *error, octray_error_kind kind, const char *format, ...) {
    /* The arguments may quote the message that this one replaces. */
    octray_error filled = {.kind = kind, .line = -1, .offset = -1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(filled.message, sizeof filled.message, format, arguments);
    va_end(arguments);
    *error = filled;
}

void octray_error_point_at(octray_error *error, const char *format, ...) {
    char pointer[sizeof error->pointer];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(pointer, sizeof pointer, format, arguments);
    va_end(arguments);
    snprintf(error->pointer, sizeof error->pointer, "%s", pointer);
}
