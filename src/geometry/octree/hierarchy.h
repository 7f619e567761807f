/* The binary tree of cuts, from which the octree's nodes are gathered. */
#ifndef GEOMETRY_OCTREE_HIERARCHY_H
#define GEOMETRY_OCTREE_HIERARCHY_H

#include "geometry/octree/districts.h"

typedef struct branch {
    quad_box box;
    union {
        const struct branch *sides; /* two of them */
        size_t first;               /* in a leaf: where its items start in the order */
    };
    uint32_t count;
    uint32_t shares : 21, axis : 2, height : 9; /* a leaf has no height */
} branch;

typedef struct hierarchy {
    districts map;
    branch *top; /* one for each signpost, so the root comes first */
    _Atomic(struct branch_block *) blocks;
} hierarchy;

/* Cuts until every leaf is small enough, and puts the map's order in that of the leaves. The tree
 * is the same on any host, and at most 3 * OCTREE_MAX_DEPTH high. Finish it on failure too. */
bool hierarchy_init(hierarchy *tree, const item_source *source, const octray_host *host,
                    octray_error *error);
void hierarchy_finish(hierarchy *tree, const octray_host *host);

/* Of `slots` child slots, how many the branch's first side should get: 0 if the branch is better
 * left whole. */
static inline int branch_share(const branch *whole, int slots) {
    return slots > 1 ? whole->shares >> 3 * (slots - 2) & 7 : 0;
}

#endif
