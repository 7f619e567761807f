/* The three ways to write a transform. */
#include "wire/request/value.h"

#include <math.h>

enum {
    SIDE = 4
};

static bool read_parts(const wire_object *object, octray_transform *transform,
                       octray_error *error) {
    double scale[3] = {1, 1, 1}, rotation[4] = {0, 0, 0, 1}, position[3] = {0};
    wire_value scaling = wire_get(object, "scale");
    bool uniform = wire_kind(scaling) == JSON_NUMBER;
    if (!wire_read_vector(scaling, uniform ? 1 : 3, scale, error) ||
        !wire_read_vector(wire_get(object, "rotation"), 4, rotation, error) ||
        !wire_read_vector(wire_get(object, "position"), 3, position, error))
        return false;
    if (uniform)
        scale[1] = scale[2] = scale[0];
    return octray_placement_from_parts(transform, scale, rotation, position, error) ||
           wire_fail_at(object->whole, error);
}

static bool read_rows(wire_value value, double matrix[SIDE][SIDE], octray_error *error) {
    json_scanner scanner = wire_scanner(value, error);
    if (!json_take(&scanner, '[') || json_peek(&scanner) != JSON_ARRAY || wire_count(value) != SIDE)
        return wire_fail(value, error,
                         "must be four rows of four numbers, since a flat list could be in either "
                         "order: give rows as \"matrix\", or 16 column-major numbers (as in "
                         "three.js and glTF) as \"elements\"");
    for (int row = 0; row < SIDE; row++) {
        if (!wire_scan_numbers(value.document, &scanner, SIDE, &wire_finite, matrix[row]))
            return false;
        if (!json_take(&scanner, row + 1 < SIDE ? ',' : ']'))
            return json_expected(&scanner, "',' or ']'");
    }
    return true;
}

/* A matrix that was inverted or multiplied in float32 has rounding error in its last row. */
bool wire_matrix_is_affine(const double rows[16]) {
    return fabs(rows[12]) + fabs(rows[13]) + fabs(rows[14]) + fabs(rows[15] - 1) <= 0x1p-20;
}

static bool read_matrix(wire_value value, bool by_columns, octray_transform *transform,
                        octray_error *error) {
    double numbers[SIDE * SIDE], matrix[SIDE][SIDE];
    if (!(by_columns ? wire_read_vector(value, SIDE * SIDE, numbers, error)
                     : read_rows(value, matrix, error)))
        return false;
    for (int i = 0; i < SIDE * SIDE; i++)
        if (by_columns)
            matrix[i % SIDE][i / SIDE] = numbers[i];
    for (int i = 0; i < SIDE * SIDE; i++)
        numbers[i] = matrix[i / SIDE][i % SIDE];

    const double *last = matrix[SIDE - 1];
    if (!wire_matrix_is_affine(numbers))
        return wire_fail(value, error,
                         "must have 0, 0, 0, 1 as its last row, not %g, %g, %g, %g; if that is the "
                         "position, note that \"matrix\" is by rows and \"elements\" by columns",
                         last[0], last[1], last[2], last[3]);
    return octray_placement_from_rows(transform, numbers, error) || wire_fail_at(value, error);
}

bool wire_read_placement(wire_value value, octray_transform *transform, octray_error *error) {
    static const char *const keys[] = {"scale", "rotation", "position", "matrix", "elements", NULL};
    if (!wire_given(value))
        return true;
    if (wire_kind(value) == JSON_ARRAY)
        return wire_fail(value, error,
                         "must be an object: give rows as {\"matrix\":[...]}, or 16 column-major "
                         "numbers as {\"elements\":[...]}");
    wire_object object;
    if (!wire_read_object(value, keys, &object, error))
        return false;
    wire_value elements = wire_get(&object, "elements");
    wire_value matrix = wire_given(elements) ? elements : wire_get(&object, "matrix");
    if (!wire_given(matrix))
        return read_parts(&object, transform, error);
    for (const char *const *key = keys; *key; key++)
        if (*key != matrix.key && !wire_not_both(matrix, wire_get(&object, *key), error))
            return false;
    return read_matrix(matrix, wire_given(elements), transform, error);
}

bool wire_read_transform(wire_value value, octray_transform *transform, octray_error *error) {
    return wire_read_placement(value, transform, error) &&
           (octray_transform_check_regular(transform, error) || wire_fail_at(value, error));
}
