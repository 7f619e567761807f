#include "wire/request/text_cells.h"

#include <ctype.h>

enum {
    PROBE_BYTES = 64 << 10,
    TELLING_RUN = 3,   /* numbers */
    TELLING_SIZE = 32, /* bytes */
};

static bool is_padding(char byte, char separator) {
    return byte == ' ' || (byte == '\t' && separator != '\t');
}

static const char *past_padding(const char *at, const char *end, char separator) {
    while (at < end && is_padding(*at, separator))
        at++;
    return at;
}

static bool ends_cell(char byte, char separator) {
    return byte == separator || is_line_break(byte) ||
           (byte == '\t' && separator == CELLS_BY_BLANKS);
}

/* Returns where the cell ends, or NULL if it is broken. */
static const char *take_quoted(const cell_cursor *cursor, span *cell) {
    const char *end = cursor->end, *close = cursor->at + 1;
    while ((close = memchr(close, '"', end - close)) && close + 1 < end && close[1] == '"')
        close += 2;
    if (!close)
        return NULL;
    *cell = (span){past_padding(cursor->at + 1, close, cursor->separator), close};
    const char *after = close + 1;
    if (cursor->separator != CELLS_BY_BLANKS)
        after = past_padding(after, end, cursor->separator);
    return after == end || ends_cell(*after, cursor->separator) ? after : NULL;
}

bool cell_next(cell_cursor *cursor, span *cell) {
    if (cursor->is_done)
        return false;
    char separator = cursor->separator;
    const char *end = cursor->end, *at = cursor->at = past_padding(cursor->at, end, separator);
    if (at < end && *at == '"') {
        at = take_quoted(cursor, cell);
    } else {
        while (at < end && !ends_cell(*at, separator))
            at++;
        *cell = (span){cursor->at, at};
    }
    cursor->is_broken = !at;
    cursor->is_done = !at || at == end || is_line_break(*at);
    if (!at || (separator == CELLS_BY_BLANKS && at == cursor->at))
        return false;
    cursor->at = at + !cursor->is_done;
    while (cell->end > cell->start && is_padding(cell->end[-1], separator))
        cell->end--;
    return true;
}

cell_counts cells_count(span line, char separator) {
    cell_counts counts = {0};
    cell_cursor cursor = cells_of(line, separator);
    for (span cell; cell_next(&cursor, &cell);) {
        counts.all++;
        counts.used = span_size(cell) > 0 ? counts.all : counts.used;
    }
    counts.used = cursor.is_broken ? ++counts.all : counts.used;
    return counts;
}

bool cell_is_missing(span cell) {
    static const char *const words[] = {"nan", "na", "n/a", "#n/a", "<na>", "null", "none"};
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (span_is(cell, words[i]))
            return true;
    return false;
}

static bool is_among(char byte, const char *bytes) {
    return byte != '\0' && strchr(bytes, byte);
}

/* It is empty at the end of the text. */
static span take_word(span *text) {
    static const char between[] = ",;|\" \t\r\n";
    while (text->start < text->end && is_among(*text->start, between))
        text->start++;
    const char *start = text->start;
    while (text->start < text->end && !is_among(*text->start, between))
        text->start++;
    return (span){start, text->start};
}

static bool resembles_number(span word) {
    bool has_digit = false;
    for (const char *at = word.start; at < word.end; at++) {
        if (!is_digit(*at) && !is_among(*at, has_digit ? "+-.eEdD" : "+-."))
            return cell_is_missing(word) || span_is(word, "inf") || span_is(word, "-inf");
        has_digit |= is_digit(*at);
    }
    return has_digit;
}

word_counts words_count(span line) {
    word_counts counts = {0};
    for (span word; span_size(word = take_word(&line)) > 0; counts.all++) {
        counts.numbers += resembles_number(word);
        counts.begins_with_number |= counts.all == 0 && counts.numbers == 1;
    }
    return counts;
}

/* Such as #N/A, #DIV/0! or #NV, which a spreadsheet saves in place of a number. */
static bool begins_with_failed_formula(span line) {
    span word = take_word(&line);
    if (cell_is_missing(word))
        return true;
    if (span_size(word) < 3 || *word.start != '#' || is_among(word.start[1], "0123456789+-.#"))
        return false;
    for (const char *at = word.start; at < word.end; at++)
        if (islower((unsigned char)*at))
            return false;
    return is_among(word.end[-1], "!?") || (line.start < line.end && *line.start != ' ');
}

const char *line_comment(span line) {
    line.start = past_padding(line.start, line.end, CELLS_BY_BLANKS);
    if (span_begins(line, "//"))
        return line.start + 2;
    if (!span_begins(line, "#") && !span_begins(line, "%"))
        return NULL;
    return begins_with_failed_formula(line) ? NULL : line.start + 1;
}

static bool is_control(char byte) {
    return (unsigned char)byte < ' ' && !isspace((unsigned char)byte);
}

static bool names_axis(span word) {
    return is_among(word.end[-1], "xyzXYZ") && (span_size(word) == 1 || word.end[-2] == '_');
}

size_t text_count_controls(span bytes) {
    size_t count = 0;
    for (const char *at = bytes.start; at < bytes.end; at++)
        count += is_control(*at);
    return count;
}

bool looks_like_text_rows(span bytes) {
    bytes.end -= span_size(bytes) > 0 && bytes.end[-1] == '\x1a';
    span probe = span_head(bytes, PROBE_BYTES);
    bool is_ascii = true, has_lines = false;
    for (const char *at = probe.start; at < probe.end; at++) {
        if (is_control(*at))
            return false;
        is_ascii &= (unsigned char)*at < 128;
        has_lines |= is_line_break(*at);
    }
    if (is_ascii && has_lines && span_size(probe) >= TELLING_SIZE)
        return true;
    size_t run = 0;
    for (span word; run < TELLING_RUN && span_size(word = take_word(&probe)) > 0;)
        run = resembles_number(word) || names_axis(word) ? run + 1 : 0;
    return run == TELLING_RUN;
}
