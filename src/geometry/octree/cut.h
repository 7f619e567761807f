/* Cutting a set of boxes in two where the surface-area cost is least, by binning their centres
 * (Wald, "On fast construction of SAH-based bounding volume hierarchies", 2007). */
#ifndef GEOMETRY_OCTREE_CUT_H
#define GEOMETRY_OCTREE_CUT_H

#include "geometry/octree/items.h"

enum {
    /* Below this depth spans are only halved, which ends within 28 more levels. */
    MAX_CHOSEN_DEPTH = 3 * OCTREE_MAX_DEPTH - 28,
    CUT_BY_INDEX = 3, /* in place of an axis */
};

/* Items that are not yet cut, in the order of their indices or its reverse. `spare` has room for
 * them: a cut may move them there. */
typedef struct span {
    wide_box *items, *spare;
    size_t count;
} span;

typedef struct cut_terms {
    int leaf_bits; /* a leaf takes 1 << this many items at no extra cost */
    bool alike;    /* the items are of much the same size, so a few can speak for all */
} cut_terms;

/* Of 2^32. Steps of the golden ratio fall in with no pattern that a mesh has. */
static inline uint32_t golden_fraction(size_t step) {
    return (uint32_t)step * 0x9e3779b9U;
}

/* Fills `sides`, neither of them empty, and gives the axis. On it, every centre of the first side
 * is below every one of the second. Items that all have one centre are halved. */
int KERNEL(span_cut)(const span *whole, cut_terms terms, span sides[2]);

/* Gives CUT_BY_INDEX. */
static inline int span_halve(const span *whole, span sides[2]) {
    size_t half = whole->count / 2;
    bool reversed = item_index(&whole->items[0]) > item_index(&whole->items[half]);
    sides[reversed] = (span){whole->items, whole->spare, half};
    sides[!reversed] = (span){whole->items + half, whole->spare + half, whole->count - half};
    return CUT_BY_INDEX;
}

#endif
