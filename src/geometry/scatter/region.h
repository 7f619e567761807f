/* Boxes as the regions that tiles are cut by. */
#ifndef GEOMETRY_SCATTER_REGION_H
#define GEOMETRY_SCATTER_REGION_H

#include "math/box.h"

/* The low sides belong to a region and the high sides do not, so tiles share no point. */
static inline bool region_holds(const octray_box *region, vec3 p) {
    return (p.x >= region->min[0]) & (p.y >= region->min[1]) & (p.z >= region->min[2]) &
           (p.x < region->max[0]) & (p.y < region->max[1]) & (p.z < region->max[2]);
}

static inline bool region_is_empty(octray_box region) {
    return !((region.min[0] < region.max[0]) & (region.min[1] < region.max[1]) &
             (region.min[2] < region.max[2]));
}

/* Whether a region may hold a point that is within `rounding` of `box`. */
static inline bool region_meets(const octray_box *region, const octray_box *box, vec3 rounding) {
    vec3 low = vec3_max(vec3_sub(vec3_load(box->min), rounding), vec3_load(region->min));
    vec3 high = vec3_add(vec3_load(box->max), rounding);
    return region_holds(region, low) && low.x <= high.x && low.y <= high.y && low.z <= high.z;
}

#endif
