/* Writes a hierarchy out as eight-way nodes. */
#ifndef GEOMETRY_OCTREE_PACK_H
#define GEOMETRY_OCTREE_PACK_H

#include "geometry/octree/hierarchy.h"

/* Completes the data and facts of a tree that has its leaves. */
bool KERNEL(octree_pack)(octree *tree, const branch *root, const item_source *source,
                         const octray_host *host, octray_error *error);

#endif
