/* A tree's one block of memory. Leaves are written first, while their triangles are in the cache,
 * and the nodes go in front of them once they can be counted. */
#ifndef GEOMETRY_OCTREE_STORAGE_H
#define GEOMETRY_OCTREE_STORAGE_H

#include "geometry/octree/octree.h"

/* Points the tree's `data` at room for the leaves. */
bool octree_allocate_leaves(octree *tree, size_t triangle_count, const octray_host *host,
                            octray_error *error);

/* Points it at room for the nodes, which the leaves then follow. */
bool octree_allocate_nodes(octree *tree, size_t node_count, const octray_host *host,
                           octray_error *error);

#endif
