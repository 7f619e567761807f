/* Tables to bytes, in each format. A reply is a head, its rows, and a tail. */
#ifndef WIRE_REPLY_ENCODE_H
#define WIRE_REPLY_ENCODE_H

#include "wire/message.h"
#include "wire/reply/table.h"
#include "wire/request/value.h"
#include "json/writer.h"

typedef struct wire_layer {
    const char *name, *place; /* the second may be NULL */
    size_t count;
} wire_layer;

/* What a scatter says besides its rows. JSON has `count`, `area`, `warnings` and `layers` before
 * the rows, and other formats have them in the headers X-Octray-Count, -Area and so on. */
typedef struct wire_summary {
    double area; /* NaN to leave it out */
    const char *const *warnings;
    size_t warning_count;
    const wire_layer *layers;
    size_t layer_count; /* 0 to leave them out */
} wire_summary;

typedef struct wire_heading {
    const char *key;             /* of the rows, in JSON */
    const wire_summary *summary; /* or NULL */
    /* NULL, or PLY header lines for elements that the caller appends to the reply afterwards. */
    const char *ply_elements;
} wire_heading;

/* Reads `format`, or else the Accept header, and `precision` and `vectors`. Leaves no fields. */
bool wire_read_reply_format(const wire_object *options, const char *accept, reply_format *layout,
                            octray_error *error);

/* Reads a list of names from `offered`, which ends in NULL, or such names with commas between. */
bool wire_read_fields(wire_value value, const char *const *offered, reply_format *layout,
                      octray_error *error);

typedef struct wire_encoding {
    const char *content_type;
    bool binary; /* each row then takes exactly `row_size` bytes, and not just at most */
    /* NULL if there is none. */
    void (*head)(const reply_format *layout, const wire_heading *heading, size_t row_count,
                 text_writer *out);
    size_t (*row_size)(const reply_format *layout);
    /* Returns the end of what it wrote. Text may use WIRE_TEXT_SLACK more bytes than it keeps. */
    char *(*rows)(const reply_format *layout, const wire_table *table, char *out);
    size_t separator; /* bytes that start each row, and that the reply's first row must lose */
    const char *tail; /* or NULL */
} wire_encoding;

enum {
    WIRE_TEXT_SLACK = 64
};

extern const wire_encoding wire_json, wire_npy, wire_raw, wire_csv, wire_ply;

const wire_encoding *wire_encoding_of(const reply_format *layout);

/* Sets the content type and the headers, and appends the head. */
bool wire_begin_reply(wire_reply *reply, const reply_format *layout, const wire_heading *heading,
                      size_t row_count, const octray_host *host, octray_error *error);

/* Makes the reply a plain NPY array of a whole block from `octray_allocate`, which it takes over,
 * on failure too. */
bool wire_reply_with_floats(wire_reply *reply, float *values, const size_t *shape, size_t rank,
                            const octray_host *host, octray_error *error);

/* The records' type as an NPY header gives it: a Python list of tuples. */
void wire_write_dtype(const reply_format *layout, text_writer *out);

/* The name of a field's number `index` in a flat table, such as "point_x". */
void wire_write_column_name(const wire_field *field, size_t index, text_writer *out);

/* A JSON list of strings. */
void wire_write_warnings(const wire_summary *summary, const char *key, text_writer *out);

/* A JSON list of objects. */
void wire_write_layers(const wire_summary *summary, const char *key, text_writer *out);

#endif
