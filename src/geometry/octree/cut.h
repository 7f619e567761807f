/* Cutting a set of boxes in two where the surface-area cost is least, by binning their centres
 * (Wald, "On fast construction of SAH-based bounding volume hierarchies", 2007). */
#ifndef GEOMETRY_OCTREE_CUT_H
#define GEOMETRY_OCTREE_CUT_H

#include "geometry/octree/items.h"
#include "geometry/octree/octree.h"

enum {
    /* Below this depth spans are only halved, which ends within 28 more levels. */
    MAX_CHOSEN_DEPTH = 3 * OCTREE_MAX_DEPTH - 28,
    CUT_BY_INDEX = 3, /* in place of an axis */
};

/* Items that are not yet cut. `spare` has room for them: a cut may move them there. */
typedef struct span {
    quad_box *items, *spare;
    size_t count;
    quad_box centres; /* around each one's `item_centre` */
} span;

span span_of(quad_box *items, quad_box *spare, size_t count);

/* Fills `sides`, each in the span's own order, and gives the axis. A leaf takes 1 << `leaf_bits`
 * items at no extra cost. Items that all have one centre are halved. */
int span_cut(const span *whole, int leaf_bits, span sides[2]);

/* Gives CUT_BY_INDEX. */
int span_halve(const span *whole, span sides[2]);

#endif
