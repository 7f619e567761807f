/* A sky's given directions, made ready for fans. A year of suns comes hour by hour, far apart, but
 * a fan is quickest on a small patch of sky. */
#ifndef GEOMETRY_OCCLUSION_DIRECTIONS_H
#define GEOMETRY_OCCLUSION_DIRECTIONS_H

#include "math/vec3.h"
#include "octray/occlusion.h"

enum {
    SLICE_DIRECTIONS = 16384
};

/* One block, which `units` frees. */
typedef struct sky_directions {
    vec3 *units;
    uint16_t *order; /* for each slice, the places within it in the order to trace them */
} sky_directions;

/* Sorting pays only if many sensors share it. Free the block on failure too. */
bool sky_directions_init(sky_directions *directions, const octray_sky *sky, size_t sensor_count,
                         const octray_host *host, octray_error *error);

#endif
