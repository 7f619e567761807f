/* A point of the world in a tree's frame, in float32, with bounds on what that costs. Searches stay
 * in that frame and measure lengths there as the world would, so a stretched or sheared instance
 * needs no tree of its own. */
#ifndef GEOMETRY_NEAREST_LOCAL_POINT_H
#define GEOMETRY_NEAREST_LOCAL_POINT_H

#include "geometry/scene/view.h"

typedef struct tree_space {
    view_tree in;
    octray_transform to_world;
    /* A vector v of the frame is |metric * v| * unit long in the world. The metric is upper
     * triangular, and its longest column has length 1. */
    double metric[3][3];
    double unit;
    bool isotropic; /* the metric is the identity, within float32's rounding */
} tree_space;

/* As `view_enter_instance` and `view_enter_root`. */
bool tree_space_init_instance(tree_space *space, const octray_view *view, size_t instance);
bool tree_space_init_root(tree_space *space, const octray_view *view);

static inline vec3 tree_space_locate(const tree_space *space, vec3 point) {
    return octree_to_frame(space->in.tree, point_to_object(&space->to_world, point));
}

/* Bounds float32's error in a length, as a share of the lengths that it was computed from. */
#define LOCAL_ROUNDING 0x1p-19

/* Under a shear, each coordinate that goes into a length counts as this many. */
#define SHEAR_ERRORS 4

/* A distance d in the world is measured as d / unit - skipped, give or take `error` and
 * LOCAL_ROUNDING of itself. */
typedef struct local_point {
    float point[3];
    float error;
    bool isotropic;                   /* if so, the matrices are not set */
    float metric[3][3], spread[3][3]; /* the space's metric, and its absolute values */
    double unit, skipped;
} local_point;

void local_point_init(local_point *local, const tree_space *space, vec3 point);

/* Stands for an infinite radius, and has a finite square. */
#define LOCAL_EVERYWHERE 1e18F

/* Whatever is within `reach` in the world is measured within this. */
static inline float local_radius(const local_point *local, double reach) {
    double radius = (reach / local->unit - local->skipped + local->error) * (1 + LOCAL_ROUNDING);
    return (float)clamp(radius, 0, LOCAL_EVERYWHERE);
}

/* Whatever is measured within `radius` is within this in the world. */
static inline double world_reach(const local_point *local, float radius) {
    if (!(radius < LOCAL_EVERYWHERE))
        return INFINITY;
    return (radius * (1 + LOCAL_ROUNDING) + local->error + local->skipped) * local->unit;
}

#endif
