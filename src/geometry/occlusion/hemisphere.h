/* Directions over a hemisphere, as dense as their cosine to its normal. */
#ifndef GEOMETRY_OCCLUSION_HEMISPHERE_H
#define GEOMETRY_OCCLUSION_HEMISPHERE_H

#include "geometry/rays/fan.h"

/* The samples of one fan, in an order that puts near ones in the same tile. */
typedef struct spiral_pattern {
    size_t count;
    float places[FAN_RAYS]; /* along the spiral, from the fan's first sample */
    float cosines[FAN_RAYS], sines[FAN_RAYS];
} spiral_pattern;

typedef struct cosine_sampler {
    size_t samples;
    uint64_t seed;
    spiral_pattern full, last;
} cosine_sampler;

void cosine_sampler_init(cosine_sampler *sampler, size_t samples, uint64_t seed);

/* Sets the directions and bits of the fan that starts at sample `first`, a multiple of FAN_RAYS,
 * around the fan's normal. `point` is the sensor's, and chooses how the samples are turned. */
void cosine_sampler_fill(const cosine_sampler *sampler, vec3 point, size_t first, ray_fan *fan);

#endif
