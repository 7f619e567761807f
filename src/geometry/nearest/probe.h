/* A point of the world in a tree's frame, in float32, with bounds on what that costs. */
#ifndef GEOMETRY_NEAREST_PROBE_H
#define GEOMETRY_NEAREST_PROBE_H

#include "geometry/nearest/space.h"

/* Bounds float32's error in a length, as a share of the lengths that it was computed from. */
#define PROBE_ROUNDING 0x1p-19

/* Under a shear, each coordinate that goes into a length counts as this many. */
#define SHEAR_ERRORS 4

/* A distance d in the world is gauged as d / unit - skipped, give or take `error` and
 * PROBE_ROUNDING of itself. */
typedef struct search_probe {
    float point[3];
    float error;
    bool round;                       /* if so, the matrices are not set */
    float metric[3][3], spread[3][3]; /* the space's metric, and its absolute values */
    double unit, skipped;
} search_probe;

void probe_init(search_probe *probe, const tree_space *space, vec3 point);

/* Stands for an infinite radius, and has a finite square. */
#define PROBE_EVERYWHERE 1e18F

/* Whatever is within `reach` in the world is gauged within this. */
static inline float probe_radius(const search_probe *probe, double reach) {
    double radius = (reach / probe->unit - probe->skipped + probe->error) * (1 + PROBE_ROUNDING);
    return (float)clamp(radius, 0, PROBE_EVERYWHERE);
}

/* Whatever is gauged within `radius` is within this in the world. */
static inline double probe_reach(const search_probe *probe, float radius) {
    if (!(radius < PROBE_EVERYWHERE))
        return INFINITY;
    return (radius * (1 + PROBE_ROUNDING) + probe->error + probe->skipped) * probe->unit;
}

#endif
