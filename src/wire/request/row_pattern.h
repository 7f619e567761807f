/* A program writes every row of a list alike: the same text, with other numbers in it. Once one row
 * has been read with care, the next is read by comparing the text between its numbers with that
 * row's. A row that differs in any way is left to the careful reader, which also finds the faults.
 * With the scanner alone, a JSON batch of rays takes a quarter longer from end to end. */
#ifndef WIRE_REQUEST_ROW_PATTERN_H
#define WIRE_REQUEST_ROW_PATTERN_H

#include "wire/request/rows.h"

enum {
    PATTERN_MAX_NUMBERS = 48
};

typedef struct pattern_step {
    const char *text; /* that comes before the number */
    size_t size;
    const wire_range *range; /* NULL if the number is ignored */
    size_t slot;
} pattern_step;

typedef struct row_pattern {
    pattern_step steps[PATTERN_MAX_NUMBERS + 1]; /* the one after the last is the row's end */
    size_t count;
} row_pattern;

/* From the valid row at the scanner and the comma after it. False if it has too many numbers. */
bool pattern_learn(row_pattern *pattern, const wire_rows *rows, const rows_source *source,
                   bool is_object, json_scanner scanner);

/* Reads a row and its comma. If false, the scanner has not moved, and `out` may hold the row's
 * first numbers. */
bool pattern_read(const row_pattern *pattern, json_scanner *scanner, double *out);

#endif
