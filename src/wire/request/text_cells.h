/* Lines of text as cells, quoted as in RFC 4180, and what a line seems to be. */
#ifndef WIRE_REQUEST_TEXT_CELLS_H
#define WIRE_REQUEST_TEXT_CELLS_H

#include "formats/common/tokenizer.h"

/* As a separator, any run of spaces and tabs. */
#define CELLS_BY_BLANKS ' '

/* Walks one record, which ends at a line break that is not in quotes. */
typedef struct cell_cursor {
    const char *at, *end;
    char separator;
    bool is_done;
    bool is_broken; /* a quote is not closed, or has more after it; `at` is then where it opens */
} cell_cursor;

static inline cell_cursor cells_of(span text, char separator) {
    return (cell_cursor){text.start, text.end, separator, false, false};
}

/* Takes the next cell, without its quotes and the blanks round it. False after the last. */
bool cell_next(cell_cursor *cursor, span *cell);

typedef struct cell_counts {
    size_t all, used; /* the second leaves out the empty ones at the end */
} cell_counts;

cell_counts cells_count(span line, char separator);

/* Whether it is how some program writes "no value", such as NA or null. */
bool cell_is_missing(span cell);

/* A line's words, whichever separators lie between them. A missing value counts as a number. */
typedef struct word_counts {
    size_t all, numbers;
    bool begins_with_number;
} word_counts;

word_counts words_count(span line);

/* Where the words of a comment start, or NULL if the line is none. */
const char *line_comment(span line);

/* White space does not count. */
size_t text_count_controls(span bytes);

/* Whether bytes that were declared as raw numbers are text. Their start has no control byte, and
 * is lines of ASCII or has three numbers or axis names in a run. Random bytes pass about once in a
 * hundred million. */
bool looks_like_text_rows(span bytes);

#endif
