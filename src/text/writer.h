/* Builds text in a buffer. A failure sticks, so callers check once, at the end. */
#ifndef TEXT_WRITER_H
#define TEXT_WRITER_H

#include "octray/host.h"

typedef struct text_writer {
    char *text; /* `size` bytes and a NUL; NULL until a growing writer has written something */
    size_t size, capacity;
    const octray_host *host;
    octray_error *error; /* NULL for a fixed buffer */
    bool failed;
    bool ascii; /* set it to have JSON strings escape all else, as a header needs */
    bool needs_comma;
} text_writer;

/* Grows as needed, and fills `error` if it cannot. The caller passes `text` to `octray_free`, on
 * failure too. */
text_writer writer_growing(const octray_host *host, octray_error *error);

/* Never allocates. It fails at the first piece that does not fit, and keeps those before it. */
text_writer writer_over(char *buffer, size_t capacity);

void writer_append(text_writer *writer, const char *bytes, size_t size);
void writer_print(text_writer *writer, const char *format, ...) OCTRAY_PRINTF(2, 3);

#endif
