/* A glTF file's meshes, before any node places them. */
#ifndef FORMATS_GLTF_MESHES_H
#define FORMATS_GLTF_MESHES_H

#include "formats/gltf/accessors.h"

typedef enum gltf_mode {
    GLTF_TRIANGLES = 4, /* those below it are points and lines */
    GLTF_STRIP,
    GLTF_FAN,
} gltf_mode;

/* One that has at least one triangle. */
typedef struct gltf_primitive {
    const gltf_accessor *channels[CHANNEL_COUNT]; /* each NULL, or with an item for each vertex */
    const gltf_accessor *indices;                 /* NULL for the vertices in order */
    gltf_mode mode;
    size_t triangle_count;
    size_t first_vertex; /* within the mesh */
    size_t vertex_count; /* 0 if it uses the vertices of an earlier primitive */
    uint32_t material;   /* as a group */
} gltf_primitive;

typedef struct gltf_mesh {
    gltf_primitive *primitives;
    size_t primitive_count, vertex_count, triangle_count;
    size_t skipped_count; /* primitives of points or lines */
    uint32_t name;        /* as a group */
} gltf_mesh;

/* NULL on failure. */
const gltf_mesh *gltf_load_mesh(gltf_document *document, gltf_entry *entry);

/* The group that has an entry's name. The first call for an entry adds the group. */
bool gltf_name_as_group(gltf_document *document, gltf_entry *entry, uint32_t *group);

/* Draco's name, and what to do. */
bool gltf_refuse_draco(octray_error *error);

#endif
