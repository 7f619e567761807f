/* The transforms of a file's nodes. */
#ifndef FORMATS_COMMON_AFFINE_H
#define FORMATS_COMMON_AFFINE_H

#include "math/vec3.h"

/* The images of the three axes, and of the origin. Unlike a query's transform it may be singular,
 * since scaling to nothing is a common way to hide a node. */
typedef struct affine {
    vec3 x, y, z, origin;
} affine;

static const affine affine_identity = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}};

static inline vec3 affine_apply_linear(const affine *matrix, vec3 v) {
    return vec3_mul_add(vec3_mul_add(vec3_scale(matrix->x, v.x), matrix->y, v.y), matrix->z, v.z);
}

static inline vec3 affine_apply(const affine *matrix, vec3 point) {
    return vec3_add(affine_apply_linear(matrix, point), matrix->origin);
}

static inline bool affine_mirrors(const affine *matrix) {
    return vec3_dot(matrix->x, vec3_cross(matrix->y, matrix->z)) < 0;
}

static inline affine affine_compose(const affine *outer, affine inner) {
    return (affine){affine_apply_linear(outer, inner.x), affine_apply_linear(outer, inner.y),
                    affine_apply_linear(outer, inner.z), affine_apply(outer, inner.origin)};
}

#endif
