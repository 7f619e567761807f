/* Distances from one point to eight boxes or eight triangles, in float32. For kernels only. */
#ifndef GEOMETRY_NEAREST_DISTANCE_BOUNDS_H
#define GEOMETRY_NEAREST_DISTANCE_BOUNDS_H

#include <float.h>

#include "geometry/nearest/local_point.h"
#include "geometry/octree/wide_loads.h"

ALWAYS_INLINE wide wide_clamp(wide value, wide low, wide high) {
    return wide_min(wide_max(value, low), high);
}

/* Never zero, so that it can divide. */
ALWAYS_INLINE wide square_of(wide3 v) {
    return wide_mul_add(v.x, v.x,
                        wide_mul_add(v.y, v.y, wide_mul_add(v.z, v.z, wide_splat(FLT_MIN))));
}

ALWAYS_INLINE wide3 apply_metric(const float metric[3][3], wide3 v) {
    return (wide3){
        wide3_dot(wide3_splat(metric[0]), v),
        wide_mul_add(wide_splat(metric[1][1]), v.y, wide_mul(wide_splat(metric[1][2]), v.z)),
        wide_mul(wide_splat(metric[2][2]), v.z)};
}

/* The squared distance to each child's box; under a shear, to a box around it. Infinite for a child
 * that is not used. */
ALWAYS_INLINE wide box_distances_squared(const local_point *local, const octree_node *node) {
    wide3 point = wide3_splat(local->point);
    wide3 low = wide3_of_boxes(node, 0), high = wide3_of_boxes(node, 1);
    if (local->isotropic) {
        wide3 gap = wide3_sub(point, wide3_min(wide3_max(point, low), high));
        return wide3_dot(gap, gap);
    }
    /* An unused child's planes are infinite, and would give NaN. */
    wide unused = wide_sub(low.x, high.x), half = wide_splat(0.5F);
    low = wide3_min(low, wide3_splat((const float[]){4, 4, 4}));
    wide3 size = wide3_sub(wide3_max(high, low), low);
    wide3 centre = apply_metric(local->metric, wide3_mul_sub(size, half, wide3_sub(point, low)));
    wide error = wide_mul(wide_add(wide3_max_abs(low), wide3_max_abs(size)),
                          wide_splat(-SHEAR_ERRORS * (float)LOCAL_ROUNDING));
    wide3 gap = wide3_mul_sub(apply_metric(local->spread, size), half, wide3_abs(centre));
    gap = wide3_sub(gap, (wide3){error, error, error});
    gap = wide3_min(gap, wide3_splat((const float[]){0, 0, 0}));
    return wide_max(unused, wide3_dot(gap, gap));
}

/* A leaf's triangles, measured as the world would. */
typedef struct metric_triangles {
    wide3 offset;     /* from the first corner to the point */
    wide3 base, side; /* and to the other corners */
    wide error;       /* that a shear adds */
} metric_triangles;

ALWAYS_INLINE metric_triangles load_metric_triangles(const local_point *local, const char *data,
                                                     octree_ref leaf) {
    wide3 a = wide3_of_corners(data, leaf, 0);
    metric_triangles t = {wide3_sub(wide3_splat(local->point), a),
                          wide3_sub(wide3_of_corners(data, leaf, 1), a),
                          wide3_sub(wide3_of_corners(data, leaf, 2), a), wide_splat(0)};
    if (local->isotropic)
        return t;
    wide reach = wide_add(wide3_max_abs(a), wide_max(wide3_max_abs(t.base), wide3_max_abs(t.side)));
    return (metric_triangles){apply_metric(local->metric, t.offset),
                              apply_metric(local->metric, t.base),
                              apply_metric(local->metric, t.side),
                              wide_mul(reach, wide_splat(SHEAR_ERRORS * (float)LOCAL_ROUNDING))};
}

ALWAYS_INLINE wide edge_square(wide3 edge, wide edge_squared, wide3 offset) {
    wide along = wide_div(wide3_dot(offset, edge), edge_squared);
    wide3 gap = wide3_mul_sub(edge, wide_clamp(along, wide_splat(0), wide_splat(1)), offset);
    return wide3_dot(gap, gap);
}

typedef struct distance_bounds {
    wide least, most;
} distance_bounds;

/* The distance to each triangle, but for the errors that the local point allows for. The method is
 * that of point_triangle_kernel.c: the projection is clamped into the triangle, which also covers
 * the base. */
ALWAYS_INLINE distance_bounds triangle_distance_bounds(metric_triangles t) {
    wide zero = wide_splat(0), one = wide_splat(1);
    wide base_squared = square_of(t.base), side_squared = square_of(t.side);
    wide per_base = wide_div(one, base_squared);
    wide side_along = wide_mul(wide3_dot(t.side, t.base), per_base);
    wide along = wide_mul(wide3_dot(t.offset, t.base), per_base);
    wide3 height = wide3_mul_sub(t.base, side_along, t.side);
    wide3 rest = wide3_mul_sub(t.base, along, t.offset);
    wide v = wide_clamp(wide_div(wide3_dot(rest, height), square_of(height)), zero, one);
    wide u = wide_sub(along, wide_mul(v, side_along));
    wide excess = wide_sub(wide_clamp(u, zero, wide_sub(one, v)), u);
    wide3 gap = wide3_mul_sub(t.base, excess, wide3_mul_sub(height, v, rest));

    wide3 far_side = wide3_sub(t.side, t.base);
    wide distance = wide_sqrt(
        wide_min3(wide3_dot(gap, gap), edge_square(t.side, side_squared, t.offset),
                  edge_square(far_side, square_of(far_side), wide3_sub(t.offset, t.base))));
    wide error = wide_mul_add(wide_sqrt(wide_add(base_squared, side_squared)),
                              wide_splat((float)LOCAL_ROUNDING), t.error);
    return (distance_bounds){wide_sub(distance, error), wide_add(distance, error)};
}

#endif
