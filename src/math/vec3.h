/* Double-precision vectors, and transforms applied to them. */
#ifndef MATH_VEC3_H
#define MATH_VEC3_H

#include <math.h>

#include "octray/transform.h"

typedef struct vec3 {
    double x, y, z;
} vec3;

/* Unlike fmin and fmax, these are one instruction. With a NaN they give `b`. */
static inline double min_double(double a, double b) {
    return a < b ? a : b;
}

static inline double max_double(double a, double b) {
    return a > b ? a : b;
}

static inline double clamp(double value, double low, double high) {
    return min_double(max_double(value, low), high);
}

static inline vec3 vec3_load(const double v[3]) {
    return (vec3){v[0], v[1], v[2]};
}

static inline void vec3_store(double out[3], vec3 v) {
    out[0] = v.x;
    out[1] = v.y;
    out[2] = v.z;
}

static inline vec3 vec3_add(vec3 a, vec3 b) {
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec3 vec3_sub(vec3 a, vec3 b) {
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vec3 vec3_scale(vec3 v, double factor) {
    return (vec3){v.x * factor, v.y * factor, v.z * factor};
}

/* Axis by axis. */
static inline vec3 vec3_mul(vec3 a, vec3 b) {
    return (vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

/* a + b * factor */
static inline vec3 vec3_mul_add(vec3 a, vec3 b, double factor) {
    return vec3_add(a, vec3_scale(b, factor));
}

static inline vec3 vec3_min(vec3 a, vec3 b) {
    return (vec3){min_double(a.x, b.x), min_double(a.y, b.y), min_double(a.z, b.z)};
}

static inline vec3 vec3_max(vec3 a, vec3 b) {
    return (vec3){max_double(a.x, b.x), max_double(a.y, b.y), max_double(a.z, b.z)};
}

static inline vec3 vec3_abs(vec3 v) {
    return (vec3){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static inline double vec3_dot(vec3 a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 vec3_cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec3_length(vec3 v) {
    return sqrt(vec3_dot(v, v));
}

/* The largest absolute coordinate. */
static inline double vec3_max_abs(vec3 v) {
    return max_double(max_double(fabs(v.x), fabs(v.y)), fabs(v.z));
}

/* Zero stays zero. */
static inline vec3 vec3_normalize(vec3 v) {
    double length = vec3_length(v);
    return length > 0 ? (vec3){v.x / length, v.y / length, v.z / length} : v;
}

static inline vec3 matrix_apply(const double m[3][3], vec3 v) {
    return (vec3){vec3_dot(vec3_load(m[0]), v), vec3_dot(vec3_load(m[1]), v),
                  vec3_dot(vec3_load(m[2]), v)};
}

static inline vec3 matrix_apply_transposed(const double m[3][3], vec3 v) {
    return vec3_mul_add(vec3_mul_add(vec3_scale(vec3_load(m[0]), v.x), vec3_load(m[1]), v.y),
                        vec3_load(m[2]), v.z);
}

static inline vec3 point_to_world(const octray_transform *transform, vec3 point) {
    return vec3_add(matrix_apply(transform->linear, point), vec3_load(transform->position));
}

/* Subtracts first, so that a far position costs no precision. */
static inline vec3 point_to_object(const octray_transform *transform, vec3 point) {
    return matrix_apply(transform->inverse, vec3_sub(point, vec3_load(transform->position)));
}

/* The longest that the transform makes a unit step along an axis. */
static inline double transform_growth(const octray_transform *transform) {
    const double(*m)[3] = transform->linear;
    double most = 0;
    for (int i = 0; i < 3; i++)
        most = max_double(most, m[0][i] * m[0][i] + m[1][i] * m[1][i] + m[2][i] * m[2][i]);
    return sqrt(most);
}

/* Not of unit length. What pointed outward still does, under a mirror too. */
static inline vec3 normal_to_world(const octray_transform *transform, vec3 normal) {
    return matrix_apply_transposed(transform->inverse, normal);
}

static inline bool vec3_is_finite(vec3 v) {
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

/* As `vec3_normalize`, but right even where the squares would overflow or vanish. */
static inline vec3 vec3_direction(vec3 v) {
    double magnitude = vec3_max_abs(v);
    if (magnitude > 0x1p500)
        return vec3_normalize(vec3_scale(v, 0x1p-600));
    return vec3_normalize(magnitude < 0x1p-500 ? vec3_scale(v, 0x1p600) : v);
}

#endif
