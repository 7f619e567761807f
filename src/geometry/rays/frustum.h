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

/* The largest of each one's chosen lanes. */
ALWAYS_INLINE quad largest_of_each(const floats values[4], floats_mask chosen) {
    quad folded[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        folded[i] = floats_fold(floats_either(chosen, values[i], floats_splat(-INFINITY)));
    return quad_largest_of_each(folded[0], folded[1], folded[2], folded[3]);
}

/* Around the chosen rays of a bundle, of which there must be one. */
ALWAYS_INLINE frustum frustum_around(const packet *rays, size_t bundle, floats_mask chosen,
                                     float min_depth) {
    floats margin = bundle_of(rays->base_errors, bundle) * 4 + FRUSTUM_MARGIN * fabsf(min_depth);
    floats steps[4], starts[4];
#pragma GCC unroll 2
    for (size_t side = 0; side < 2; side++) {
        steps[side] = bundle_of(rays->steps[side], bundle);
        steps[side + 2] = -steps[side];
        floats start = floats_mul_add(steps[side], floats_splat(min_depth),
                                      bundle_of(rays->places[side], bundle));
        starts[side] = margin + start;
        starts[side + 2] = margin - start;
    }
    quad steepest = largest_of_each(steps, chosen);
    return (frustum){largest_of_each(starts, chosen) - steepest * min_depth, steepest};
}

ALWAYS_INLINE frustum frustum_union(frustum a, frustum b, float min_depth) {
    quad steps = quad_max(a.steps, b.steps);
    return (frustum){quad_max(a.places + (a.steps - steps) * min_depth,
                              b.places + (b.steps - steps) * min_depth),
                     steps};
}

/* As two lines for the slab test. Where the rays fan out to both sides of an axis, they have no
 * plane to leave by, and only the one on the octant's side is tested. */
ALWAYS_INLINE slab_lines frustum_slabs(const frustum *around, const ray_heading *heading) {
    slab_lines lines;
    for (size_t side = 0; side < 2; side++) {
        size_t backward = heading->octant >> heading->axes[side] & 1;
        size_t ahead = side + 2 * backward, behind = ahead ^ 2;
        float flip = backward ? -1 : 1;
        slab_line_set(&lines.entering, side, flip * around->places[ahead],
                      flip * fabsf(around->steps[ahead]));
        /* A line that moves away from its octant stays within its place at the greatest depth. */
        float away = around->steps[behind] > 0 ? around->steps[behind] : 0;
        slab_line_set(&lines.leaving, side, -flip * (around->places[behind] + away * 2),
                      flip * fabsf(around->steps[behind] - away));
    }
    return lines;
}

/* A bit for each triangle that is not wholly beyond one of the planes, by more than its `error`.
 * `corners` has depths in place of z. */
ALWAYS_INLINE unsigned frustum_keeps(const frustum *around, const wide_triangles *corners,
                                     wide error) {
    const wide *depths = corners->at[2];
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
