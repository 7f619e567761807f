/* The top of a tree is cut on a sample of its items. Every item is then sent down those cuts, to a
 * district that is small enough for one thread to finish within its cache. */
#ifndef GEOMETRY_OCTREE_TREELETS_H
#define GEOMETRY_OCTREE_TREELETS_H

#include "geometry/octree/prim_ref.h"

/* An item goes on to the post `next`, or to the one after if its centre is at `place` or beyond. A
 * district's own post points at itself. */
typedef struct top_split {
    float place;
    uint32_t next, parent;
    uint16_t axis, depth;
    uint32_t first, count;  /* a district's items, in `order` */
    float cell[WIDE_LANES]; /* a `prim_ref`: every centre strictly inside it comes this way */
} top_split;

typedef struct treelet_set {
    top_split *splits; /* the root first, and parents before their children */
    size_t split_count, split_capacity;
    uint32_t *order; /* the indices of the wanted items, district by district */
    size_t prim_count;
} treelet_set;

/* These two steps are the same on any host. Only a lone district can be empty. `treelets` starts as
 * zeros; finish it on failure too. */
bool KERNEL(choose_top_splits)(treelet_set *treelets, const build_input *input,
                               const octray_host *host, octray_error *error);
bool KERNEL(bucket_prims)(treelet_set *treelets, const build_input *input, const octray_host *host,
                          octray_error *error);

static inline void treelets_finish(treelet_set *treelets, const octray_host *host) {
    octray_free(host, treelets->splits);
    octray_free(host, treelets->order);
}

#endif
