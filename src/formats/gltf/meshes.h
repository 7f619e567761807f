/* A glTF file's meshes, before any node places them. */
#ifndef FORMATS_GLTF_MESHES_H
#define FORMATS_GLTF_MESHES_H

#include "formats/gltf/accessors.h"
#include "formats/gltf/texture_transform.h"

typedef enum gltf_mode {
    GLTF_TRIANGLES = 4, /* those below it are points and lines */
    GLTF_STRIP,
    GLTF_FAN,
} gltf_mode;

/* One that has at least one triangle. */
typedef struct gltf_primitive {
    const gltf_accessor *channels[CHANNEL_COUNT_WITH_UV1]; /* NULL, or an item for each vertex */
    const gltf_accessor *indices;                          /* NULL for the vertices in order */
    gltf_mode mode;
    size_t triangle_count;
    size_t first_vertex; /* within the mesh */
    size_t vertex_count; /* 0 if it uses the vertices of an earlier primitive */
    uint32_t material;   /* as a group */
    int32_t material_index;
    const cJSON *json;
    const gltf_uv_transform *uv_transforms[2]; /* NULL unless that set is quantised */
    uint64_t deformers;                        /* a hash of which joints and morph targets it has */
    /* These are loaded once a node needs them. */
    struct gltf_target *targets;
    size_t target_count;
    const struct gltf_joints *joints;
} gltf_primitive;

typedef struct gltf_mesh {
    gltf_primitive *primitives;
    size_t primitive_count, vertex_count, triangle_count;
    size_t skipped_count;           /* primitives of points or lines */
    uint32_t name;                  /* as a group */
    const cJSON *weights;           /* of its morph targets, or NULL */
    const struct gltf_morph *morph; /* by those, once a node has needed it */
    bool has_joints_loaded;
} gltf_mesh;

/* NULL on failure. */
gltf_mesh *gltf_load_mesh(gltf_document *document, gltf_entry *entry);

/* A channel's accessor among a primitive's attributes, or in a morph target; NULL if it has none.
 */
bool gltf_load_channel(gltf_document *document, const cJSON *object, channel_kind channel,
                       size_t vertex_count, const gltf_accessor **accessor);

/* The group that has an entry's name. The first call for an entry adds the group. */
bool gltf_name_as_group(gltf_document *document, gltf_entry *entry, uint32_t *group);

#endif
