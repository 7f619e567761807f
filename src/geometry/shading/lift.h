/* Where the rays of a point on the surface start. */
#ifndef GEOMETRY_SHADING_LIFT_H
#define GEOMETRY_SHADING_LIFT_H

#include "geometry/scene/view.h"

enum {
    LIFT_BATCH = 64
};

typedef struct lifted_point {
    vec3 point;
    vec3 normal; /* of unit length */
    /* Set to zero, or to the normal of the point's own facet if `normal` is a smooth one that leans
     * over it. The smooth surface would not block the directions that lie between the two. */
    vec3 facet;
} lifted_point;

typedef struct lift_terms {
    const octray_view *view;
    double tolerance; /* 0 for the usual rule */
    bool smooth;      /* look for smooth normals, which `octray_surface_prepare_smooth` has made */
    const octray_host *host;
} lift_terms;

/* Moves each of at most LIFT_BATCH points a very short way, so that it lies on no triangle and on
 * the side of the surface that its normal faces. A point in open space stays where it is. */
void lift_off_surface(const lift_terms *terms, lifted_point *points, size_t count);

#endif
