/* Where a glTF file's default scene puts its meshes. */
#ifndef FORMATS_GLTF_NODES_H
#define FORMATS_GLTF_NODES_H

#include "formats/gltf/meshes.h"

/* The images of the three axes, and of the origin. Unlike a query's transform it may be singular,
 * since scaling to nothing is a common way to hide a node. */
typedef struct gltf_matrix {
    vec3 x, y, z, origin;
} gltf_matrix;

static inline vec3 gltf_apply_linear(const gltf_matrix *matrix, vec3 v) {
    return vec3_step(vec3_step(vec3_scale(matrix->x, v.x), matrix->y, v.y), matrix->z, v.z);
}

static inline vec3 gltf_apply(const gltf_matrix *matrix, vec3 point) {
    return vec3_add(gltf_apply_linear(matrix, point), matrix->origin);
}

typedef struct gltf_placement {
    const gltf_mesh *mesh; /* which has triangles */
    gltf_matrix matrix;
    uint32_t name; /* as a group: the node's, or else its nearest named ancestor's */
} gltf_placement;

typedef struct gltf_scene {
    gltf_placement *placements; /* depth first; for `octray_free`, on failure too */
    size_t count, capacity;
    size_t primitive_count, vertex_count, triangle_count, skipped_count;
} gltf_scene;

/* `scene` starts as zeros. Its totals are within the reader's limit. */
bool gltf_place_meshes(gltf_document *document, gltf_scene *scene);

#endif
