/* Directions over a hemisphere, as dense as their cosine to its normal. */
#ifndef GEOMETRY_SHADING_SPREAD_H
#define GEOMETRY_SHADING_SPREAD_H

#include "geometry/shading/fan.h"

/* The samples of one fan, in an order that puts near ones in the same tile. */
typedef struct spread_pattern {
    size_t count;
    float places[FAN_RAYS]; /* along the spiral, from the fan's first sample */
    float cosines[FAN_RAYS], sines[FAN_RAYS];
} spread_pattern;

typedef struct sample_spread {
    size_t samples;
    uint64_t seed;
    spread_pattern full, last;
} sample_spread;

void spread_init(sample_spread *spread, size_t samples, uint64_t seed);

/* Sets the directions and bits of the fan that starts at sample `first`, a multiple of FAN_RAYS,
 * around the fan's normal. `point` is the sensor's, and chooses how the samples are turned. */
void spread_fill(const sample_spread *spread, vec3 point, size_t first, ray_fan *fan);

#endif
