/* Double-precision vectors, and transforms applied to them. */
#ifndef GEOMETRY_VECTOR_H
#define GEOMETRY_VECTOR_H

#include <math.h>

#include "octray/transform.h"

typedef struct vec3 {
    double x, y, z;
} vec3;

/* Unlike fmin and fmax, these are one instruction. With a NaN they give `b`. */
static inline double lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double greater(double a, double b) {
    return a > b ? a : b;
}

static inline double clamp(double value, double low, double high) {
    return lesser(greater(value, low), high);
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
static inline vec3 vec3_step(vec3 a, vec3 b, double factor) {
    return vec3_add(a, vec3_scale(b, factor));
}

static inline vec3 vec3_min(vec3 a, vec3 b) {
    return (vec3){lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)};
}

static inline vec3 vec3_max(vec3 a, vec3 b) {
    return (vec3){greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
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
static inline double vec3_magnitude(vec3 v) {
    return greater(greater(fabs(v.x), fabs(v.y)), fabs(v.z));
}

/* Zero stays zero. */
static inline vec3 vec3_unit(vec3 v) {
    double length = vec3_length(v);
    return length > 0 ? (vec3){v.x / length, v.y / length, v.z / length} : v;
}

static inline vec3 matrix_apply(const double m[3][3], vec3 v) {
    return (vec3){vec3_dot(vec3_load(m[0]), v), vec3_dot(vec3_load(m[1]), v),
                  vec3_dot(vec3_load(m[2]), v)};
}

static inline vec3 matrix_apply_transposed(const double m[3][3], vec3 v) {
    return vec3_step(vec3_step(vec3_scale(vec3_load(m[0]), v.x), vec3_load(m[1]), v.y),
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
        most = greater(most, m[0][i] * m[0][i] + m[1][i] * m[1][i] + m[2][i] * m[2][i]);
    return sqrt(most);
}

/* Not of unit length. What pointed outward still does, under a mirror too. */
static inline vec3 normal_to_world(const octray_transform *transform, vec3 normal) {
    return matrix_apply_transposed(transform->inverse, normal);
}

#endif
