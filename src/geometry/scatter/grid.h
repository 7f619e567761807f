/* A hashed grid of balls. Two balls clash when their centres are nearer than the lesser radius.
 * Any number of threads may search one while nobody adds to it. */
#ifndef SCATTER_GRID_H
#define SCATTER_GRID_H

#include "geometry/vector.h"
#include "octray/model.h"

/* Radii may be up to 2 to this power times the grid's least. */
enum {
    GRID_TOP_LEVEL = 15
};

typedef struct grid_ball {
    vec3 centre;
    double radius;
} grid_ball;

typedef struct ball_grid {
    vec3 origin;
    double least_radius;
    double per_voxel; /* at level 0; each level's voxels are twice as wide as the last one's */
    unsigned levels;  /* a bit for each that holds a ball */
    grid_ball *balls;
    uint32_t *earlier; /* for each ball, the one before it in its slot, counted from 1 */
    size_t count, capacity;
    uint32_t *slots; /* the last ball in each, counted from 1 */
    unsigned slot_bits;
} ball_grid;

/* For centres within about `bounds`. Allocates nothing. */
void grid_init(ball_grid *grid, octray_box bounds, double least_radius);
void grid_finish(ball_grid *grid, const octray_host *host);

/* Makes room for `extra` more calls to `grid_add`. */
bool grid_reserve(ball_grid *grid, size_t extra, const octray_host *host, octray_error *error);
void grid_add(ball_grid *grid, grid_ball ball);

/* `*hint` is the ball that last answered, or NULL. It is tried first, since questions come in runs
 * about one place. It stays valid until the next `grid_reserve`. */
bool grid_clashes(const ball_grid *grid, grid_ball ball, const grid_ball **hint);

/* Whether one of the grid's balls clashes with every ball of `radius` between the four corners,
 * with `rounding` to spare. */
bool grid_covers(const ball_grid *grid, const vec3 corners[4], double radius, double rounding,
                 const grid_ball **hint);

#endif
