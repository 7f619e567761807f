/* Writes a hierarchy out as eight-way nodes and leaves. */
#ifndef GEOMETRY_OCTREE_PACK_H
#define GEOMETRY_OCTREE_PACK_H

#include "geometry/octree/hierarchy.h"
#include "geometry/octree/octree.h"

/* Sets the data and facts of a tree that has its frame. Finish the tree on failure too. */
bool octree_pack(octree *tree, const hierarchy *cuts, const item_source *source,
                 const octray_host *host, octray_error *error);

#endif
