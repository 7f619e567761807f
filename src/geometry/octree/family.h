/* The branches that become one node's children, and the node that they make. */
#ifndef GEOMETRY_OCTREE_FAMILY_H
#define GEOMETRY_OCTREE_FAMILY_H

#include "geometry/octree/branch.h"

enum {
    /* A node this low has only leaves for children. */
    FAMILY_OF_LEAVES_HEIGHT = 3
};

typedef struct family {
    const branch *children[OCTREE_WIDTH]; /* in the order of their items */
    int count;
    uint32_t orders[8]; /* as in `octree_node`, but of `children` */
} family;

/* Of the branch as a node at `depth`, which is 1 for the root. */
void KERNEL(family_init)(family *members, const branch *whole, int depth);

/* `refs` has an entry for each member. */
void KERNEL(family_write)(const family *members, const octree_ref *refs, float blur,
                          octree_node *node);

#endif
