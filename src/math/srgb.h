/* The sRGB curve (IEC 61966-2-1), for values from 0 to 1. Alpha is never curved. */
#ifndef MATH_SRGB_H
#define MATH_SRGB_H

#include <math.h>

static inline double srgb_from_linear(double value) {
    return value > 0.0031308 ? 1.055 * pow(value, 1 / 2.4) - 0.055 : 12.92 * value;
}

static inline double srgb_to_linear(double value) {
    return value > 0.04045 ? pow((value + 0.055) / 1.055, 2.4) : value / 12.92;
}

#endif
