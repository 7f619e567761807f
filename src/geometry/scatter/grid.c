/* A ball is filed at the first level whose voxels are twice its radius wide. All that can clash
 * with a point then lies in the eight voxels nearest to it at each level. */
#include "geometry/scatter/grid.h"

#include <string.h>

#include "geometry/box.h"
#include "geometry/kernel.h"

/* With at most 2^36 voxels a side, this covers the rounding of a place among them. */
static const double voxel_per_radius = 2 * (1 + 0x1p-10);
static const double max_voxels_a_side = 0x1p36;

void grid_init(ball_grid *grid, octray_box bounds, double least_radius) {
    double voxel = greater(voxel_per_radius * least_radius,
                           vec3_magnitude(box_size(bounds)) / max_voxels_a_side);
    *grid = (ball_grid){
        .origin = vec3_load(bounds.min), .least_radius = least_radius, .per_voxel = 1 / voxel};
}

void grid_finish(ball_grid *grid, const octray_host *host) {
    octray_free(host, grid->balls);
    octray_free(host, grid->earlier);
    octray_free(host, grid->slots);
}

/* In halves of a voxel, and never negative. */
typedef struct grid_place {
    uint64_t x, y, z;
} grid_place;

static uint64_t halves(double voxels) {
    return (uint64_t)(int64_t)clamp(2 * voxels + 4, 2, 4 * max_voxels_a_side);
}

static grid_place place_of(const ball_grid *grid, vec3 point, unsigned level) {
    vec3 p = vec3_scale(vec3_sub(point, grid->origin), grid->per_voxel);
    uint64_t shift = 2u << level;
    return (grid_place){(halves(p.x) + shift) >> level, (halves(p.y) + shift) >> level,
                        (halves(p.z) + shift) >> level};
}

/* Voxels that follow each other in x have slots that do, and share a cache line. */
static size_t slot_of(const ball_grid *grid, uint64_t x, uint64_t y, uint64_t z, unsigned level) {
    uint64_t row = y * 0xc13fa9a902a6328f + z * 0x91e10da5c79e7b1d + level * 0x9e3779b97f4a7c15;
    return (size_t)(((row >> (64 - grid->slot_bits)) + x) & ((UINT64_C(1) << grid->slot_bits) - 1));
}

static void file_ball(ball_grid *grid, size_t index) {
    const grid_ball *ball = &grid->balls[index];
    unsigned level = 0;
    while (level < GRID_TOP_LEVEL && grid->least_radius * (1u << level) < ball->radius)
        level++;
    grid->levels |= 1u << level;
    grid_place place = place_of(grid, ball->centre, level);
    uint32_t *slot = &grid->slots[slot_of(grid, place.x / 2, place.y / 2, place.z / 2, level)];
    grid->earlier[index] = *slot;
    *slot = (uint32_t)index + 1;
}

bool grid_reserve(ball_grid *grid, size_t extra, const octray_host *host, octray_error *error) {
    size_t needed = grid->count + extra;
    if (needed <= grid->capacity)
        return true;
    if (needed >= UINT32_MAX)
        return octray_fail(error, OCTRAY_TOO_LARGE, "%zu points are too many to keep apart",
                           needed);
    if (!octray_grow(host, &grid->balls, &grid->capacity, needed, sizeof(grid_ball), error))
        return false;
    octray_free(host, grid->earlier);
    octray_free(host, grid->slots);
    grid->slot_bits = 65 - (unsigned)__builtin_clzll(grid->capacity);
    grid->earlier = octray_allocate(host, grid->capacity, sizeof(uint32_t), error);
    grid->slots = grid->earlier ? octray_allocate_zeroed(host, (size_t)1 << grid->slot_bits,
                                                         sizeof(uint32_t), error)
                                : NULL;
    for (size_t i = 0; grid->slots && i < grid->count; i++)
        file_ball(grid, i);
    return grid->slots != NULL;
}

void grid_add(ball_grid *grid, grid_ball ball) {
    grid->balls[grid->count] = ball;
    file_ball(grid, grid->count++);
}

typedef struct grid_question {
    const vec3 *points;
    size_t count;
    double radius, rounding;
} grid_question;

ALWAYS_INLINE bool answers(const grid_ball *ball, grid_question q) {
    double reach = greater(lesser(ball->radius, q.radius) - q.rounding, 0), farthest = 0;
    for (size_t i = 0; i < q.count; i++) {
        vec3 offset = vec3_sub(q.points[i], ball->centre);
        farthest = greater(farthest, vec3_dot(offset, offset));
    }
    return farthest < reach * reach;
}

ALWAYS_INLINE bool search(const ball_grid *grid, vec3 around, grid_question q,
                          const grid_ball **hint) {
    if (*hint && answers(*hint, q))
        return true;
    for (unsigned levels = grid->levels; levels; levels &= levels - 1) {
        unsigned level = (unsigned)__builtin_ctz(levels);
        grid_place p = place_of(grid, around, level);
        /* The point's own voxel first, and then the one beyond its nearer wall. */
        uint64_t x[2] = {p.x / 2, p.x / 2 + 2 * (p.x & 1) - 1};
        uint64_t y[2] = {p.y / 2, p.y / 2 + 2 * (p.y & 1) - 1};
        uint64_t z[2] = {p.z / 2, p.z / 2 + 2 * (p.z & 1) - 1};
        for (unsigned i = 0; i < 8; i++) {
            uint32_t next = grid->slots[slot_of(grid, x[i & 1], y[i >> 2], z[i >> 1 & 1], level)];
            for (; next; next = grid->earlier[next - 1])
                if (answers(&grid->balls[next - 1], q)) {
                    *hint = &grid->balls[next - 1];
                    return true;
                }
        }
    }
    return false;
}

bool grid_clashes(const ball_grid *grid, grid_ball ball, const grid_ball **hint) {
    return search(grid, ball.centre, (grid_question){&ball.centre, 1, ball.radius, 0}, hint);
}

bool grid_covers(const ball_grid *grid, const vec3 corners[4], double radius, double rounding,
                 const grid_ball **hint) {
    vec3 middle = vec3_scale(vec3_add(corners[0], corners[3]), 0.5);
    return search(grid, middle, (grid_question){corners, 4, radius, rounding}, hint);
}
