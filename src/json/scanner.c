#include "json/scanner.h"

#include <stdio.h>
#include <string.h>

#include "base/span.h"
#include "text/number.h"
#include "text/utf8.h"

json_scanner json_scan(const char *text, size_t size, octray_error *error) {
    return (json_scanner){text, text + utf8_mark_length(text, size), text + size, error, false};
}

bool json_expected(json_scanner *scanner, const char *what) {
    if (scanner->failed)
        return false;
    scanner->failed = true;
    char found[40] = "the end of the text";
    if (scanner->at < scanner->end) {
        unsigned char byte = *scanner->at;
        snprintf(found, sizeof found,
                 byte == '/' || byte == '#'  ? "'%c'; JSON has no comments"
                 : byte >= ' ' && byte < 127 ? "'%c'"
                                             : "the byte 0x%02x",
                 byte);
    }
    size_t line = span_line_at((span){scanner->start, scanner->end}, scanner->at);
    size_t offset = scanner->at - scanner->start;
    octray_error_set(scanner->error, OCTRAY_MALFORMED,
                     "the JSON is malformed at line %zu, offset %zu: expected %s, but found %s",
                     line, offset, what, found);
    scanner->error->line = (int64_t)line;
    scanner->error->offset = (int64_t)offset;
    return false;
}

json_kind json_peek(json_scanner *scanner) {
    static const unsigned char kinds[256] = {
        ['{'] = JSON_OBJECT,  ['['] = JSON_ARRAY,   ['"'] = JSON_STRING,
        ['t'] = JSON_BOOLEAN, ['f'] = JSON_BOOLEAN, ['n'] = JSON_NULL,
        ['-'] = JSON_NUMBER,  ['N'] = JSON_NUMBER,  ['I'] = JSON_NUMBER,
    };
    char byte = json_next_byte(scanner);
    return is_digit(byte) ? JSON_NUMBER : (json_kind)kinds[(unsigned char)byte];
}

const char *json_kind_name(json_kind kind) {
    static const char *const names[] = {"nothing",  "an object", "a list", "a string",
                                        "a number", "a boolean", "null"};
    return names[kind];
}

json_cursor json_enter(json_scanner *scanner) {
    json_cursor cursor = {.index = SIZE_MAX, .closer = ']'};
    if (json_take(scanner, '{'))
        cursor.closer = '}';
    else if (!json_take(scanner, '['))
        json_expected(scanner, "a list or an object");
    return cursor;
}

bool json_next(json_scanner *scanner, json_cursor *cursor) {
    cursor->index++;
    if (scanner->failed || json_take(scanner, cursor->closer))
        return false;
    if (cursor->index > 0 && !json_take(scanner, ','))
        return json_expected(scanner, cursor->closer == ']' ? "',' or ']'" : "',' or '}'");
    if (json_next_byte(scanner) == cursor->closer)
        return json_expected(scanner, "another item, as JSON has no comma after the last");
    if (cursor->closer == '}') {
        if (json_next_byte(scanner) != '"')
            return json_expected(scanner, "a key in double quotes");
        if (!json_read_string(scanner, cursor->key, sizeof cursor->key, NULL))
            return false;
        if (!json_take(scanner, ':'))
            return json_expected(scanner, "':'");
    }
    return json_peek(scanner) != JSON_NOTHING || json_expected(scanner, "a value");
}

static bool take_word(json_scanner *scanner, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(scanner->end - scanner->at) < length || memcmp(scanner->at, word, length) != 0)
        return false;
    scanner->at += length;
    return true;
}

static bool skip_digits(json_scanner *scanner) {
    const char *first = scanner->at, *at = first;
    while (at < scanner->end && is_digit(*at))
        at++;
    scanner->at = at;
    return at > first || json_expected(scanner, "a digit");
}

static bool skip_number(json_scanner *scanner) {
    if (json_peek(scanner) != JSON_NUMBER)
        return json_expected(scanner, "a number");
    if (take_word(scanner, "NaN"))
        return true;
    take_word(scanner, "-");
    if (take_word(scanner, "Infinity"))
        return true;
    if (!take_word(scanner, "0") && !skip_digits(scanner))
        return false;
    if (take_word(scanner, ".") && !skip_digits(scanner))
        return false;
    if (!take_word(scanner, "e") && !take_word(scanner, "E"))
        return true;
    if (!take_word(scanner, "-"))
        take_word(scanner, "+");
    return skip_digits(scanner);
}

