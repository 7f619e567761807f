/* The point of a triangle that is nearest to a given point, in double precision. */
#ifndef GEOMETRY_NEAREST_FOOT_H
#define GEOMETRY_NEAREST_FOOT_H

#include "math/triangle.h"
#include "simd/dispatch.h"

enum {
    FOOT_BATCH = 64
};

/* Pairs of a triangle and a point, a column for each number. */
typedef struct foot_batch {
    _Alignas(64) double inputs[4][3][FOOT_BATCH]; /* the three corners, then the point */
    double distance[FOOT_BATCH];
    double u[FOOT_BATCH], v[FOOT_BATCH]; /* as in a spot */
} foot_batch;

static inline void foot_batch_set(foot_batch *batch, size_t row, triangle3 triangle, vec3 point) {
    vec3 inputs[4] = {triangle.a, triangle.b, triangle.c, point};
    for (size_t i = 0; i < 4; i++) {
        batch->inputs[i][0][row] = inputs[i].x;
        batch->inputs[i][1][row] = inputs[i].y;
        batch->inputs[i][2][row] = inputs[i].z;
    }
}

/* Good to the rounding of the coordinates, however thin the triangle. Triangles that share the
 * nearest corner, edge or face give the same distance bit for bit, so a tie is seen as one. */
typedef void foot_kernel(foot_batch *batch, size_t count);
foot_kernel KERNEL_COPIES(find_feet);

#endif
