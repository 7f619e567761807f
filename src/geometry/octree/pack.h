/* Gathers a hierarchy's cuts into eight-way nodes, and writes them and the leaves out. */
#ifndef GEOMETRY_OCTREE_PACK_H
#define GEOMETRY_OCTREE_PACK_H

#include "geometry/octree/hierarchy.h"

/* What the items' indices stand for. With no mesh, they are instances. */
typedef struct leaf_source {
    const octray_mesh *mesh;
    const quad *vertices; /* in the tree's frame */
} leaf_source;

/* Sets the data and facts of a tree that has its frame. Finish the tree on failure too. */
bool octree_pack(octree *tree, const branch *root, leaf_source source, const octray_host *host,
                 octray_error *error);

#endif
