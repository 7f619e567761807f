/* Chooses the top splits by binned SAH on a sample, and buckets every primitive by them. Each leaf
 * below them is a treelet, which one worker builds within its cache. */
#ifndef GEOMETRY_OCTREE_TREELETS_H
#define GEOMETRY_OCTREE_TREELETS_H

#include "geometry/octree/prim_ref.h"

/* A primitive goes on to the split `next`, or to the one after if its centroid is at `place` or
 * beyond. A treelet's entry points at itself. */
typedef struct top_split {
    float place;
    uint32_t next, parent;
    uint16_t axis, depth;
    uint32_t first, count;  /* a treelet's primitives, in `order` */
    float cell[WIDE_LANES]; /* a `prim_ref`: every centroid strictly inside it comes this way */
} top_split;

typedef struct treelet_set {
    top_split *splits; /* the root first, and parents before their children */
    size_t split_count, split_capacity;
    uint32_t *order; /* the indices of the wanted primitives, treelet by treelet */
    size_t prim_count;
} treelet_set;

/* These two steps are the same on any host. Only a lone treelet can be empty. `treelets` starts as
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
