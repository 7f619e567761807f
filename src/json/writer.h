/* Writes JSON into a `text_writer`.
 *
 *     json_open(&writer, NULL, '{');
 *     json_put_integer(&writer, "triangles", 12);
 *     json_close(&writer, '}');
 */
#ifndef JSON_WRITER_H
#define JSON_WRITER_H

#include "text/writer.h"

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

/* Appends a member's name to a JSON pointer (RFC 6901). */
void json_pointer_add_key(text_writer *pointer, const char *key);

#endif
