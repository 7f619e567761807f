/* Clumps and clearings: value noise in space, with its contrast raised until about a quarter of it
 * is 0 and a quarter 1. Places are in units of a clump. All of it is part of what a seed means. */
#ifndef GEOMETRY_SCATTER_NOISE_H
#define GEOMETRY_SCATTER_NOISE_H

#include "base/random.h"
#include "math/vec3.h"
#include "octray/scatter.h"

static inline double smoothstep(double x) {
    return x * x * (3 - 2 * x);
}

static inline double value_noise(uint64_t key, vec3 place) {
    /* A rotation, so that level ground does not show the lattice's rows. */
    static const double turn[3][3] = {{0.36, 0.48, -0.8}, {-0.8, 0.6, 0}, {0.48, 0.64, 0.6}};
    static const uint64_t strides[3] = {1, 0xc13fa9a902a6328f, 0x91e10da5c79e7b1d};
    double p[3], shares[3], values[8];
    vec3_store(p, matrix_apply(turn, place));
    uint64_t first = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double at = clamp(p[axis], -0x1p62, 0x1p62), whole = floor(at);
        shares[axis] = smoothstep(at - whole);
        first += (uint64_t)(int64_t)whole * strides[axis];
    }
    for (uint64_t corner = 0; corner < 8; corner++)
        values[corner] = random_unit(key, first + (corner & 1) + (corner >> 1 & 1) * strides[1] +
                                              (corner >> 2) * strides[2]);
    for (size_t axis = 0, count = 4; axis < 3; axis++, count /= 2)
        for (size_t i = 0; i < count; i++)
            values[i] = values[2 * i] + (values[2 * i + 1] - values[2 * i]) * shares[axis];
    return values[0];
}

static inline double noise_contrast(double value) {
    return smoothstep(clamp(0.5 + 3.5 * (value - 0.5), 0, 1));
}

static inline double noise_at(uint64_t key, vec3 place) {
    return noise_contrast(value_noise(key, place));
}

/* Holds every value within `radius` of the place. */
static inline octray_range noise_around(uint64_t key, vec3 place, double radius) {
    static const double steepest = 2.6; /* a smoothstep's 1.5, along each of three axes */
    double change = steepest * radius;
    if (!(change < 0.5))
        return (octray_range){0, 1};
    double value = value_noise(key, place);
    return (octray_range){noise_contrast(value - change), noise_contrast(value + change)};
}

#endif
