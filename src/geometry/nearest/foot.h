/* The point of a triangle that is nearest to a given point, in double precision. */
#ifndef GEOMETRY_NEAREST_FOOT_H
#define GEOMETRY_NEAREST_FOOT_H

#include "geometry/triangle.h"

typedef struct triangle_foot {
    double distance;
    double u, v; /* as in a spot */
} triangle_foot;

/* Good to the rounding of the coordinates, however thin the triangle. Triangles that share the
 * nearest corner, edge or face give the same distance bit for bit, so a tie is seen as one. */
triangle_foot foot_on_triangle(const triangle3 *triangle, vec3 point);

#endif
