/* What a scatter holds. */
#ifndef GEOMETRY_SCATTER_SCATTER_H
#define GEOMETRY_SCATTER_SCATTER_H

#include "geometry/scatter/points.h"
#include "geometry/scatter/uniform.h"

struct octray_scatter {
    octray_scatter_facts facts;
    char warning[192];
    const octray_view *view;
    uniform_sampler uniform; /* makes the points, if it has a view and `points` has no items */
    point_list points;

    uint64_t seed;
    vec3 up;
    double align;
    octray_range yaw, scale;
};

#endif
