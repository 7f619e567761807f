/* A query's input table. A route says what parts a row has, and gets rows of doubles, whichever way
 * they came:
 *
 *     "rays": [{"origin": v, "direction": v}]     objects
 *     "rays": [[x, y, z, x, y, z]]                plain rows, nested or flat
 *     "origins": [v, v], "directions": v          a list for each part, or one value for all rows
 *     "origins": {"part": "o"}                    an NPY part of a form, in place of any list
 *     [...], or another query's reply             the list alone
 *     NPY, raw or text                            plain rows
 *     NPY records, text with a header, or PLY     named columns
 *
 * Rows are decoded only when they are read, by any number of threads at once. */
#ifndef WIRE_REQUEST_ROWS_H
#define WIRE_REQUEST_ROWS_H

#include <stdatomic.h>

#include "wire/request/input.h"

enum {
    ROWS_MAX_PARTS = 6,
    ROWS_MAX_WIDTH = 12, /* of all parts together */
};

typedef struct wire_part {
    const char *key;    /* in a row's object or record */
    const char *option; /* that gives this part for all rows, or NULL */
    size_t width;
    const wire_range *range;
    /* Plain rows hold the plain parts, in order, but for those that an option gives. */
    bool plain;
    bool optional; /* a row that lacks it gets NaN, which is in no range */
} wire_part;

typedef struct wire_shape {
    const char *option; /* that holds the rows */
    wire_part parts[ROWS_MAX_PARTS];
    bool takes_replies;   /* a row may have any field of a reply as well, which is ignored */
    const char *point_as; /* the key of the part that a reply's "point" gives, if it has another */
    /* A row that holds NaN, is null or is another reply's miss is void: all its numbers come out
     * as NaN. Without this it is an error. The first part must not be optional. */
    bool takes_void;
} wire_shape;

typedef struct row_file row_file;

/* Where some of the parts come from. */
typedef struct rows_source {
    wire_value value; /* absent for a body that is not JSON */
    json_array_index list;
    const wire_array *array;    /* in place of the list; or NULL */
    const row_file *file;       /* likewise */
    unsigned filled;            /* a bit for each slot that a file's or an array's columns give */
    const char *const *skipped; /* keys that the list's objects may have besides; or NULL */
    bool flat;
    size_t count;
    unsigned parts, plain_parts; /* a bit for each that its objects, and its plain rows, give */
    size_t plain_width;
    unsigned char slots[ROWS_MAX_WIDTH]; /* where in a row each plain number goes */
} rows_source;

typedef struct wire_rows {
    bool given; /* false if the request has no table, and no option for a plain part */
    size_t count;
    size_t width; /* a row is the parts' numbers, one part after another */

    const wire_shape *shape;
    wire_input *input;
    const char *keys[ROWS_MAX_PARTS + 1];
    size_t starts[ROWS_MAX_PARTS], part_count;
    unsigned char slot_parts[ROWS_MAX_WIDTH];
    double blank[ROWS_MAX_WIDTH]; /* what all rows share, and NaN elsewhere */
    rows_source sources[1 + ROWS_MAX_PARTS];
    size_t source_count;
    array_column columns[ROWS_MAX_WIDTH]; /* of binary sources; `array` is NULL for the rest */
    atomic_size_t void_count;             /* among those that have been read */
} wire_rows;

static inline const wire_part *rows_part_at(const wire_rows *rows, size_t slot) {
    return &rows->shape->parts[rows->slot_parts[slot]];
}

/* A bit for each slot of a part. */
static inline unsigned rows_slots_of(const wire_rows *rows, size_t p) {
    return ((1U << rows->shape->parts[p].width) - 1) << rows->starts[p];
}

/* Whether it is {"part":NAME}, which stands for a list. */
bool wire_names_form_part(wire_value value);

/* Counts the rows, and checks that lists agree on their number. The input keeps what that needs. */
bool wire_rows_open(wire_rows *rows, wire_input *input, const wire_shape *shape,
                    octray_error *error);

/* Writes `count` rows of `rows->width` numbers. */
bool wire_rows_read(wire_rows *rows, size_t first, size_t count, double *out, octray_error *error);

/* Reads them all, on all workers, into memory that is kept until the input is closed. */
double *wire_rows_load(wire_rows *rows, octray_error *error);

/* As `wire_fail`, for the part of a row that has `key`. Any thread may call it. */
void wire_rows_error_set(const wire_rows *rows, size_t row, const char *key, octray_error *error,
                         const char *format, ...) OCTRAY_PRINTF(5, 6);
#define wire_rows_fail(...) (wire_rows_error_set(__VA_ARGS__), octray_failed())

/* A list of any length, as `*count` rows of `width` numbers that are kept until the input is
 * closed. It may be nested, flat, or one lone row. An absent value gives NULL and 0. */
bool wire_read_numbers(wire_value value, size_t width, const wire_range *range, double **numbers,
                       size_t *count, octray_error *error);

#endif
