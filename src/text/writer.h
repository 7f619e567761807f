/* Builds text, plain or JSON, in a buffer. A failure sticks, so callers check once, at the end.
 *
 *     json_open(&writer, NULL, '{');
 *     json_put_integer(&writer, "triangles", 12);
 *     json_close(&writer, '}');
 */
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

/* Each of these writes one JSON value, and the comma before it. `key` names it within an object,
 * and is NULL elsewhere. Strings come out as valid UTF-8, whatever went in. A NULL string and a
 * number that is not finite come out as null. Numbers read back exactly. */
void json_put_string(text_writer *writer, const char *key, const char *text);
void json_put_text(text_writer *writer, const char *key, const char *text, size_t size);
void json_put_number(text_writer *writer, const char *key, double number);
void json_put_numbers(text_writer *writer, const char *key, const double *numbers, size_t count);
void json_put_integer(text_writer *writer, const char *key, int64_t number);
void json_put_boolean(text_writer *writer, const char *key, bool flag);
void json_put_raw(text_writer *writer, const char *key, const char *json, size_t size);

/* `bracket` is '{' or '[', and then '}' or ']'. */
void json_open(text_writer *writer, const char *key, char bracket);
void json_close(text_writer *writer, char bracket);

#endif
