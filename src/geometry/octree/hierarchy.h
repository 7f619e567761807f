/* The binary tree of cuts, from which the octree's nodes are gathered. */
#ifndef GEOMETRY_OCTREE_HIERARCHY_H
#define GEOMETRY_OCTREE_HIERARCHY_H

#include "geometry/octree/cut.h"
#include "geometry/octree/octree.h"

typedef struct branch {
    quad_box box;
    /* [k]: the least total area of octree nodes below here, if this may fill k + 1 child slots. */
    float costs[OCTREE_WIDTH];
    const struct branch *sides[2]; /* NULL in a leaf */
    const quad_box *items;
    uint32_t count;
    uint8_t axis, height;
} branch;

typedef struct hierarchy {
    branch root;
    _Atomic(struct branch_block *) blocks;
} hierarchy;

/* Cuts until no leaf has more than 1 << `leaf_bits` items. The tree points into the span's two
 * arrays, is the same on any host, and is at most 3 * OCTREE_MAX_DEPTH high. Finish it on failure
 * too. */
bool hierarchy_init(hierarchy *tree, span items, int leaf_bits, const octray_host *host,
                    octray_error *error);
void hierarchy_finish(hierarchy *tree, const octray_host *host);

/* Of `slots` child slots, how many the branch's first side should get: 0 if the branch is better
 * left whole. */
int branch_share(const branch *whole, int slots);

#endif
