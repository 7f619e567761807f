/* Offsets the origin of rays that leave the surface, so that they do not meet it at once. */
#ifndef GEOMETRY_RAYS_RAY_OFFSET_H
#define GEOMETRY_RAYS_RAY_OFFSET_H

#include "geometry/scene/view.h"

enum {
    OFFSET_BATCH = 64
};

typedef struct ray_origin {
    vec3 point;
    vec3 normal; /* of unit length */
    /* Set to zero, or to the normal of the point's own facet if `normal` is a smooth one that leans
     * over it. The smooth surface would not block the directions that lie between the two. */
    vec3 facet;
} ray_origin;

typedef struct offset_options {
    const octray_view *view;
    double tolerance; /* 0 for the usual rule */
    bool smooth;      /* look for smooth normals, which `octray_surface_prepare_smooth` has made */
    const octray_host *host;
} offset_options;

/* Moves each of at most OFFSET_BATCH points a very short way, so that it lies on no triangle and on
 * the side of the surface that its normal faces. A point in open space stays where it is. */
void offset_ray_origins(const offset_options *options, ray_origin *points, size_t count);

#endif
