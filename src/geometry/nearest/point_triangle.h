/* The point of a triangle that is nearest to a given point, in double precision. */
#ifndef GEOMETRY_NEAREST_POINT_TRIANGLE_H
#define GEOMETRY_NEAREST_POINT_TRIANGLE_H

#include "math/triangle.h"
#include "simd/dispatch.h"

enum {
    POINT_TRIANGLE_BATCH = 64
};

/* Pairs of a triangle and a point, a column for each number. */
typedef struct point_triangle_batch {
    _Alignas(64) double inputs[4][3][POINT_TRIANGLE_BATCH]; /* the three corners, then the point */
    double distance[POINT_TRIANGLE_BATCH];
    double u[POINT_TRIANGLE_BATCH], v[POINT_TRIANGLE_BATCH]; /* as in a spot */
} point_triangle_batch;

static inline void point_triangle_set(point_triangle_batch *batch, size_t row, triangle3 triangle,
                                      vec3 point) {
    vec3 inputs[4] = {triangle.a, triangle.b, triangle.c, point};
    for (size_t i = 0; i < 4; i++) {
        batch->inputs[i][0][row] = inputs[i].x;
        batch->inputs[i][1][row] = inputs[i].y;
        batch->inputs[i][2][row] = inputs[i].z;
    }
}

/* Good to the rounding of the coordinates, however thin the triangle. Triangles that share the
 * nearest corner, edge or face give the same distance bit for bit, so a tie is seen as one. */
typedef void point_triangle_kernel(point_triangle_batch *batch, size_t count);
point_triangle_kernel KERNEL_COPIES(closest_points_on_triangles);

#endif
