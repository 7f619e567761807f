#include "wire/request/array.h"

#include <float.h>
#include <math.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "records are read and written as a little-endian machine holds them"
#endif

typedef bool converter(const char *in, size_t in_stride, size_t width, size_t count, double *out,
                       size_t stride);

/* Each also asks for the rows that come next, which a body fresh from the network has in no cache.
 * A width that the compiler knows unrolls the inner loop. */
#define DEFINE_CONVERTER(name, type, expression)                                                   \
    static inline bool name##_of(const char *in, size_t in_stride, size_t width, size_t count,     \
                                 double *out, size_t stride) {                                     \
        bool finite = true;                                                                        \
        for (size_t row = 0; row < count; row++, in += in_stride, out += stride) {                 \
            double sum = -0.0;                                                                     \
            __builtin_prefetch(in + count * in_stride);                                            \
            for (size_t i = 0; i < width; i++) {                                                   \
                type number;                                                                       \
                memcpy(&number, in + i * sizeof number, sizeof number);                            \
                sum += out[i] = (double)(expression);                                              \
            }                                                                                      \
            finite &= fabs(sum) <= DBL_MAX;                                                        \
        }                                                                                          \
        return finite;                                                                             \
    }                                                                                              \
    static bool name(const char *in, size_t in_stride, size_t width, size_t count, double *out,    \
                     size_t stride) {                                                              \
        return width == 3 ? name##_of(in, in_stride, 3, count, out, stride)                        \
                          : name##_of(in, in_stride, 1, count, out, stride);                       \
    }

static double from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

DEFINE_CONVERTER(from_f2, uint16_t, from_half(number))
DEFINE_CONVERTER(from_f4, float, number)
DEFINE_CONVERTER(from_f8, double, number)
DEFINE_CONVERTER(from_long_double, long double, number)
DEFINE_CONVERTER(from_i1, int8_t, number)
DEFINE_CONVERTER(from_i2, int16_t, number)
DEFINE_CONVERTER(from_i4, int32_t, number)
DEFINE_CONVERTER(from_i8, int64_t, number)
DEFINE_CONVERTER(from_u1, uint8_t, number)
DEFINE_CONVERTER(from_u2, uint16_t, number)
DEFINE_CONVERTER(from_u4, uint32_t, number)
DEFINE_CONVERTER(from_u8, uint64_t, number)

struct array_type {
    char kind;
    size_t size;
    converter *convert;
};

/* NPY does not say which long double it holds, so like numpy this takes it for the machine's. */
static const array_type types[] = {
    {'f', 4, from_f4}, {'f', 8, from_f8}, {'f', 2, from_f2},
    {'i', 1, from_i1}, {'i', 2, from_i2}, {'i', 4, from_i4},
    {'i', 8, from_i8}, {'u', 1, from_u1}, {'u', 2, from_u2},
    {'u', 4, from_u4}, {'u', 8, from_u8}, {'f', sizeof(long double), from_long_double},
};

const array_type *array_type_of(char kind, size_t size) {
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (types[i].kind == kind && types[i].size == size)
            return &types[i];
    return NULL;
}

bool array_from_raw(wire_array *array, const char *bytes, size_t size, size_t number_size,
                    octray_error *error) {
    if (size % number_size != 0)
        return octray_fail_at_offset(error, size - size % number_size, OCTRAY_MALFORMED,
                                     "the body's %zu bytes are not a whole number of float%zu",
                                     size, 8 * number_size);
    *array = (wire_array){.data = bytes,
                          .shape = {size / number_size},
                          .axis_count = 1,
                          .item_count = size / number_size,
                          .item_size = number_size,
                          .raw = true,
                          .fields = {{.type = array_type_of('f', number_size), .width = 1}},
                          .field_count = 1};
    return true;
}

/* Where an item lies in Fortran order, given its place in C order over the axes `first` to `end`.
 */
static size_t fortran_place(const wire_array *array, size_t first, size_t end, size_t index) {
    size_t place = 0;
    for (size_t axis = end; axis-- > first; index /= array->shape[axis])
        place = place * array->shape[axis] + index % array->shape[axis];
    return place;
}

bool array_split(const wire_array *array, size_t width, array_column *columns, size_t *row_count) {
    size_t row_axes = array->axis_count, found = 1;
    while (row_axes > 0 && found < width && array->shape[row_axes - 1] <= width)
        found *= array->shape[--row_axes];
    bool unshaped = array->raw || (array->axis_count == 1 && array->item_count == 0);
    if (unshaped ? array->item_count % width != 0 : found != width)
        return false;
    *row_count = array->item_count / width;
    bool by_columns = array->fortran_order && !unshaped;
    for (size_t i = 0; i < width; i++) {
        size_t place =
            by_columns ? fortran_place(array, row_axes, array->axis_count, i) * *row_count : i;
        columns[i] =
            (array_column){array, array->fields, array->data + place * array->item_size,
                           (by_columns ? 1 : width) * array->item_size, by_columns ? row_axes : 1};
    }
    return true;
}

array_column array_field_column(const wire_array *array, const array_field *field, size_t index) {
    size_t offset = array->item_count > 0 ? field->offset + index * field->type->size : 0;
    return (array_column){array, field, array->data + offset, array->item_size,
                          array->fortran_order ? array->axis_count : 1};
}

const char *array_column_at(const array_column *column, size_t row) {
    if (column->row_axes > 1)
        row = fortran_place(column->array, 0, column->row_axes, row);
    return column->first + row * column->stride;
}

static bool is_evenly_spaced(const array_column *column) {
    return !column->field->swapped && column->row_axes <= 1;
}

bool array_columns_are_vector(const array_column columns[3]) {
    for (size_t i = 1; i < 3; i++)
        if (columns[i].field != columns->field || columns[i].stride != columns->stride ||
            columns[i].first != columns->first + i * columns->field->type->size)
            return false;
    return is_evenly_spaced(columns);
}

bool array_column_read(const array_column *column, size_t width, size_t first, size_t count,
                       double *out, size_t stride) {
    const array_type *type = column->field->type;
    bool swapped = column->field->swapped;
    if (is_evenly_spaced(column))
        return type->convert(array_column_at(column, first), column->stride, width, count, out,
                             stride);
    bool finite = true;
    for (size_t i = 0; i < count; i++) {
        const char *in = array_column_at(column, first + i);
        char bytes[sizeof(long double)];
        for (size_t byte = 0; byte < type->size; byte++)
            bytes[byte] = in[swapped ? type->size - 1 - byte : byte];
        finite &= type->convert(bytes, 0, 1, 1, &out[i * stride], 0);
    }
    return finite;
}
