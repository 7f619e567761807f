#include "json/writer.h"

#include <math.h>
#include <string.h>

#include "text/number.h"
#include "text/utf8.h"

static void append_character(text_writer *writer, uint32_t code) {
    char bytes[UTF8_MAX_LENGTH];
    if (code == '"' || code == '\\' || code == '\n')
        writer_print(writer, "\\%c", code == '\n' ? 'n' : (char)code);
    else if (code >= 0xa0 && !writer->ascii)
        writer_append(writer, bytes, utf8_encode(bytes, code) - bytes);
    else if (code < 0x10000)
        writer_print(writer, "\\u%04x", code);
    else
        writer_print(writer, "\\u%04x\\u%04x", 0xd800 + ((code - 0x10000) >> 10),
                     0xdc00 + (code & 0x3ff));
}

static void append_quoted(text_writer *writer, const char *text, size_t size) {
    writer_append(writer, "\"", 1);
    for (const char *end = text + size; text < end;) {
        const char *plain = text;
        while (text < end && *text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            text++;
        writer_append(writer, plain, text - plain);
        if (text < end)
            append_character(writer, utf8_decode(&text, end));
    }
    writer_append(writer, "\"", 1);
}

static void begin_value(text_writer *writer, const char *key) {
    if (writer->needs_comma)
        writer_append(writer, ",", 1);
    writer->needs_comma = true;
    if (key) {
        append_quoted(writer, key, strlen(key));
        writer_append(writer, ":", 1);
    }
}

void json_put_raw(text_writer *writer, const char *key, const char *json, size_t size) {
    begin_value(writer, key);
    writer_append(writer, json, size);
}

void json_put_text(text_writer *writer, const char *key, const char *text, size_t size) {
    begin_value(writer, key);
    append_quoted(writer, text, size);
}

void json_put_string(text_writer *writer, const char *key, const char *text) {
    if (text)
        json_put_text(writer, key, text, strlen(text));
    else
        json_put_raw(writer, key, "null", 4);
}

void json_put_number(text_writer *writer, const char *key, double number) {
    char digits[NUMBER_MAX_LENGTH];
    if (isfinite(number))
        json_put_raw(writer, key, digits, number_print_double(digits, number + 0.0) - digits);
    else
        json_put_string(writer, key, NULL);
}

void json_put_numbers(text_writer *writer, const char *key, const double *numbers, size_t count) {
    json_open(writer, key, '[');
    for (size_t i = 0; i < count; i++)
        json_put_number(writer, NULL, numbers[i]);
    json_close(writer, ']');
}

void json_put_integer(text_writer *writer, const char *key, int64_t number) {
    char digits[NUMBER_MAX_LENGTH];
    json_put_raw(writer, key, digits, number_print_integer(digits, number) - digits);
}

void json_put_boolean(text_writer *writer, const char *key, bool flag) {
    json_put_raw(writer, key, flag ? "true" : "false", flag ? 4 : 5);
}

void json_open(text_writer *writer, const char *key, char bracket) {
    json_put_raw(writer, key, &bracket, 1);
    writer->needs_comma = false;
}

void json_close(text_writer *writer, char bracket) {
    writer_append(writer, &bracket, 1);
    writer->needs_comma = true;
}

void json_pointer_add_key(text_writer *pointer, const char *key) {
    writer_append(pointer, "/", 1);
    for (; *key; key++)
        if (*key == '~' || *key == '/')
            writer_append(pointer, *key == '~' ? "~0" : "~1", 2);
        else
            writer_append(pointer, key, 1);
}