/* Once a number has begun as JSON's do, the library's grammar is JSON's. */
const char *json_parse_number(const char *text, const char *end, double *number) {
    const char *first = text + (text < end && *text == '-'), *at = first;
    while (at < end && is_digit(*at))
        at++;
    if (at == first || (*first == '0' && at > first + 1) || end - at < 2 ||
        (*at == '.' && !is_digit(at[1])))
        return NULL;
    at = number_parse(text, end, number);
    return at < end && (*at | 0x20) == 'e' ? NULL : at;
}

bool json_read_number(json_scanner *scanner, double *number) {
    json_next_byte(scanner);
    const char *first = scanner->at, *stop = json_parse_number(first, scanner->end, number);
    if (!stop)
        return skip_number(scanner) && number_parse(first, scanner->at, number);
    scanner->at = stop;
    return true;
}

static bool read_code_unit(json_scanner *scanner, uint32_t *unit) {
    *unit = 0;
    for (int i = 0; i < 4; i++, scanner->at++) {
        char byte = scanner->at < scanner->end ? *scanner->at : '\0', letter = byte | 0x20;
        if (!is_digit(byte) && (letter < 'a' || letter > 'f'))
            return json_expected(scanner, "a hexadecimal digit");
        *unit = *unit * 16 + (is_digit(byte) ? byte - '0' : letter - 'a' + 10);
    }
    return true;
}

/* Reads what follows a backslash. */
static bool read_escape(json_scanner *scanner, uint32_t *code) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (!take_word(scanner, "u")) {
        const char *letter =
            scanner->at < scanner->end ? memchr(letters, *scanner->at, sizeof letters - 1) : NULL;
        if (!letter)
            return json_expected(scanner, "an escape such as \\n or \\\\");
        scanner->at++;
        *code = (unsigned char)meanings[letter - letters];
        return true;
    }
    if (!read_code_unit(scanner, code))
        return false;
    const char *after = scanner->at;
    uint32_t second = 0;
    if (take_word(scanner, "\\u") && !read_code_unit(scanner, &second))
        return false;
    if (!utf16_join(code, second))
        scanner->at = after;
    if (*code == 0)
        *code = UTF8_REPLACEMENT;
    return true;
}

static bool is_plain(char byte) {
    return (unsigned char)byte >= ' ' && byte != '"' && byte != '\\';
}

bool json_read_string(json_scanner *scanner, char *out, size_t capacity, size_t *length) {
    if (!json_take(scanner, '"'))
        return json_expected(scanner, "a string");
    size_t size = 0;
    const char *plain = scanner->at, *text_end = scanner->end;
    for (; plain < text_end && is_plain(*plain); plain++, size++)
        if (size < capacity)
            out[size] = *plain;
    scanner->at = plain;
    while (!take_word(scanner, "\"")) {
        if (scanner->at == scanner->end || (unsigned char)*scanner->at < ' ')
            return json_expected(scanner, "the string's closing '\"'");
        char bytes[UTF8_MAX_LENGTH] = {*scanner->at++}, *end = bytes + 1;
        if (bytes[0] == '\\') {
            uint32_t code = 0;
            if (!read_escape(scanner, &code))
                return false;
            end = utf8_encode(bytes, code);
        }
        for (const char *byte = bytes; byte < end; byte++, size++)
            if (size < capacity)
                out[size] = *byte;
    }
    if (capacity > 0)
        out[size < capacity ? size : capacity - 1] = '\0';
    if (length)
        *length = size;
    return true;
}

static bool skip_value(json_scanner *scanner, int depth) {
    switch (json_peek(scanner)) {
    case JSON_OBJECT:
    case JSON_ARRAY:
        if (depth == JSON_MAX_DEPTH)
            return json_expected(scanner, "less deep nesting");
        for (json_cursor item = json_enter(scanner); json_next(scanner, &item);)
            skip_value(scanner, depth + 1);
        return !scanner->failed;
    case JSON_STRING:
        return json_read_string(scanner, NULL, 0, NULL);
    case JSON_NUMBER:
        return skip_number(scanner);
    default:
        return take_word(scanner, "true") || take_word(scanner, "false") ||
               take_word(scanner, "null") || json_expected(scanner, "a value");
    }
}

bool json_skip(json_scanner *scanner) {
    return skip_value(scanner, 0);
}

bool json_end(json_scanner *scanner) {
    json_next_byte(scanner);
    return (scanner->at == scanner->end || json_expected(scanner, "nothing more")) &&
           !scanner->failed;
}
