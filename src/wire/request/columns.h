/* Which number of a row a named column holds. The names are a shape's keys as CSV replies spell
 * them, such as "origin_x", in any case, with any punctuation, and perhaps with a unit after. */
#ifndef WIRE_REQUEST_COLUMNS_H
#define WIRE_REQUEST_COLUMNS_H

#include "text/writer.h"
#include "wire/request/rows.h"

typedef struct column_meaning {
    int slot;      /* of its first number in a row, or -1 if the name is not known */
    size_t width;  /* 1, or that of a whole part */
    bool is_alias; /* such as "x" or "point_x" for "origin_x" */
} column_meaning;

column_meaning column_find(const wire_rows *rows, const rows_source *source, span name);

/* The same for a key of a JSON row, which is not known if the source skips it. */
column_meaning column_of_member(const wire_rows *rows, const rows_source *source, const char *key);

static inline unsigned column_slots(column_meaning meaning) {
    return ((1U << meaning.width) - 1) << meaning.slot;
}

typedef struct named_column {
    span name;
    size_t width; /* how many real numbers it holds in a row */
    int slot;     /* -1 if it is skipped */
} named_column;

/* Gives each column its slot, and sets `source->filled`. An unknown column is skipped with a
 * warning, unless it is close to one that is absent. */
bool columns_match(wire_rows *rows, rows_source *source, named_column *columns, size_t count,
                   octray_error *error);

/* As `columns_match`, for columns that every row has: it fails if one that is needed is absent. */
bool columns_match_all(wire_rows *rows, rows_source *source, named_column *columns, size_t count,
                       octray_error *error);

/* Writes the header that a plain row would have. */
void columns_write_plain(const wire_rows *rows, const rows_source *source, text_writer *out);

#endif
