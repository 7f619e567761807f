/* The sRGB curve (IEC 61966-2-1), for values from 0 to 1. Alpha is never curved.
 *
 * `pow` rounds differently on different CPUs, so the powers come from square roots and Halley's
 * method, which triples the correct digits at each step. */
#ifndef MATH_SRGB_H
#define MATH_SRGB_H

#include <math.h>

static inline double srgb_from_linear(double value) {
    if (!(value > 0.0031308))
        return 12.92 * value;
    double fourth_root = sqrt(sqrt(value));
    double cube_root = fourth_root * sqrt(sqrt(fourth_root));
    for (int step = 0; step < 3; step++) {
        double cube = cube_root * cube_root * cube_root;
        cube_root += cube_root * (value - cube) / (2 * cube + value);
    }
    /* 1 / 2.4 is a third and a twelfth. */
    return 1 + 1.055 * (cube_root * sqrt(sqrt(cube_root)) - 1);
}

static inline double srgb_to_linear(double value) {
    if (!(value > 0.04045))
        return value / 12.92;
    double base = (value + 0.055) / 1.055, fifth_root = sqrt(sqrt(base));
    for (int step = 0; step < 3; step++) {
        double square = fifth_root * fifth_root, fifth = square * square * fifth_root;
        fifth_root += fifth_root * (base - fifth) / (3 * fifth + 2 * base);
    }
    /* 2.4 is two and two fifths. */
    return base * base * fifth_root * fifth_root;
}

#endif
