/* Where most of a mesh or a scene is, and how large its parts are. These are medians over a sample,
 * so unlike the bounds they ignore a stray vertex or a few vast triangles. */
#ifndef GEOMETRY_OCTREE_MEDIAN_SCALE_H
#define GEOMETRY_OCTREE_MEDIAN_SCALE_H

#include "math/vec3.h"
#include "octray/model.h"

/* Lengths are along the axis on which they are longest. All zeros if there is nothing. */
typedef struct median_scale {
    vec3 centre;
    double radius; /* about the centre; half of the items lie wholly within it */
    double item_size;
} median_scale;

/* Of the triangles that have an area. Their indices must be in range. */
median_scale median_scale_of_mesh(const octray_mesh *mesh);

/* Of the boxes that are not empty. */
median_scale median_scale_of_boxes(const octray_box *boxes, size_t count);

#endif
