/* How near a point must be to a triangle to count as on it. This is the one rule behind
 * `skip_self`, occlusion and `exposed`.
 *
 * It follows the touched triangle and the medians of its mesh. It never looks at a number's digits,
 * since round numbers look like rounded ones, nor at the bounds, which one far vertex moves. */
#ifndef GEOMETRY_SCENE_TOLERANCE_H
#define GEOMETRY_SCENE_TOLERANCE_H

#include "geometry/scene/view.h"

/* All lengths are in the world. */
typedef struct surface_tolerance {
    double exact;   /* the rounding of doubles alone */
    double radius;  /* allowed in any direction; at least `exact` */
    vec3 steps;     /* allowed beyond that, axis by axis */
    double extent;  /* of the bulk of the mesh */
    double scale;   /* of the numbers that the surface there is likely to be computed from */
    vec3 to_corner; /* from the point to the triangle's nearest corner */
    vec3 normal;    /* of unit length; either side's */
} surface_tolerance;

/* `given`, unless it is 0, is the caller's own radius in place of the rule's. */
surface_tolerance tolerance_at(const octray_view *view, size_t instance, size_t triangle,
                               vec3 point, double given);

/* The same for a triangle of a mesh that is not moved. */
surface_tolerance tolerance_in_mesh(triangle3 triangle, const median_scale *mesh, vec3 point);

/* How far apart two copies of a vertex may be, that were each computed on their own. */
double tolerance_between_copies(const surface_tolerance *tolerance);

/* `direction` is of unit length. */
static inline double tolerance_along(const surface_tolerance *tolerance, vec3 direction) {
    return tolerance->radius + vec3_dot(vec3_abs(direction), tolerance->steps);
}

bool lies_in_plane(const octray_view *view, size_t instance, size_t triangle, vec3 point,
                   double given);

/* No triangle of the view has a greater tolerance at this point, in any direction. */
double tolerance_bound(const octray_view *view, vec3 point, double given);

/* As `tolerance_bound`, for all points whose coordinates are within `reach`. It is looser. */
double tolerance_bound_within(const octray_view *view, double reach, double given);

#endif
