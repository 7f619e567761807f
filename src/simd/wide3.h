/* Eight vectors at once. */
#ifndef SIMD_WIDE3_H
#define SIMD_WIDE3_H

#include "simd/dispatch.h"
#include "simd/wide.h"

typedef struct wide3 {
    wide x, y, z;
} wide3;

ALWAYS_INLINE wide3 wide3_splat(const float v[3]) {
    return (wide3){wide_splat(v[0]), wide_splat(v[1]), wide_splat(v[2])};
}

ALWAYS_INLINE void wide3_store(float *x, float *y, float *z, wide3 v) {
    wide_store(x, v.x);
    wide_store(y, v.y);
    wide_store(z, v.z);
}

/* From four points in the low halves and four in the high ones, each as x, y, z and a spare. */
ALWAYS_INLINE wide3 wide3_of_points(wide a, wide b, wide c, wide d) {
    wide even = wide_zip_front(a, c), odd = wide_zip_front(b, d);
    return (wide3){wide_zip_front(even, odd), wide_zip_back(even, odd),
                   wide_zip_front(wide_zip_back(a, c), wide_zip_back(b, d))};
}

ALWAYS_INLINE wide3 wide3_sub(wide3 a, wide3 b) {
    return (wide3){wide_sub(a.x, b.x), wide_sub(a.y, b.y), wide_sub(a.z, b.z)};
}

ALWAYS_INLINE wide3 wide3_mul(wide3 a, wide3 b) {
    return (wide3){wide_mul(a.x, b.x), wide_mul(a.y, b.y), wide_mul(a.z, b.z)};
}

ALWAYS_INLINE wide wide3_sum(wide3 v) {
    return wide_add(wide_add(v.x, v.y), v.z);
}

ALWAYS_INLINE wide wide3_max_abs(wide3 v) {
    return wide_max_abs(wide_max_abs(v.x, v.y), v.z);
}

/* Of a box of this size. Never fused. */
ALWAYS_INLINE wide wide3_half_area(wide3 size) {
    return wide_add(wide_mul(size.x, size.y), wide_mul(size.z, wide_add(size.x, size.y)));
}

ALWAYS_INLINE wide3 wide3_cross(wide3 a, wide3 b) {
    return wide3_sub(wide3_mul((wide3){a.y, a.z, a.x}, (wide3){b.z, b.x, b.y}),
                     wide3_mul((wide3){a.z, a.x, a.y}, (wide3){b.y, b.z, b.x}));
}

ALWAYS_INLINE wide3 wide3_min(wide3 a, wide3 b) {
    return (wide3){wide_min(a.x, b.x), wide_min(a.y, b.y), wide_min(a.z, b.z)};
}

ALWAYS_INLINE wide3 wide3_max(wide3 a, wide3 b) {
    return (wide3){wide_max(a.x, b.x), wide_max(a.y, b.y), wide_max(a.z, b.z)};
}

ALWAYS_INLINE wide3 wide3_abs(wide3 v) {
    return (wide3){wide_abs(v.x), wide_abs(v.y), wide_abs(v.z)};
}

/* These two are fused where the CPU can, as `wide_mul_add` is. */
ALWAYS_INLINE wide wide3_dot(wide3 a, wide3 b) {
    return wide_mul_add(a.x, b.x, wide_mul_add(a.y, b.y, wide_mul(a.z, b.z)));
}

/* a * factor - b */
ALWAYS_INLINE wide3 wide3_mul_sub(wide3 a, wide factor, wide3 b) {
    return (wide3){wide_mul_sub(a.x, factor, b.x), wide_mul_sub(a.y, factor, b.y),
                   wide_mul_sub(a.z, factor, b.z)};
}

#endif
