/* The builder, of which each instruction set has a copy. */
#ifndef GEOMETRY_OCTREE_BUILD_H
#define GEOMETRY_OCTREE_BUILD_H

#include "geometry/octree/octree.h"
#include "simd/dispatch.h"
#include "simd/quad.h"

/* Triangles, or with none, instances. */
typedef struct build_input {
    size_t count;
    uint32_t (*triangles)[3];
    const quad *points;  /* in the frame: the mesh's vertices, or each instance's two corners */
    const double *areas; /* a triangle with none is left out */
} build_input;

/* Sets the data and facts of a tree that has its frame. Every copy makes the same tree, on any
 * host. Finish the tree on failure too. */
typedef bool octree_builder(octree *tree, const build_input *input, const octray_host *host,
                            octray_error *error);
octree_builder KERNEL_COPIES(octree_build);

#endif
