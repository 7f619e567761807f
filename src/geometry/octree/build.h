/* The builder, of which each instruction set has a copy. */
#ifndef GEOMETRY_OCTREE_BUILD_H
#define GEOMETRY_OCTREE_BUILD_H

#include "geometry/octree/octree.h"
#include "simd/dispatch.h"
#include "simd/quad.h"

/* The primitives: a mesh's triangles, boxes that each stand for a triangle, or instances' boxes. */
typedef struct build_input {
    size_t count;
    uint32_t (*triangles)[3]; /* NULL for instances */
    const quad *points;       /* the mesh's vertices, in the frame */
    const double *areas;      /* without boxes: a triangle with none is left out */
    quad *boxes;              /* NULL, or two corners each; one with min above max is left out */
    uint32_t *prim_ids;       /* NULL, or for each box, its triangle's ID as a leaf holds it */
} build_input;

/* Sets the data and facts of a tree that has its frame, with a root for each of one or two inputs.
 * Every copy makes the same tree, on any host. Finish the tree on failure too. */
typedef bool octree_builder(octree *tree, const build_input *inputs, size_t root_count,
                            const octray_host *host, octray_error *error);
octree_builder KERNEL_COPIES(octree_build);

#endif
