/* Where the header and the rows of a table of text are, and what separates their cells. */
#ifndef WIRE_REQUEST_TEXT_LAYOUT_H
#define WIRE_REQUEST_TEXT_LAYOUT_H

#include "wire/request/row_file.h"

enum {
    TEXT_MAX_LINE = 1 << 20, /* bytes; bounds the work between two looks at the host */
    TEXT_MAX_COLUMNS = 1024,
};

typedef struct text_layout {
    span header; /* without its comment mark; `start` is NULL if there is none */
    char header_separator;
    span first_row; /* without a comment after it; empty if there are no rows */
    const char *rows;
    char separator;
} text_layout;

/* The line that starts at `at`, as far as just past the longest allowed. */
span text_line_at(span text, const char *at);

bool text_refuse_long_line(const row_file *file, const char *line, octray_error *error);

/* A header is known by the names in it. Lines above the first row that hold numbers or names, and
 * are not read, give a warning. */
bool text_layout_find(text_layout *layout, const row_file *file, wire_rows *rows,
                      const rows_source *source, octray_error *error);

#endif
