/* An item is the box of one triangle or instance. Items are made when they are needed and never all
 * kept, because fresh memory costs more than making them again. */
#ifndef GEOMETRY_OCTREE_ITEMS_H
#define GEOMETRY_OCTREE_ITEMS_H

#include <math.h>

#include "geometry/octree/source.h"
#include "simd/wide.h"

/* The lower corner and then the upper one negated, so that a union is one minimum. The fourth lane
 * is free, and an item keeps its tag there, as a leaf does. */
typedef wide wide_box;

ALWAYS_INLINE wide_box wide_box_empty(void) {
    return wide_splat(INFINITY);
}

ALWAYS_INLINE wide_box wide_box_union(wide_box a, wide_box b) {
    return wide_min(a, b);
}

ALWAYS_INLINE float wide_box_half_area(wide_box box) {
    quad size = wide_low(box) + wide_high(box);
    return size[0] * size[1] + size[2] * (size[0] + size[1]);
}

/* With a choice in its last bits, the least cost says which choice gave it. It is kept from being
 * subnormal, which would slow the arithmetic. */
ALWAYS_INLINE quad cost_tagged(quad cost, int mask, quad_int choices) {
    return (quad)(((quad_int)(cost + 0x1p-120F) & ~mask) | choices);
}

ALWAYS_INLINE bool item_is_wanted(const item_source *source, size_t index) {
    return source->triangles ? source->areas[index] > 0
                             : source->points[2 * index][0] <= source->points[2 * index + 1][0];
}

ALWAYS_INLINE wide_box item_at(const item_source *source, size_t index) {
    quad min, max;
    if (source->triangles) {
        const uint32_t *corners = source->triangles[index];
        quad a = source->points[corners[0]], b = source->points[corners[1]];
        quad c = source->points[corners[2]];
        min = quad_min(quad_min(a, b), c);
        max = quad_max(quad_max(a, b), c);
    } else {
        min = source->points[2 * index];
        max = source->points[2 * index + 1];
    }
    quad_int tag = {0, 0, 0, (int32_t)index + OCTREE_TAG_BIAS};
    return wide_of((quad)((quad_int)min | tag), -max);
}

ALWAYS_INLINE uint32_t item_index(const wide_box *item) {
    uint32_t tag;
    memcpy(&tag, (const float *)item + 3, sizeof tag);
    return tag - OCTREE_TAG_BIAS;
}

ALWAYS_INLINE void item_prefetch(const item_source *source, size_t index) {
    for (size_t k = 0; source->triangles && k < 3; k++)
        __builtin_prefetch(&source->points[source->triangles[index][k]]);
}

/* The triangles of a district lie scattered in memory, so each is fetched well ahead, and its
 * vertices once it has come. */
ALWAYS_INLINE void items_gather(const item_source *shared, const uint32_t *indices, size_t count,
                                wide_box *items) {
    const size_t lead = 64;
    const item_source source = *shared;
    for (size_t i = 0; i < count; i++) {
        if (source.triangles && i + 2 * lead < count) {
            __builtin_prefetch(source.triangles[indices[i + 2 * lead]]);
            item_prefetch(&source, indices[i + lead]);
        }
        items[i] = item_at(&source, indices[i]);
    }
}

/* Twice its centre. The fourth lane grows with its index. */
ALWAYS_INLINE quad item_centre(const wide_box *item) {
    return quad_load((const float *)item) - quad_load((const float *)item + 4);
}

/* One lane of that. */
ALWAYS_INLINE float item_centre_on(const wide_box *item, size_t axis) {
    return ((const float *)item)[axis] - ((const float *)item)[axis + 4];
}

/* A leaf holds up to 1 << this many items. */
ALWAYS_INLINE int item_leaf_bits(const item_source *source) {
    return source->triangles ? 3 : 0;
}

#endif
