/* Four planes that enclose some rays, which all follow one axis in one direction. */
#ifndef GEOMETRY_RAYS_FRUSTUM_H
#define GEOMETRY_RAYS_FRUSTUM_H

#include "geometry/rays/packet.h"
#include "geometry/rays/triangle_filter.h"

/* From `min_depth`, where the packet's earliest ray begins, no ray goes beyond the line place +
 * step * depth. The four lanes bound x, y, -x and -y, so that all are upper bounds. */
typedef struct frustum {
    quad places, steps;
} frustum;

/* Times a depth, this covers the rounding of a plane's place at that depth. */
#define FRUSTUM_MARGIN 0x1p-19F

ALWAYS_INLINE quad largest_of_each(const wide lanes[4]) {
    return quad_largest_of_each(wide_fold(lanes[0]), wide_fold(lanes[1]), wide_fold(lanes[2]),
                                wide_fold(lanes[3]));
}

/* Around the bundle of rays from `lane` on. */
ALWAYS_INLINE frustum frustum_around(const packet *rays, size_t lane, float min_depth) {
    wide margin = wide_mul_add(wide_load(rays->base_errors + lane), wide_splat(4),
                               wide_splat(FRUSTUM_MARGIN * fabsf(min_depth)));
    wide steps[4], starts[4];
#pragma GCC unroll 2
    for (size_t side = 0; side < 2; side++) {
        steps[side] = wide_mul(wide_load(rays->slopes[side] + lane), wide_splat(rays->sign));
        steps[side + 2] = wide_negate(steps[side]);
        wide start =
            wide_mul_add(steps[side], wide_splat(min_depth), wide_load(rays->places[side] + lane));
        starts[side] = wide_add(margin, start);
        starts[side + 2] = wide_sub(margin, start);
    }
    quad steepest = largest_of_each(steps);
    return (frustum){largest_of_each(starts) - steepest * min_depth, steepest};
}

ALWAYS_INLINE frustum frustum_union(frustum a, frustum b, float min_depth) {
    quad steps = quad_max(a.steps, b.steps);
    return (frustum){quad_max(a.places + (a.steps - steps) * min_depth,
                              b.places + (b.steps - steps) * min_depth),
                     steps};
}

/* Its width plus its height, at the far side of the tree. */
ALWAYS_INLINE float frustum_width(frustum around) {
    quad ends = around.places + around.steps;
    return (ends[0] + ends[2]) + (ends[1] + ends[3]);
}

/* As two lines for the slab test. Where the rays fan out to both sides of an axis, they have no
 * plane to leave by, and only the one on the octant's side is tested. */
ALWAYS_INLINE void frustum_slabs(const frustum *around, const packet *lead, slab_line *entering,
                                 slab_line *leaving) {
    for (size_t side = 0; side < 2; side++) {
        size_t axis = lead->axes[side], backward = lead->signs.octant >> axis & 1;
        size_t ahead = side + 2 * backward, behind = ahead ^ 2;
        float flip = backward ? -1 : 1;
        slab_line_set(entering, axis, flip * around->places[ahead],
                      flip * fabsf(around->steps[ahead]));
        /* A line that moves away from its octant stays within its place at the greatest depth. */
        float away = around->steps[behind] > 0 ? around->steps[behind] : 0;
        slab_line_set(leaving, axis, -flip * (around->places[behind] + away * 2),
                      flip * fabsf(around->steps[behind] - away));
    }
    slab_line_set(entering, lead->axes[2], 0, lead->sign);
    slab_line_set(leaving, lead->axes[2], 0, lead->sign);
}

/* For triangles whose corners have these depths. */
ALWAYS_INLINE wide frustum_error_at(const wide depths[3]) {
    return wide_mul(wide_max_abs(wide_max_abs(depths[0], depths[1]), depths[2]),
                    wide_splat(FRUSTUM_MARGIN));
}

/* A bit for each triangle that is not wholly beyond one of the planes, by more than its `error`. */
ALWAYS_INLINE unsigned frustum_keeps(const frustum *around, const wide_triangles *corners,
                                     const wide depths[3], wide error) {
    wide beyond = wide_splat(-1);
#pragma GCC unroll 2
    for (size_t side = 0; side < 2; side++) {
        const wide *at = corners->at[side];
        wide high = wide_splat(around->steps[side]), low = wide_splat(around->steps[side + 2]);
        wide above =
            wide_max3(wide_mul_sub(depths[0], high, at[0]), wide_mul_sub(depths[1], high, at[1]),
                      wide_mul_sub(depths[2], high, at[2]));
        wide below =
            wide_max3(wide_mul_add(depths[0], low, at[0]), wide_mul_add(depths[1], low, at[1]),
                      wide_mul_add(depths[2], low, at[2]));
        beyond = wide_max(
            beyond, wide_negate(wide_min(wide_add(above, wide_splat(around->places[side])),
                                         wide_add(below, wide_splat(around->places[side + 2])))));
    }
    return wide_less_equal(beyond, error);
}

#endif
