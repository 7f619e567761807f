/* Cutting a set of boxes in two where the surface-area cost is least, by binning their centres
 * (Wald, "On fast construction of SAH-based bounding volume hierarchies", 2007). */
#ifndef GEOMETRY_OCTREE_CUT_H
#define GEOMETRY_OCTREE_CUT_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "geometry/wide/quad.h"

/* In the tree's frame. The fourth lanes are free, and an item keeps its index there. */
typedef struct quad_box {
    quad min, max;
} quad_box;

static inline quad_box quad_box_empty(void) {
    return (quad_box){quad_splat(INFINITY), quad_splat(-INFINITY)};
}

static inline quad_box quad_box_union(quad_box a, quad_box b) {
    return (quad_box){quad_min(a.min, b.min), quad_max(a.max, b.max)};
}

static inline float quad_box_half_area(quad_box box) {
    quad size = box.max - box.min;
    return size[0] * size[1] + size[2] * (size[0] + size[1]);
}

/* Makes an index's bits those of an ordinary float: a subnormal one would slow the arithmetic. */
enum {
    ITEM_INDEX_BIAS = 0x30000000
};

static inline quad_box item_of(quad_box box, size_t index) {
    quad_int bits = (quad_int)box.min;
    bits[3] = (int32_t)index + ITEM_INDEX_BIAS;
    return (quad_box){(quad)bits, box.max};
}

static inline uint32_t item_index(const quad_box *item) {
    return (uint32_t)(((quad_int)item->min)[3] - ITEM_INDEX_BIAS);
}

/* Items that are not yet cut. `spare` has room for them: a cut moves them there. */
typedef struct span {
    quad_box *items, *spare;
    size_t count;
    quad_box box;
    quad_box centres; /* around min + max, which is twice a centre */
} span;

enum {
    MAX_BINS = 32
};

typedef struct bins {
    quad start, scale; /* bin = (twice the centre - start) * scale */
    int count;
    quad_box boxes[3][MAX_BINS];
    uint32_t counts[3][MAX_BINS];
} bins;

/* Items in bins below `bin` go to side 0. */
typedef struct cut {
    int axis, bin;
    float start, scale;
    span sides[2];
} cut;

/* Sets `box` and `centres`. */
void span_measure(span *items);

quad_box centres_around(const quad_box *items, size_t count);

/* Empty bins across the span. */
void bins_init(bins *sorted, const span *items);
void bins_add(bins *sorted, const quad_box *items, size_t count);
void bins_merge(bins *sorted, const bins *more);
size_t bins_count_below(const bins *sorted, int axis, int bin);

/* Fills all of `best` but its sides' centres. A leaf takes 1 << `leaf_bits` items at no extra cost.
 * False if all centres are in one place. */
bool cut_choose(cut *best, const bins *sorted, const span *items, int leaf_bits);

/* Copies each item to its side, in order. */
void cut_apply(const cut *chosen, const quad_box *items, size_t count, quad_box *below,
               quad_box *above);

/* Halves the span where it lies. */
void cut_in_half(cut *chosen, const span *items);

#endif
