/* Directions as users give them: of any length, however large or small. */
#ifndef GEOMETRY_DIRECTION_H
#define GEOMETRY_DIRECTION_H

#include "geometry/vector.h"

static inline bool vec3_is_finite(vec3 v) {
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

/* As `vec3_unit`, but right even where the squares would overflow or vanish. */
static inline vec3 vec3_direction(vec3 v) {
    double magnitude = vec3_magnitude(v);
    if (magnitude > 0x1p500)
        return vec3_unit(vec3_scale(v, 0x1p-600));
    return vec3_unit(magnitude < 0x1p-500 ? vec3_scale(v, 0x1p600) : v);
}

#endif
