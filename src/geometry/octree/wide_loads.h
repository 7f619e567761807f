/* A node's boxes and a leaf's triangles, one in each lane. For kernels only. */
#ifndef GEOMETRY_OCTREE_WIDE_LOADS_H
#define GEOMETRY_OCTREE_WIDE_LOADS_H

#include "geometry/octree/octree.h"
#include "simd/wide3.h"

_Static_assert((int)OCTREE_WIDTH == (int)WIDE_LANES, "one vector holds a node's children");

/* The children's lower corners for side 0, and their upper ones for side 1. */
ALWAYS_INLINE wide3 wide3_of_boxes(const octree_node *node, size_t side) {
    return (wide3){wide_load(node->planes[0][side]), wide_load(node->planes[1][side]),
                   wide_load(node->planes[2][side])};
}

/* Lanes past the leaf's last triangle are finite, and mean nothing. */
ALWAYS_INLINE wide3 wide3_of_corners(const char *data, octree_ref leaf, size_t corner) {
    return (wide3){wide_load(octree_leaf_row(data, leaf, 0, corner)),
                   wide_load(octree_leaf_row(data, leaf, 1, corner)),
                   wide_load(octree_leaf_row(data, leaf, 2, corner))};
}

#endif
