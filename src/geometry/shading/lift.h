/* Where the rays of a point on the surface start. */
#ifndef GEOMETRY_SHADING_LIFT_H
#define GEOMETRY_SHADING_LIFT_H

#include "geometry/nearest/space.h"

/* A point very near `point` that lies on no triangle, on the side of the surface that the unit
 * `normal` faces. A point in open space stays where it is. `root` is the view's. */
vec3 lift_off_surface(const octray_view *view, const tree_space *root, vec3 point, vec3 normal,
                      const octray_host *host);

#endif
