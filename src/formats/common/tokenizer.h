/* Reading text as lines of words. A line ends in LF, CRLF or CR, and '#' begins a comment. */
#ifndef FORMATS_COMMON_TOKENIZER_H
#define FORMATS_COMMON_TOKENIZER_H

#include "formats/common/reader.h"
#include "text/number.h"

typedef struct tokenizer {
    const char *at, *end;
    bool joins_lines; /* a backslash at the end of a line continues it */
} tokenizer;

typedef enum byte_class {
    BYTE_WORD,
    BYTE_BACKSLASH,
    BYTE_BLANK,
    BYTE_STOP, /* a line break or a comment */
} byte_class;

static inline byte_class class_of(char byte) {
    static const uint8_t classes[256] = {
        ['\\'] = BYTE_BACKSLASH, [' '] = BYTE_BLANK, ['\t'] = BYTE_BLANK, ['\v'] = BYTE_BLANK,
        ['\f'] = BYTE_BLANK,     ['\n'] = BYTE_STOP, ['\r'] = BYTE_STOP,  ['#'] = BYTE_STOP,
    };
    return classes[(unsigned char)byte];
}

static inline bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static inline tokenizer tokenizer_of(span text) {
    return (tokenizer){text.start, text.end, false};
}

/* Leaves out the NULs and the Ctrl-Z that some programs put at the end of a text file, with
 * any line breaks after them. */
span text_trim(span text);

/* The next line break, or the end of the text. */
const char *token_line_end(const tokenizer *cursor);

/* Moves to the start of the next line. */
void token_skip_line(tokenizer *cursor);

/* Where the line goes on if the backslash at `at` continues it, or else NULL. */
const char *token_continuation(const tokenizer *cursor, const char *at);

/* Whether a word that has reached `at` ends there. */
static inline bool token_ends_at(const tokenizer *cursor, const char *at) {
    return at == cursor->end || class_of(*at) >= BYTE_BLANK ||
           (*at == '\\' && token_continuation(cursor, at));
}

/* Moves to the line's next word, if it has one. */
static inline bool token_remains(tokenizer *cursor) {
    while (cursor->at < cursor->end) {
        byte_class found = class_of(*cursor->at);
        const char *next = found == BYTE_BLANK       ? cursor->at + 1
                           : found == BYTE_BACKSLASH ? token_continuation(cursor, cursor->at)
                                                     : NULL;
        if (!next)
            return found != BYTE_STOP;
        cursor->at = next;
    }
    return false;
}

/* Moves to the next word on any line, if there is one. */
static inline bool token_seek(tokenizer *cursor) {
    while (!token_remains(cursor)) {
        if (cursor->at == cursor->end)
            return false;
        cursor->at = *cursor->at == '#' ? token_line_end(cursor) : cursor->at + 1;
    }
    return true;
}

/* Takes the line's next word, which is empty if there is none. */
static inline span token_take(tokenizer *cursor) {
    token_remains(cursor);
    const char *start = cursor->at, *at = start;
    while (!token_ends_at(cursor, at))
        at++;
    cursor->at = at;
    return (span){start, at};
}

/* Takes the rest of the line's words, and counts them. */
static inline size_t token_count(tokenizer *cursor) {
    size_t count = 0;
    const char *at = cursor->at;
    /* With no branch at the end of each word, for the usual line, which has no backslash. */
    for (byte_class before = BYTE_BLANK, found; at < cursor->end; before = found, at++) {
        found = class_of(*at);
        if (found == BYTE_STOP || found == BYTE_BACKSLASH)
            break;
        count += found < before;
    }
    if (at == cursor->end || *at != '\\') {
        cursor->at = at;
        return count;
    }
    count = 0;
    while (span_size(token_take(cursor)) > 0)
        count++;
    return count;
}

/* Takes digits, if there are any, as far as a double holds them exactly. */
static inline bool token_take_digits(tokenizer *cursor, uint64_t *value) {
    const char *start = cursor->at, *at = start;
    uint64_t sum = 0;
    for (; at < cursor->end && is_digit(*at) && sum < UINT64_C(1) << 49; at++)
        sum = 10 * sum + (*at - '0');
    cursor->at = at;
    *value = sum;
    return at > start;
}

/* Takes the rest of the line as one name. Names such as "Material #25" are common, so here only a
 * '#' that stands alone begins a comment. */
span token_take_name(tokenizer *cursor);

/* Takes the line's next word as a number, which may not be finite, and may have a decimal comma. */
bool token_number(mesh_reader *reader, tokenizer *cursor, double *value, octray_error *error);

/* Takes the line's next word as a count. `what` names it in a message. */
bool token_whole_number(const mesh_reader *reader, tokenizer *cursor, const char *what,
                        size_t *count, octray_error *error);

/* Once all numbers are read, fails or warns if the meaning of their commas is in doubt. */
bool check_decimal_commas(mesh_reader *reader, octray_error *error);

/* Fails at the cursor: "expected `what`, but found ...". */
bool token_expected(const mesh_reader *reader, tokenizer cursor, const char *what,
                    octray_error *error);

/* The start of a word, as printable ASCII for a message. */
typedef struct quotation {
    char text[64];
} quotation;
quotation token_quote(span word);

#endif
