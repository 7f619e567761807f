/* A patch is covered if its centre lies within a ball's reach less the patch's own radius. From the
 * cell's middle, a centre is q = a * along + b * across + a * b * flare, and a ball at c covers it
 * where |q|^2 < 2 q.c - |c|^2 + reach^2. The right side is linear in a, and so costs one step a
 * row. Only its coefficients need doubles. */
#include "geometry/scatter/coverage.h"
#include "simd/wide.h"

/* These two outweigh the rounding of the floats, and of the doubles. */
static const double patch_margin = 1 + 0x1p-6, reach_margin = 1 - 0x1p-40;

static const float centres[PATCHES_A_SIDE] = {-7 / 16.0F, -5 / 16.0F, -3 / 16.0F, -1 / 16.0F,
                                              1 / 16.0F,  3 / 16.0F,  5 / 16.0F,  7 / 16.0F};

/* `sides` run from near to far, and `far_edge` is the wider of the other two. */
static double patch_radius(const vec3 sides[2], vec3 far_edge) {
    double longest = 0;
    for (size_t i = 0; i < 2; i++)
        longest = max_double(longest,
                             vec3_dot(sides[i], sides[i]) + 2 * fabs(vec3_dot(sides[i], far_edge)));
    return sqrt(longest + vec3_dot(far_edge, far_edge)) * (patch_margin / (2 * PATCHES_A_SIDE));
}

/* constant + slope * b, for the b of each column. */
static inline wide over_columns(double constant, double slope) {
    return wide_mul_add(wide_splat((float)slope), wide_load(centres), wide_splat((float)constant));
}

patch_mask KERNEL(open_patches)(const cell_corners *extent, const grid_nearby *nearby,
                                const ball_reach *reach) {
    const vec3 *p = extent->corners;
    vec3 middle = cell_middle(extent), far_edge = vec3_sub(p[3], p[2]);
    vec3 sides[2] = {vec3_sub(p[2], p[0]), vec3_sub(p[3], p[1])};
    vec3 along = vec3_scale(vec3_add(sides[0], sides[1]), 0.5),
         flare = vec3_sub(sides[1], sides[0]);
    vec3 across = vec3_mul_add(far_edge, flare, -0.5);
    double extra = reach->extra - patch_radius(sides, far_edge);
    double scale = 1 / (reach->typical * reach->typical);

    wide deepest[PATCHES_A_SIDE];
    for (size_t row = 0; row < PATCHES_A_SIDE; row++)
        deepest[row] = wide_splat(-1);
    for (const grid_ball *ball = nearby->balls; ball < nearby->balls + nearby->count; ball++) {
        double radius = (min_double(ball->radius, reach->most) + extra) * reach_margin;
        vec3 centre = vec3_sub(ball->centre, middle), pull = vec3_scale(centre, 2 * scale);
        wide base = over_columns((radius * fabs(radius) - vec3_dot(centre, centre)) * scale,
                                 vec3_dot(pull, across));
        wide rate = over_columns(vec3_dot(pull, along), vec3_dot(pull, flare));
#pragma GCC unroll 8
        for (size_t row = 0; row < PATCHES_A_SIDE; row++)
            deepest[row] =
                wide_max(deepest[row], wide_mul_add(rate, wide_splat(centres[row]), base));
    }

    wide b = wide_load(centres), b_squared = wide_mul(b, b);
    wide constant = wide_mul(wide_splat((float)(vec3_dot(across, across) * scale)), b_squared);
    wide linear = wide_mul(
        b, over_columns(2 * vec3_dot(along, across) * scale, 2 * vec3_dot(across, flare) * scale));
    wide quadratic = wide_mul_add(
        b, over_columns(2 * vec3_dot(along, flare) * scale, vec3_dot(flare, flare) * scale),
        wide_splat((float)(vec3_dot(along, along) * scale)));
    patch_mask covered = 0;
#pragma GCC unroll 8
    for (size_t row = 0; row < PATCHES_A_SIDE; row++) {
        wide a = wide_splat(centres[row]);
        wide square = wide_mul_add(a, wide_mul_add(a, quadratic, linear), constant);
        covered |= (patch_mask)wide_less(square, deepest[row]) << PATCHES_A_SIDE * row;
    }
    return ~covered;
}
