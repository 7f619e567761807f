/* An octree as the world sees it. Searches stay in the tree's frame and measure lengths there as
 * the world would, so a stretched or sheared instance needs no tree of its own. */
#ifndef GEOMETRY_NEAREST_SPACE_H
#define GEOMETRY_NEAREST_SPACE_H

#include "geometry/scene/view.h"

typedef struct tree_space {
    view_tree in;
    octray_transform to_world;
    /* A vector v of the frame is |metric * v| * unit long in the world. The metric is upper
     * triangular, and its longest column has length 1. */
    double metric[3][3];
    double unit;
    bool round; /* the metric is the identity, within float32's rounding */
} tree_space;

/* As `view_enter_instance` and `view_enter_root`. */
bool tree_space_init_instance(tree_space *space, const octray_view *view, size_t instance);
bool tree_space_init_root(tree_space *space, const octray_view *view);

static inline vec3 tree_space_locate(const tree_space *space, vec3 point) {
    return octree_to_frame(space->in.tree, point_to_object(&space->to_world, point));
}

#endif
