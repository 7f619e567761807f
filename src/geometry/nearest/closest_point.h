/* Searches for the triangles nearest to given points. The kernel only rules triangles out, in
 * float32 and with room for its errors; the rest are refined in double precision. So the answer
 * does not depend on the kernel, or on the order of its visits. */
#ifndef GEOMETRY_NEAREST_CLOSEST_POINT_H
#define GEOMETRY_NEAREST_CLOSEST_POINT_H

#include "geometry/nearest/local_point.h"
#include "simd/dispatch.h"

typedef struct nearby_spot {
    double distance;
    octray_spot spot;
} nearby_spot;

typedef struct point_search {
    vec3 point;         /* finds nothing unless it is finite */
    double reach;       /* inclusive; shrinks as `found` fills */
    nearby_spot *found; /* by distance, then instance, then triangle */
    size_t count;
} point_search;

typedef struct search_batch {
    const octray_view *view;
    point_search *searches;
    size_t count;
    size_t capacity; /* of each one's `found` */
    const octray_host *host;
} search_batch;

typedef void closest_point_kernel(const search_batch *batch);
closest_point_kernel KERNEL_COPIES(closest_points);

static inline void find_closest_points(const search_batch *batch) {
    KERNEL_FOR(batch->view->isa, closest_points)(batch);
}

#endif
