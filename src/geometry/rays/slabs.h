/* The slab test: which of a node's boxes a ray, or a packet of rays, may pass through. */
#ifndef GEOMETRY_RAYS_SLABS_H
#define GEOMETRY_RAYS_SLABS_H

#include "geometry/octree/octree.h"
#include "geometry/rays/heading.h"
#include "simd/wide.h"

/* Along a line, a plane lies at the depth plane * inverse - offset. On a heading's x and y. */
typedef struct slab_line {
    float inverses[2], offsets[2];
} slab_line;

/* Boxes are entered along one line and left along another. For a packet those are its two sides,
 * and for a ray they are its error apart. */
typedef struct slab_lines {
    slab_line entering, leaving;
} slab_lines;

/* A step of zero becomes one too small to matter, so that no product is NaN. */
ALWAYS_INLINE float slab_inverse(float step) {
    return 1 / copysignf(fabsf(step) > 0x1p-60F ? fabsf(step) : 0x1p-60F, step);
}

/* For a line that is at `place` at depth 0, and moves by `step` with each unit of depth. */
ALWAYS_INLINE void slab_line_set(slab_line *line, size_t side, float place, float step) {
    line->inverses[side] = slab_inverse(step);
    line->offsets[side] = place * line->inverses[side];
}

/* How far aside a ray's own rounding may put it, given its places at depth 0. */
ALWAYS_INLINE float slab_padding(float x, float y) {
    return OCTREE_BOX_PADDING * (fabsf(x) + fabsf(y));
}

ALWAYS_INLINE wide node_planes(const octree_node *node, size_t offset) {
    return wide_load((const float *)((const char *)node + offset));
}

ALWAYS_INLINE wide side_depths(const octree_node *node, const uint8_t planes[3],
                               const slab_line *line, size_t side) {
    return wide_mul_sub(node_planes(node, planes[side]), wide_splat(line->inverses[side]),
                        wide_splat(line->offsets[side]));
}

/* The depths between which each child's box may be met. */
typedef struct slab_range {
    wide enter, leave;
} slab_range;

ALWAYS_INLINE slab_range slabs_cross(const octree_node *node, const ray_heading *heading,
                                     const slab_lines *lines, float min_depth, float max_depth) {
    const uint8_t *near = heading->near_planes, *far = heading->far_planes;
    wide sign = wide_splat(heading->sign);
    return (slab_range){
        wide_max(wide_max(side_depths(node, near, &lines->entering, 0),
                          side_depths(node, near, &lines->entering, 1)),
                 wide_max(wide_mul(node_planes(node, near[2]), sign), wide_splat(min_depth))),
        wide_min(wide_min(side_depths(node, far, &lines->leaving, 0),
                          side_depths(node, far, &lines->leaving, 1)),
                 wide_min(wide_mul(node_planes(node, far[2]), sign), wide_splat(max_depth)))};
}

/* Stacks the children that may be met, and counts them. The nearest comes last, or else the
 * likeliest to stop a ray. `entries` has what to stack for each. */
ALWAYS_INLINE size_t push_children(const octree_node *node, const ray_heading *heading,
                                   bool nearest_first, slab_range range, const uint32_t *entries,
                                   uint32_t *stack, float *depths) {
    return nearest_first ? wide_push_ordered(node->orders[heading->octant], range.enter,
                                             range.leave, entries, stack, depths)
                         : wide_push(wide_less_equal(range.enter, range.leave), range.enter,
                                     entries, stack, depths);
}

/* Drops those of a stack's `count` children that lie beyond `max_depth`, and counts the rest. */
ALWAYS_INLINE size_t prune_stack(octree_ref *refs, float *depths, size_t count, float max_depth) {
    size_t kept = 0, from = 0;
    do {
        wide enter = wide_load(depths + from);
        unsigned lanes = wide_first(count - from < WIDE_LANES ? count - from : WIDE_LANES);
        kept += wide_push(wide_less_equal(enter, wide_splat(max_depth)) & lanes, enter, refs + from,
                          refs + kept, depths + kept);
        from += WIDE_LANES;
    } while (from < count);
    return kept;
}

#endif
