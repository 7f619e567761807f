#include "formats/common/tokenizer.h"

#include <stdio.h>

#include "formats/common/scalar.h"
#include "text/number.h"

enum {
    MAX_RESPELLED = 128, /* bytes in a number that is not written as C writes it */
    CONTROL_Z = 0x1a,
};

span text_trim(span text) {
    for (const char *at = text.end; at > text.start; at--)
        if (at[-1] == '\0' || at[-1] == CONTROL_Z)
            text.end = at - 1;
        else if (!is_line_break(at[-1]))
            break;
    return text;
}

const char *token_line_end(const tokenizer *cursor) {
    const uint64_t ones = UINT64_MAX / 255;
    const char *at = cursor->at;
    while (cursor->end - at >= 8) {
        /* The lowest mark is on the first byte that is no higher than CR. */
        uint64_t bytes = load_64(at, false);
        uint64_t marks = (bytes - ones * ('\r' + 1)) & ~bytes & ones << 7;
        at += marks ? __builtin_ctzll(marks) / 8 : 8;
        if (marks && is_line_break(*at))
            return at;
        at += marks != 0;
    }
    while (at < cursor->end && !is_line_break(*at))
        at++;
    return at;
}

static const char *past_line_break(const char *at, const char *end) {
    return at + (at < end) + (end - at >= 2 && at[0] == '\r' && at[1] == '\n');
}

void token_skip_line(tokenizer *cursor) {
    cursor->at = past_line_break(token_line_end(cursor), cursor->end);
}

const char *token_continuation(const tokenizer *cursor, const char *at) {
    if (!cursor->joins_lines)
        return NULL;
    do
        at++;
    while (at < cursor->end && class_of(*at) == BYTE_BLANK);
    return at < cursor->end && is_line_break(*at) ? past_line_break(at, cursor->end) : NULL;
}

span token_take_name(tokenizer *cursor) {
    span name = {NULL, NULL};
    for (;;) {
        token_remains(cursor);
        const char *start = cursor->at, *at = start;
        while (at < cursor->end && class_of(*at) != BYTE_BLANK && !is_line_break(*at))
            at++;
        if (at == start || (*start == '#' && at == start + 1))
            return name.start ? name : (span){start, start};
        name = (span){name.start ? name.start : start, at};
        cursor->at = at;
    }
}

quotation token_quote(span word) {
    quotation quoted = {0};
    size_t length = 0;
    for (; word.start < word.end && length + sizeof "\\xff..." < sizeof quoted.text; word.start++) {
        unsigned char byte = *word.start;
        length += snprintf(quoted.text + length, sizeof quoted.text - length,
                           byte >= ' ' && byte < 127 ? "%c" : "\\x%02x", byte);
    }
    if (word.start < word.end)
        memcpy(quoted.text + length, "...", sizeof "...");
    return quoted;
}

bool token_expected(const mesh_reader *reader, tokenizer cursor, const char *what,
                    octray_error *error) {
    span word = token_take(&cursor);
    if (span_size(word) > 0)
        return reader_fail(reader, word.start, error, OCTRAY_MALFORMED,
                           "expected %s, but found '%s'", what, token_quote(word).text);
    bool goes_on = token_seek(&cursor) || cursor.end < reader->file.end;
    return reader_fail(reader, word.start, error, OCTRAY_MALFORMED, "expected %s, but the %s", what,
                       goes_on ? "line ends" : "file ends, so it may be truncated");
}

static void set_once(atomic_bool *flag) {
    if (!atomic_load_explicit(flag, memory_order_relaxed))
        *flag = true;
}

static bool could_mark_thousands(span word, const char *comma) {
    const char *first = word.start + !is_digit(*word.start);
    return comma > first && comma - first <= 3 && *first != '0' && word.end - comma == 4 &&
           is_digit(comma[1]) && is_digit(comma[2]) && is_digit(comma[3]);
}

static void note_comma(number_notation *notation, span word, const char *comma) {
    if (!could_mark_thousands(word, comma)) {
        set_once(&notation->has_decimal_commas);
        return;
    }
    const char *first = notation->first_doubtful;
    while ((!first || word.start < first) &&
           !atomic_compare_exchange_weak(&notation->first_doubtful, &first, word.start)) {
    }
}

/* Microsoft's C library wrote 1.#INF00, -1.#IND00 and 1.#QNAN0. */
static bool take_windows_non_finite(tokenizer *cursor, span word, double *value) {
    span rest = {word.end, cursor->end};
    if ((word.end[-1] != '.' && word.end[-1] != ',') ||
        !(span_begins(rest, "#in") || span_begins(rest, "#qnan") || span_begins(rest, "#snan")))
        return false;
    *value = span_begins(rest, "#inf") ? INFINITY : NAN;
    cursor->at++;
    token_take(cursor);
    return true;
}

/* Reads a decimal comma, and Fortran's exponent as in 1.5D+02. */
static bool take_unusual_number(mesh_reader *reader, tokenizer *cursor, double *value) {
    span word = token_take(cursor);
    size_t size = span_size(word);
    if (size == 0 || size > MAX_RESPELLED)
        return false;
    if (take_windows_non_finite(cursor, word, value))
        return true;
    char respelled[MAX_RESPELLED];
    const char *comma = NULL;
    for (size_t i = 0; i < size; i++) {
        char byte = word.start[i];
        comma = byte == ',' ? word.start + i : comma;
        respelled[i] = byte == ',' ? '.' : byte == 'D' || byte == 'd' ? 'e' : byte;
    }
    if (number_parse(respelled, respelled + size, value) != respelled + size)
        return false;
    if (comma)
        note_comma(&reader->notation, word, comma);
    return true;
}

bool token_number(mesh_reader *reader, tokenizer *cursor, double *value, octray_error *error) {
    token_remains(cursor);
    const char *start = cursor->at, *stop = number_parse(start, cursor->end, value);
    if (stop && token_ends_at(cursor, stop) && stop[-1] != '.') {
        if (!atomic_load_explicit(&reader->notation.has_points, memory_order_relaxed) &&
            memchr(start, '.', stop - start))
            set_once(&reader->notation.has_points);
        cursor->at = stop;
        return true;
    }
    tokenizer before = *cursor;
    if (take_unusual_number(reader, cursor, value))
        return true;
    bool has_comma = memchr(start, ',', cursor->at - start) != NULL;
    return token_expected(reader, before,
                          has_comma ? "a number, with no comma but a decimal one" : "a number",
                          error);
}

bool token_whole_number(const mesh_reader *reader, tokenizer *cursor, const char *what,
                        size_t *count, octray_error *error) {
    token_remains(cursor);
    tokenizer start = *cursor;
    uint64_t digits;
    bool ok = token_take_digits(cursor, &digits) && token_ends_at(cursor, cursor->at);
    *count = digits;
    return ok || token_expected(reader, start, what, error);
}

bool check_decimal_commas(mesh_reader *reader, octray_error *error) {
    const number_notation *notation = &reader->notation;
    tokenizer cursor = {notation->first_doubtful, reader->file.end, false};
    if (!cursor.at || (notation->has_decimal_commas && !notation->has_points))
        return true;
    span word = token_take(&cursor);
    if (notation->has_points)
        return reader_fail(reader, word.start, error, OCTRAY_MALFORMED,
                           "the comma in '%s' may mark decimals or thousands, since other numbers "
                           "have decimal points; write all numbers with points and no commas",
                           token_quote(word).text);
    return octray_mesh_warn(reader->mesh, reader->host, error,
                            "commas, as in '%s' on line %zu, were read as decimal commas",
                            token_quote(word).text, reader_line(reader, word.start));
}
