/* A binary body, NPY or raw, read where it lies. */
#ifndef WIRE_REQUEST_ARRAY_H
#define WIRE_REQUEST_ARRAY_H

#include "octray/error.h"
#include "json/scanner.h"

enum {
    ARRAY_MAX_AXES = 8,
    ARRAY_MAX_FIELDS = 32,
};

typedef struct array_type array_type;

/* By numpy's letter and size, such as 'f' and 4. NULL for all but real numbers. */
const array_type *array_type_of(char kind, size_t size);

/* Numbers of one type: a record's field, or the whole of a plain array's item. */
typedef struct array_field {
    char name[JSON_MAX_KEY];
    const array_type *type; /* NULL if they are not real numbers */
    bool swapped;
    size_t offset, width;
} array_field;

typedef struct wire_array {
    const char *data;
    size_t header_size;
    size_t shape[ARRAY_MAX_AXES], axis_count, item_count, item_size;
    bool raw, fortran_order, structured;
    array_field fields[ARRAY_MAX_FIELDS];
    size_t field_count;
} wire_array;

bool array_is_npy(const char *bytes, size_t size);
bool array_from_npy(wire_array *array, const char *bytes, size_t size, octray_error *error);

/* Little-endian reals of `number_size` bytes: 4 or 8. */
bool array_from_raw(wire_array *array, const char *bytes, size_t size, size_t number_size,
                    octray_error *error);

/* One number of each row. */
typedef struct array_column {
    const wire_array *array;
    const array_field *field;
    const char *first;
    size_t stride;   /* from a row to the next one in memory */
    size_t row_axes; /* more than 1 when that is not the order of the rows */
} array_column;

/* Takes a plain array as rows of `width` numbers, and gives its `width` columns. False if its shape
 * does not allow that. */
bool array_split(const wire_array *array, size_t width, array_column *columns, size_t *row_count);

/* The column of a structured array that holds a field's number `index`. */
array_column array_field_column(const wire_array *array, const array_field *field, size_t index);

const char *array_column_at(const array_column *column, size_t row);

/* Whether the three lie side by side, so that they can be read as one. */
bool array_columns_are_vector(const array_column columns[3]);

/* Writes row i to out[i * stride], from one column or, with a width of 3, a vector's. True only if
 * all the numbers are finite. */
bool array_column_read(const array_column *column, size_t width, size_t first, size_t count,
                       double *out, size_t stride);

#endif
