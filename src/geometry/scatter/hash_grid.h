/* A hashed grid of balls. Two balls clash when their centres are nearer than the lesser radius.
 * Footprints are kept in one too, and overlap when they are nearer than the sum of the radii.
 * Any number of threads may search one while nobody adds to it. */
#ifndef GEOMETRY_SCATTER_HASH_GRID_H
#define GEOMETRY_SCATTER_HASH_GRID_H

#include "math/vec3.h"
#include "octray/model.h"

enum {
    GRID_TOP_LEVEL = 15, /* radii may be up to 2 to this power times the grid's least */
    GRID_MAX_NEARBY = 48,
};

typedef struct grid_ball {
    vec3 centre;
    double radius;
} grid_ball;

typedef struct hash_grid {
    vec3 origin;
    double least_radius;
    double padding;  /* for footprints: the widest that will be asked about. Set it while empty. */
    vec3 per_voxel;  /* at level 0; each level's voxels are twice as wide as the last one's */
    unsigned levels; /* a bit for each that holds a ball */
    grid_ball *balls;
    uint32_t *earlier; /* for each ball, the one before it in its slot, counted from 1 */
    size_t count, capacity, tidy_count;
    uint32_t *slots; /* the last ball in each, counted from 1 */
    unsigned slot_bits;
} hash_grid;

/* For centres within about `bounds`. Allocates nothing. */
void grid_init(hash_grid *grid, octray_box bounds, double least_radius);
void grid_finish(hash_grid *grid, const octray_host *host);

/* Makes room for `extra` more calls to `grid_add`. */
bool grid_reserve(hash_grid *grid, size_t extra, const octray_host *host, octray_error *error);
void grid_add(hash_grid *grid, const grid_ball *ball);

/* Moves the balls of each voxel together in memory, if many have come since the last time. */
bool grid_tidy(hash_grid *grid, const octray_host *host, octray_error *error);

bool grid_has_conflict(const hash_grid *grid, const grid_ball *ball);

/* Each fetches some of what `grid_has_conflict` will read about a point: call them in this order,
 * with other work in between. */
void grid_prefetch_slots(const hash_grid *grid, const vec3 *point);
void grid_prefetch_balls(const hash_grid *grid, const vec3 *point);

/* Copies of all the balls that reach into a box, which are much quicker to ask than the grid. */
typedef struct grid_nearby {
    octray_box box; /* empty if some are missing, as for a box that is too large */
    size_t count;
    grid_ball balls[GRID_MAX_NEARBY + 1];
} grid_nearby;

/* Makes `nearby` serve `box`, unless it does already. */
void grid_gather(const hash_grid *grid, const octray_box *box, grid_nearby *nearby);

/* Whether one of them clashes with every ball of `radius` between the points, with `rounding` to
 * spare. The points lie in the box. */
static inline bool nearby_covers(const grid_nearby *nearby, const vec3 *points, size_t count,
                                 double radius, double rounding) {
    bool covered = false;
    for (const grid_ball *ball = nearby->balls; ball < nearby->balls + nearby->count; ball++) {
        double reach = max_double(min_double(ball->radius, radius) - rounding, 0), farthest = 0;
        for (size_t i = 0; i < count; i++) {
            vec3 offset = vec3_sub(points[i], ball->centre);
            farthest = max_double(farthest, vec3_dot(offset, offset));
        }
        covered |= farthest < reach * reach;
    }
    return covered;
}

/* Whether one footprint overlaps every footprint of `radius` between the points. `nearby` is asked
 * in the grid's place if it serves them, and may be NULL. Adds the balls looked at to `*steps`. */
bool grid_overlaps(const hash_grid *grid, const grid_nearby *nearby, const vec3 *points,
                   size_t count, double radius, size_t *steps);

#endif
