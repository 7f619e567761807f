/* What the model parts of a 3MF package hold, before any item places it. */
#ifndef FORMATS_3MF_PACKAGE_H
#define FORMATS_3MF_PACKAGE_H

#include "formats/common/affine.h"
#include "formats/common/reader.h"

/* An ID holds only within its part. */
typedef struct resource_key {
    const bundle_entry *part;
    uint32_t id;
} resource_key;

typedef enum resource_kind {
    RESOURCE_OBJECT,
    RESOURCE_MATERIALS, /* its rows are the mesh's materials */
    RESOURCE_COLORS,
    RESOURCE_UVS,
    RESOURCE_TEXTURE,
    RESOURCE_UNREAD, /* properties that are blended from others */
} resource_kind;

typedef struct row_range {
    size_t first, count;
} row_range;

typedef struct package_resource {
    resource_key key;
    resource_kind kind;
    row_range rows;      /* of properties, or an object's vertices */
    uint32_t texture_id; /* of UVs */
    int32_t material;    /* of a texture */
    /* Of an object. The totals take in its components, once it is measured. */
    row_range triangles, components;
    const char *name;
    size_t vertex_total, triangle_total, height;
    bool is_entered, is_measured;
} package_resource;

typedef struct package_triangle {
    uint32_t vertices[3];   /* within its object */
    uint32_t property_id;   /* or OCTRAY_NO_VALUE */
    uint32_t properties[3]; /* rows within that resource */
} package_triangle;

/* Also an item of the build. */
typedef struct package_component {
    resource_key key;
    affine transform;
    package_resource *object; /* once it is measured */
} package_component;

#define PACKAGE_LIST(type)                                                                         \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

typedef struct package {
    mesh_reader *reader;
    PACKAGE_LIST(package_resource) resources;
    PACKAGE_LIST(vec3) vertices;
    PACKAGE_LIST(package_triangle) triangles;
    PACKAGE_LIST(package_component) components;
    PACKAGE_LIST(float[4]) colors;
    PACKAGE_LIST(float[2]) uvs;
    package_resource build; /* an object whose components are the items */
    size_t beam_count;
    memory_arena names;
} package;

/* Reads the root part and those that it refers to. Finish the package on failure too. */
bool package_read(package *contents, mesh_reader *reader, bundle_entry *root, octray_error *error);
void package_finish(package *contents);

/* NULL if there is none. */
package_resource *package_find(const package *contents, resource_key key);

#endif
