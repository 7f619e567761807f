/* Reads JSON in one pass, in place and with no tree. The text needs no final NUL.
 *
 *     for (json_cursor item = json_enter(scanner); json_next(scanner, &item);)
 *         if (!json_read_number(scanner, &numbers[item.index]))
 *             return false;
 *     return !scanner->failed;
 *
 * Beyond RFC 8259 it reads NaN, Infinity and -Infinity as numbers, because Python writes them. */
#ifndef JSON_SCANNER_H
#define JSON_SCANNER_H

#include <stddef.h>

#include "octray/error.h"

enum {
    JSON_MAX_DEPTH = 128,
    JSON_MAX_KEY = 64,
};

typedef enum json_kind {
    JSON_NOTHING, /* the end of the text, or a byte that starts no value */
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_STRING,
    JSON_NUMBER,
    JSON_BOOLEAN,
    JSON_NULL,
} json_kind;

/* A plain value: copy it to look ahead, or to come back to a place. A syntax error sets `failed`,
 * and fills `error` as OCTRAY_MALFORMED with its line and offset. */
typedef struct json_scanner {
    const char *start, *at, *end;
    octray_error *error;
    bool failed;
} json_scanner;

/* A walk through one array or object. */
typedef struct json_cursor {
    size_t index; /* of the current item; after the last one, their count */
    char closer;
    char key[JSON_MAX_KEY]; /* in an object, the member's name, as `json_read_string` gives it */
} json_cursor;

/* Starts past any UTF-8 byte order mark. */
json_scanner json_scan(const char *text, size_t size, octray_error *error);

/* Moves past white space, and returns the byte there, or NUL at the end. */
static inline char json_next_byte(json_scanner *scanner) {
    for (; scanner->at < scanner->end; scanner->at++) {
        char byte = *scanner->at;
        if (byte > ' ' || (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t'))
            return byte;
    }
    return '\0';
}

/* Moves past `byte` if it is next. */
static inline bool json_take(json_scanner *scanner, char byte) {
    bool found = json_next_byte(scanner) == byte;
    scanner->at += found;
    return found;
}

/* Moves to the next value, and tells its kind by its first byte. */
json_kind json_peek(json_scanner *scanner);

/* "an object", "a list" and so on, for messages. */
const char *json_kind_name(json_kind kind);

/* Steps into the array or object that is next. */
json_cursor json_enter(json_scanner *scanner);

/* Moves to the next item, which the caller must then read or skip. False after the last one, and
 * once the scanner has failed. */
bool json_next(json_scanner *scanner, json_cursor *cursor);

/* A value of another kind is a syntax error, so peek first to give a better message. */
bool json_read_number(json_scanner *scanner, double *number);

/* The usual case of `json_read_number`: gives the number's end, or NULL if only that can tell. */
const char *json_parse_number(const char *text, const char *end, double *number);

/* Writes what fits of the string, then a NUL. A NUL within it and a lone surrogate become U+FFFD;
 * other bytes are not checked. Unless NULL, `*length` is what the whole string takes. */
bool json_read_string(json_scanner *scanner, char *out, size_t capacity, size_t *length);

/* Moves past any one value, checking its syntax. */
bool json_skip(json_scanner *scanner);

/* Checks that only white space is left. */
bool json_end(json_scanner *scanner);

/* Fails with a syntax error here: "expected `what`". */
bool json_expected(json_scanner *scanner, const char *what);

#endif
