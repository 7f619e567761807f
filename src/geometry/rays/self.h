/* The rule behind `skip_self`. */
#ifndef GEOMETRY_RAYS_SELF_H
#define GEOMETRY_RAYS_SELF_H

#include "geometry/triangle.h"

/* Whether rounding alone may have moved `point` off the triangle's plane. Both are in world space,
 * where the whole scene is `size` across. */
bool lies_in_plane(vec3 point, triangle3 triangle, double size);

#endif
