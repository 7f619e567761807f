/* The body of a PLY or OFF file: for each element in turn, a known number of records, each with the
 * same properties, as text or in binary. */
#ifndef FORMATS_PLY_RECORDS_H
#define FORMATS_PLY_RECORDS_H

#include "formats/common/reader.h"
#include "formats/common/scalar.h"

/* What a property means. Those of one channel are adjacent, and the lists come last. */
typedef enum property_role {
    ROLE_NONE,
    ROLE_X,
    ROLE_Y,
    ROLE_Z,
    ROLE_W, /* divides the position */
    ROLE_U,
    ROLE_V,
    ROLE_NX,
    ROLE_NY,
    ROLE_NZ,
    ROLE_RED,
    ROLE_GREEN,
    ROLE_BLUE,
    ROLE_ALPHA,
    ROLE_CORNERS,    /* vertex indices */
    ROLE_CORNER_UVS, /* two numbers for each corner */
    ROLE_COLOR,      /* a colour if it has three or four numbers */
} property_role;

typedef enum property_shape {
    SHAPE_SCALAR,
    SHAPE_LIST,         /* a count, then that many values */
    SHAPE_REST_OF_LINE, /* text only: as many values as the line still has */
} property_shape;

typedef struct record_property {
    property_role role;
    property_shape shape;
    scalar_type type, count_type;
    span name; /* in a PLY file */
} record_property;

typedef enum element_kind {
    ELEMENT_OTHER,
    ELEMENT_VERTICES,
    ELEMENT_FACES,
    ELEMENT_STRIPS,
} element_kind;

/* No two elements share a kind, nor two properties of one element a role, unless it is none. Faces
 * and strips have ROLE_CORNERS. */
typedef struct record_element {
    span name;
    element_kind kind;
    size_t count;
    record_property *properties;
    size_t property_count;
} record_element;

typedef struct record_layout {
    const record_element *elements;
    size_t element_count;
    const char *body;
    bool big_endian; /* unless the reader's `is_text` is set */
} record_layout;

static inline bool element_has(const record_element *element, property_role role) {
    for (size_t i = 0; element && i < element->property_count; i++)
        if (element->properties[i].role == role)
            return true;
    return false;
}

/* Reads the body into the reader's mesh and polygons. */
bool records_read(mesh_reader *reader, const record_layout *layout, octray_error *error);

#endif
