/* A sky's given directions, made ready for fans. A year of suns comes hour by hour, far apart, but
 * a fan is quickest on a small patch of sky. */
#ifndef GEOMETRY_OCCLUSION_DIRECTIONS_H
#define GEOMETRY_OCCLUSION_DIRECTIONS_H

#include "geometry/rays/fan.h"
#include "octray/occlusion.h"

enum {
    SLICE_DIRECTIONS = 16384
};

/* One block, which `tiles` frees. */
typedef struct sky_directions {
    float (*tiles)[3][RAY_LANES]; /* `units` in the order to trace them, as a fan holds them */
    vec3 *units;
    uint16_t *order; /* for each slice, the places within it in the order to trace them */
} sky_directions;

/* Sorting pays only if many sensors share it. Free the block on failure too. */
bool sky_directions_init(sky_directions *directions, const octray_sky *sky, size_t sensor_count,
                         const octray_host *host, octray_error *error);

/* A place in one slice. */
typedef struct direction_cursor {
    size_t first, next, end;
    const double *weights; /* or NULL; a direction that weighs nothing needs no ray */
} direction_cursor;

/* Opens the fan's rays along the next directions that its normal faces, and writes their places in
 * the slice. Returns how many there are, which is 0 at the end. */
size_t sky_directions_fill(const sky_directions *directions, direction_cursor *cursor, ray_fan *fan,
                           uint16_t places[FAN_RAYS]);

#endif
