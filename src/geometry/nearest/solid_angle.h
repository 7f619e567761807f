/* The exact sum of the solid angles that triangles cover, as seen from zero. For kernels only.
 *
 * Half of a triangle's solid angle is the argument of a complex number (Van Oosterom and Strackee
 * 1983). So the numbers are multiplied and the product's turns counted, and no triangle needs an
 * arc tangent. There are eight products on every kernel, which therefore rounds alike. */
#ifndef GEOMETRY_NEAREST_SOLID_ANGLE_H
#define GEOMETRY_NEAREST_SOLID_ANGLE_H

#include "math/triangle.h"
#include "math/trig.h"
#include "simd/doubles.h"

enum {
    ANGLE_LANES = 8,
    ANGLE_BATCH = 4 * ANGLE_LANES,
};

typedef struct solid_angle {
    _Alignas(64) double waiting[3][3][ANGLE_BATCH]; /* [corner][axis][triangle] */
    double real[ANGLE_LANES], imaginary[ANGLE_LANES], turns[ANGLE_LANES];
    size_t waiting_count, count;
    bool touched; /* zero lies on a triangle, which then adds nothing */
} solid_angle;

static inline void solid_angle_init(solid_angle *sum) {
    for (size_t lane = 0; lane < ANGLE_LANES; lane++) {
        sum->real[lane] = 1;
        sum->imaginary[lane] = sum->turns[lane] = 0;
    }
    sum->waiting_count = sum->count = 0;
    sum->touched = false;
}

ALWAYS_INLINE void solid_angle_multiply(solid_angle *sum, size_t row) {
    doubles3 corners[3];
    for (size_t i = 0; i < 3; i++)
        corners[i] = (doubles3){doubles_load(sum->waiting[i][0] + row),
                                doubles_load(sum->waiting[i][1] + row),
                                doubles_load(sum->waiting[i][2] + row)};
    doubles3 a = corners[0], b = corners[1], c = corners[2];
    doubles to_a = doubles3_length(a), to_b = doubles3_length(b), to_c = doubles3_length(c);
    doubles rise = doubles3_dot(a, doubles3_cross(b, c));
    doubles run = to_a * to_b * to_c + doubles3_dot(a, b) * to_c + doubles3_dot(b, c) * to_a +
                  doubles3_dot(c, a) * to_b;
    doubles zero = doubles_splat(0), one = doubles_splat(1);
    sum->touched |=
        (doubles_less_equal(doubles_abs(rise), zero) & doubles_less_equal(run, zero)) != 0;
    run = doubles_either((rise == 0) & (run <= 0), one, run);

    size_t lane = row % ANGLE_LANES;
    doubles x = doubles_load(sum->real + lane), y = doubles_load(sum->imaginary + lane);
    doubles new_x = x * run - y * rise, new_y = x * rise + y * run;
    /* Two turns the same way that end in the other half have passed the half turn. */
    doubles_mask was_below = (doubles_mask)y < 0, falls = (doubles_mask)rise < 0;
    doubles_mask passed = ~(was_below ^ falls) & (was_below ^ ((doubles_mask)new_y < 0));
    doubles turned = doubles_either(passed, doubles_either(falls, -one, one), zero);
    doubles_store(sum->turns + lane, doubles_load(sum->turns + lane) + turned);
    doubles shrink = 1 / (doubles_abs(new_x) + doubles_abs(new_y));
    doubles_store(sum->real + lane, new_x * shrink);
    doubles_store(sum->imaginary + lane, new_y * shrink);
}

ALWAYS_INLINE void solid_angle_queue(solid_angle *sum, triangle3 t) {
    vec3 corners[3] = {t.a, t.b, t.c};
    size_t row = sum->waiting_count++;
    for (size_t i = 0; i < 3; i++) {
        sum->waiting[i][0][row] = corners[i].x;
        sum->waiting[i][1][row] = corners[i].y;
        sum->waiting[i][2][row] = corners[i].z;
    }
}

static inline void solid_angle_flush(solid_angle *sum) {
    const vec3 aside = {1, 0, 0};
    while (sum->waiting_count % ANGLE_LANES != 0)
        solid_angle_queue(sum, (triangle3){aside, aside, aside});
    for (size_t row = 0; row < sum->waiting_count; row += DOUBLES_LANES)
        solid_angle_multiply(sum, row);
    sum->count += sum->waiting_count;
    sum->waiting_count = 0;
}

/* Positive if its back faces zero. */
ALWAYS_INLINE void solid_angle_add(solid_angle *sum, triangle3 t) {
    solid_angle_queue(sum, t);
    if (sum->waiting_count == ANGLE_BATCH)
        solid_angle_flush(sum);
}

/* In steradians. */
static inline double solid_angle_total(solid_angle *sum) {
    solid_angle_flush(sum);
    double half = 0;
    for (size_t lane = 0; lane < ANGLE_LANES && sum->count > 0; lane++)
        half += 2 * PI * sum->turns[lane] + trig_angle(sum->imaginary[lane], sum->real[lane]);
    return 2 * half;
}

#endif
