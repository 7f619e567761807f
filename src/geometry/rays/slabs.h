/* The slab test: which of a node's boxes a ray, or a packet of rays, may pass through. */
#ifndef GEOMETRY_RAYS_SLABS_H
#define GEOMETRY_RAYS_SLABS_H

#include "geometry/octree/octree.h"
#include "simd/dispatch.h"
#include "simd/wide.h"

/* Along a line, a plane lies at the depth plane * inverse - offset. On the tree's own axes. */
typedef struct slab_line {
    float inverses[3], offsets[3];
} slab_line;

/* Which way rays go along each of the tree's axes. */
typedef struct ray_octant {
    uint8_t near_planes[3]; /* byte offsets into a node's planes */
    uint8_t octant;
} ray_octant;

ALWAYS_INLINE ray_octant ray_octant_of(vec3 direction) {
    unsigned x = signbit(direction.x) != 0, y = signbit(direction.y) != 0;
    unsigned z = signbit(direction.z) != 0;
    return (ray_octant){{x * sizeof(wide), (2 + y) * sizeof(wide), (4 + z) * sizeof(wide)},
                        x | y << 1 | z << 2};
}

/* A step of zero becomes one too small to matter, so that no product is NaN. */
ALWAYS_INLINE float slab_inverse(float step) {
    return 1 / copysignf(fabsf(step) > 0x1p-60F ? fabsf(step) : 0x1p-60F, step);
}

/* For a line that is at `place` at depth 0, and moves by `step` with each unit of depth. */
ALWAYS_INLINE void slab_line_set(slab_line *line, size_t axis, float place, float step) {
    line->inverses[axis] = slab_inverse(step);
    line->offsets[axis] = place * line->inverses[axis];
}

ALWAYS_INLINE wide plane_depths(const octree_node *node, size_t place, float inverse,
                                float offset) {
    return wide_mul_sub(wide_load((const float *)((const char *)node + place)), wide_splat(inverse),
                        wide_splat(offset));
}

/* The depths between which each child's box may be met. */
typedef struct slab_range {
    wide enter, leave;
} slab_range;

/* Boxes are entered along one line and left along another. For a bundle those are its two sides.
 * For a ray they are its error apart, and share their inverses. */
ALWAYS_INLINE slab_range slabs_cross(const octree_node *node, const ray_octant *signs,
                                     const slab_line *entering, const float leaving_inverses[3],
                                     const float leaving_offsets[3], float min_depth,
                                     float max_depth) {
    slab_range range = {wide_splat(min_depth), wide_splat(max_depth)};
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++) {
        size_t near = signs->near_planes[axis];
        range.enter = wide_max(range.enter, plane_depths(node, near, entering->inverses[axis],
                                                         entering->offsets[axis]));
        range.leave =
            wide_min(range.leave, plane_depths(node, near ^ sizeof(wide), leaving_inverses[axis],
                                               leaving_offsets[axis]));
    }
    return range;
}

/* Drops those of a stack's `count` children that lie beyond `max_depth`, and counts the rest. */
ALWAYS_INLINE size_t prune_stack(octree_ref *refs, float *depths, size_t count, float max_depth) {
    static const float past_end[2 * WIDE_LANES] = {
        -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY,
        INFINITY,  INFINITY,  INFINITY,  INFINITY,  INFINITY,  INFINITY,  INFINITY,  INFINITY};
    size_t kept = 0, from = 0;
    do {
        size_t lanes = count - from < WIDE_LANES ? count - from : WIDE_LANES;
        wide enter = wide_max(wide_load(depths + from), wide_load(past_end + WIDE_LANES - lanes));
        kept += wide_push(WIDE_IN_ORDER, enter, wide_splat(max_depth), refs + from, refs + kept,
                          depths + kept);
        from += WIDE_LANES;
    } while (from < count);
    return kept;
}

#endif
