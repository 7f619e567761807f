/* The binary tree of cuts, from which the octree's nodes are gathered. */
#ifndef GEOMETRY_OCTREE_HIERARCHY_H
#define GEOMETRY_OCTREE_HIERARCHY_H

#include "geometry/octree/branch.h"
#include "geometry/octree/districts.h"

typedef struct hierarchy {
    branch *top; /* one for each signpost, so the root comes first */
    _Atomic(struct branch_block *) blocks;
} hierarchy;

/* Cuts until every leaf is small enough, and writes those of triangles to `leaves`. The tree is the
 * same on any host, and at most 3 * OCTREE_MAX_DEPTH high. It starts as zeros; finish it on failure
 * too. */
bool KERNEL(hierarchy_init)(hierarchy *tree, const item_source *source, const districts *map,
                            float *leaves, const octray_host *host, octray_error *error);
void KERNEL(hierarchy_finish)(hierarchy *tree, const octray_host *host);

#endif
