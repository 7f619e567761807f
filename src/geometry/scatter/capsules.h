/* Capsules under an octree. Any number of threads may ask at once; each adds the capsules that it
 * looked at to its own `*steps`. */
#ifndef GEOMETRY_SCATTER_CAPSULES_H
#define GEOMETRY_SCATTER_CAPSULES_H

#include "geometry/scatter/poisson_process.h"

typedef struct capsule {
    vec3 from, to;
    double radius, falloff;
} capsule;

/* Start it as zeros, add to it, and then build it. */
typedef struct capsule_set {
    capsule *items;
    size_t count, capacity;
    octree tree;
} capsule_set;

/* How much of a cell a shape holds, in rising order. */
typedef enum cell_overlap {
    OVERLAP_NONE, /* nor does its falloff */
    OVERLAP_SOME, /* or it cannot tell */
    OVERLAP_ALL,
} cell_overlap;

/* The share of the density that is left at a distance from a shape that has a falloff. */
static inline double falloff_share(double distance, double radius, double falloff) {
    return clamp((distance - radius) / falloff, 0, 1);
}

bool capsules_add(capsule_set *set, capsule item, const octray_host *host, octray_error *error);
bool capsules_build(capsule_set *set, const octray_host *host, octray_error *error);
void capsules_finish(capsule_set *set, const octray_host *host);

/* 0 within a capsule, and otherwise the least share that a falloff leaves. */
double capsules_share(const capsule_set *set, vec3 point, size_t *steps);
cell_overlap capsules_test_cell(const capsule_set *set, const cell_corners *extent, size_t *steps);

#endif
