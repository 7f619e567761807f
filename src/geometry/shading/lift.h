/* Where the rays of a point on the surface start. */
#ifndef GEOMETRY_SHADING_LIFT_H
#define GEOMETRY_SHADING_LIFT_H

#include "geometry/nearest/space.h"

enum {
    LIFT_BATCH = 64
};

/* Moves each of at most LIFT_BATCH points a very short way, so that it lies on no triangle and on
 * the side of the surface that its unit normal faces. A point in open space stays where it is.
 * `root` is the view's. */
void lift_off_surface(const octray_view *view, const tree_space *root, vec3 *points,
                      const vec3 *normals, size_t count, const octray_host *host);

#endif
