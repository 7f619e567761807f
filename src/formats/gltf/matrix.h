/* A glTF file's transforms. */
#ifndef FORMATS_GLTF_MATRIX_H
#define FORMATS_GLTF_MATRIX_H

#include "formats/gltf/document.h"
#include "math/vec3.h"

/* The images of the three axes, and of the origin. Unlike a query's transform it may be singular,
 * since scaling to nothing is a common way to hide a node. */
typedef struct gltf_matrix {
    vec3 x, y, z, origin;
} gltf_matrix;

typedef struct gltf_pose {
    double translation[3], rotation[4], scale[3];
} gltf_pose;

extern const gltf_matrix gltf_identity;
extern const gltf_pose gltf_at_rest;

static inline vec3 gltf_apply_linear(const gltf_matrix *matrix, vec3 v) {
    return vec3_mul_add(vec3_mul_add(vec3_scale(matrix->x, v.x), matrix->y, v.y), matrix->z, v.z);
}

static inline vec3 gltf_apply(const gltf_matrix *matrix, vec3 point) {
    return vec3_add(gltf_apply_linear(matrix, point), matrix->origin);
}

static inline bool gltf_mirrors(const gltf_matrix *matrix) {
    return vec3_dot(matrix->x, vec3_cross(matrix->y, matrix->z)) < 0;
}

gltf_matrix gltf_compose(const gltf_matrix *outer, gltf_matrix inner);
gltf_matrix gltf_matrix_of_pose(gltf_pose pose);
gltf_matrix gltf_matrix_of_columns(const double columns[16]);

/* From a node's space to its parent's. */
bool gltf_read_local_matrix(gltf_document *document, const cJSON *node, gltf_matrix *matrix);

/* Gives every node its `parent`. */
bool gltf_find_parents(gltf_document *document);

/* From a node's space to the world, whether or not the scene has it. NULL on failure. */
const gltf_matrix *gltf_world_matrix(gltf_document *document, gltf_entry *node);

#endif
