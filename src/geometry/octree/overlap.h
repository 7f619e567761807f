/* Finding what an octree has near a box. */
#ifndef GEOMETRY_OCTREE_OVERLAP_H
#define GEOMETRY_OCTREE_OVERLAP_H

#include "geometry/octree/octree.h"

/* Gets a triangle's or an instance's index, and returns whether the search is over. */
typedef bool overlap_visitor(void *context, size_t index);

/* Visits all that overlap `box`, which is in the tree's object space, and some that are only near,
 * in no fixed order and perhaps more than once. Returns whether the visitor ended the search. */
bool overlap_search(const octree *tree, octray_box box, overlap_visitor *visit, void *context);

#endif
