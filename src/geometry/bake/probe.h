/* Spots and rays that spread evenly however many are taken, by Roberts' generalised golden ratios
 * ("The unreasonable effectiveness of quasirandom sequences", 2018). */
#ifndef GEOMETRY_BAKE_PROBE_H
#define GEOMETRY_BAKE_PROBE_H

#include "math/trig.h"
#include "math/vec3.h"
#include "octray/rays.h"

static inline double probe_share(size_t number, double step) {
    double turns = 0.5 + (double)number * step;
    return turns - floor(turns);
}

/* Its instance is 0. A square is folded onto the triangle. */
static inline octray_spot probe_spot(size_t triangle, size_t number) {
    double u = probe_share(number + 1, 0.7548776662466927),
           v = probe_share(number + 1, 0.5698402909980532);
    return (octray_spot){0, (int32_t)triangle, u + v > 1 ? 1 - u : u, u + v > 1 ? 1 - v : v};
}

/* A unit normal plus a point of the unit sphere is as dense as its cosine to the normal. */
static inline octray_ray probe_ray(vec3 origin, vec3 normal, size_t number) {
    double z = 1 - 2 * probe_share(number, 0.8566748838545029), ring = sqrt(1 - z * z);
    trig_pair turn = trig_of_turns((double)number * 0.7338918566271260);
    octray_ray ray = {.max_distance = INFINITY};
    vec3_store(ray.origin, origin);
    vec3_store(ray.direction,
               vec3_mul_add(normal, (vec3){ring * turn.cosine, ring * turn.sine, z}, 0.999));
    return ray;
}

#endif
