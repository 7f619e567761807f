/* The branches that become one node's children, and the orders that rays take them in. */
#ifndef GEOMETRY_OCTREE_FAMILY_H
#define GEOMETRY_OCTREE_FAMILY_H

#include "geometry/octree/hierarchy.h"
#include "geometry/octree/octree.h"

typedef struct family {
    const branch *children[OCTREE_WIDTH];
    int count;
    uint32_t orders[8]; /* as in `octree_node` */
} family;

/* Of the branch as a node at `depth`, which is 1 for the root. */
family family_of(const branch *whole, int depth);

/* Puts the children in the order that `octree_node` keeps them in. */
void family_rank(family *members);

#endif
