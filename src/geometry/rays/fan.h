/* A fan is a few hundred rays from one point, all on one side of a plane through it. Traced
 * together they share the walk down to that point, and skip all that lies behind the plane. */
#ifndef GEOMETRY_RAYS_FAN_H
#define GEOMETRY_RAYS_FAN_H

#include "geometry/scene/view.h"
#include "octray/rays.h"
#include "simd/dispatch.h"

enum {
    FAN_RAYS = 256,
    FAN_TILES = FAN_RAYS / RAY_LANES, /* the closer together a tile's rays are, the quicker */
};

typedef struct ray_fan {
    _Alignas(64) float directions[3][FAN_RAYS]; /* unit; finite up to the end of the last tile */
    uint8_t open[FAN_TILES];                    /* a bit for each ray to trace, and 0 elsewhere */
    uint8_t doubtful[FAN_TILES]; /* the kernel sets those that it cannot tell are open */
    vec3 origin, normal;
    double max_distance;
} ray_fan;

/* A ray at least this steep meets no flat surface that rounding has tilted. Flatter ones weigh a
 * millionth. */
#define FAN_LEAST_COSINE 0x1p-10

static inline vec3 fan_direction(const ray_fan *fan, size_t ray) {
    return (vec3){fan->directions[0][ray], fan->directions[1][ray], fan->directions[2][ray]};
}

static inline void fan_set_direction(ray_fan *fan, size_t ray, vec3 direction) {
    fan->directions[0][ray] = (float)direction.x;
    fan->directions[1][ray] = (float)direction.y;
    fan->directions[2][ray] = (float)direction.z;
}

static inline bool fan_is_open(const ray_fan *fan, size_t ray) {
    return fan->open[ray / RAY_LANES] >> ray % RAY_LANES & 1;
}

/* The directions that were rounded to a fan's, of any length; or all zeros if none were. */
typedef struct fan_exact {
    const double (*directions)[3];
    const uint16_t *places; /* of each ray's, among those */
} fan_exact;

static inline octray_ray fan_ray(const ray_fan *fan, fan_exact exact, size_t ray) {
    octray_ray made = {.max_distance = fan->max_distance};
    vec3_store(made.origin, fan->origin);
    vec3_store(made.direction, exact.directions ? vec3_load(exact.directions[exact.places[ray]])
                                                : fan_direction(fan, ray));
    return made;
}

/* Clears the bits of the rays that `octray_cast_any` would find a hit for. Once the host stops, the
 * bits mean nothing. */
void fan_trace(const octray_view *view, ray_fan *fan, fan_exact exact, const octray_host *host);

/* Clears the bits of the rays that surely hit. */
typedef void fan_kernel(const octray_view *view, ray_fan *fan, const octray_host *host);
fan_kernel KERNEL_COPIES(trace_fan);

#endif
