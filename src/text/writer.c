#include "text/writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Most texts are short, and then take one allocation. */
enum {
    FIRST_CAPACITY = 256
};

text_writer writer_growing(const octray_host *host, octray_error *error) {
    return (text_writer){.host = host, .error = error};
}

text_writer writer_over(char *buffer, size_t capacity) {
    buffer[0] = '\0';
    return (text_writer){.text = buffer, .capacity = capacity};
}

/* Lengthens the text by `size` bytes, and returns where they go. */
static char *extend(text_writer *writer, size_t size) {
    size_t needed = writer->size + size + 1;
    if (!writer->failed && needed > writer->capacity)
        writer->failed =
            !writer->error || !octray_grow(writer->host, &writer->text, &writer->capacity,
                                           needed + FIRST_CAPACITY, 1, writer->error);
    if (writer->failed)
        return NULL;
    writer->size += size;
    writer->text[writer->size] = '\0';
    return writer->text + writer->size - size;
}

void writer_append(text_writer *writer, const char *bytes, size_t size) {
    char *out = extend(writer, size);
    if (out && size > 0)
        memcpy(out, bytes, size);
}

void writer_print(text_writer *writer, const char *format, ...) {
    va_list measuring, printing;
    va_start(measuring, format);
    va_copy(printing, measuring);
    char brief[FIRST_CAPACITY];
    size_t size = (size_t)vsnprintf(brief, sizeof brief, format, measuring);
    char *out = extend(writer, size);
    if (out && size < sizeof brief)
        memcpy(out, brief, size);
    else if (out)
        vsnprintf(out, size + 1, format, printing);
    va_end(printing);
    va_end(measuring);
}
