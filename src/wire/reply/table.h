/* A query's output table: every field that a row can have, and which of them a reply holds. */
#ifndef WIRE_REPLY_TABLE_H
#define WIRE_REPLY_TABLE_H

#include "octray/surface.h"

/* A run of rows, as an array for each field. A field that was not asked for is NULL. In a row that
 * misses, `distance` is infinite, other reals are NaN, indices are -1 and flags are false. */
typedef struct wire_table {
    size_t row_count;
    bool *hit; /* never NULL when rows can miss */
    bool *front, *inside;
    int32_t *ray, *count;
    int64_t *id;
    int32_t *layer;
    double *distance, *depth, *signed_distance, *winding, *occlusion, *scale;
    double *sky_view;
    uint8_t *visible;
    double (*bent_normal)[3], (*rotation)[4];
    octray_surface_columns surface;
} wire_table;

#define WIRE_SURFACE_FIELDS                                                                        \
    "point", "normal", "smooth_normal", "triangle", "face", "group", "instance", "vertices",       \
        "barycentric", "uv", "color", "material", "uv1", "albedo"

typedef enum wire_type {
    WIRE_FLAG,
    WIRE_BITS, /* flags, eight to a byte from its highest bit; the width counts bytes */
    WIRE_INT32,
    WIRE_INT64,
    WIRE_FLOAT32, /* a table holds both kinds of real as doubles */
    WIRE_FLOAT64,
} wire_type;

typedef struct wire_field {
    const char *name;
    size_t member; /* its offset in `wire_table` */
    wire_type type;
    size_t width;
    const char *axes; /* a character for each of several numbers; "xyz..." makes it a vector */
} wire_field;

/* NULL if there is none of that name. */
const wire_field *wire_field_named(const char *name);

/* The bytes that a row takes in the field's column. */
size_t wire_cell_size(const wire_field *field);

typedef enum wire_format {
    WIRE_JSON,
    WIRE_NPY,
    WIRE_RAW,
    WIRE_CSV,
    WIRE_PLY,
} wire_format;

typedef enum wire_precision {
    WIRE_BY_FIELD,
    WIRE_ALL_FLOAT32,
    WIRE_ALL_FLOAT64,
} wire_precision;

enum {
    WIRE_MAX_FIELDS = 32
};

/* How a reply's rows are written. */
typedef struct reply_format {
    wire_format format;
    wire_precision precision;
    bool vector_objects;
    bool can_miss;
    bool hides_hits; /* in JSON, only a miss has `hit`: rows miss only for want of a value */
    const wire_field *fields[WIRE_MAX_FIELDS];
    size_t field_count;
    size_t bit_count; /* in its one field of WIRE_BITS, if it has one */
} reply_format;

bool reply_format_has(const reply_format *layout, const char *name);

/* Appends a field, unless it is there already. */
void reply_format_add(reply_format *layout, const char *name);

/* Gives the layout's field of bits its size, by putting `sized` in its place. */
void reply_format_size_bits(reply_format *layout, size_t bit_count, wire_field *sized);

wire_type reply_format_type(const reply_format *layout, const wire_field *field);

/* The bytes that `wire_table_init` needs. */
size_t wire_table_size(const reply_format *layout, size_t row_count);

/* Lays the columns out in `memory`, which is aligned for doubles. */
void wire_table_init(wire_table *table, const reply_format *layout, size_t row_count, void *memory);

const void *wire_table_column(const wire_table *table, const wire_field *field);

#endif
