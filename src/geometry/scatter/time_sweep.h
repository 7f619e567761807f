/* Sweeps a triangle set through time, a window at a time, on all workers. */
#ifndef GEOMETRY_SCATTER_TIME_SWEEP_H
#define GEOMETRY_SCATTER_TIME_SWEEP_H

#include "geometry/scatter/cell_traversal.h"

typedef struct scatter_sweep {
    walk_plan plan;
    poisson_disk *spacing;  /* or NULL */
    triangle_block *blocks; /* the triangles that no walk has entered */
    size_t block_count;
    cursor_list cursors;
    candidate_list *found; /* in the last window: a list from each task */
    size_t list_count, list_capacity;
    size_t found_count, open_cells; /* in all windows */
    scatter_stats stats;
} scatter_sweep;

/* Borrows its arguments. Finish the sweep on failure too. */
bool sweep_init(scatter_sweep *sweep, const scatter_context *ctx, const triangle_set *triangles,
                poisson_disk *spacing, octray_error *error);
void sweep_finish(scatter_sweep *sweep);

/* Finds the candidates from the end of the last window up to `time`: the arrivals that pass every
 * filter but `exposed`, and are not too near a point from an earlier window. */
bool sweep_advance(scatter_sweep *sweep, double time, bool last, octray_error *error);

/* Whether no later window can have a candidate. */
bool sweep_is_over(const scatter_sweep *sweep);

/* Of those that cut cells, the one that has turned the most down. */
scatter_filter sweep_harshest_filter(const scatter_sweep *sweep);

#endif
