/* One task's walk through the trees of cells, for the arrivals in one window of time. It skips each
 * cell that a filter or the spacing rules out, and notes where a later walk has to go on. */
#ifndef GEOMETRY_SCATTER_CELL_TRAVERSAL_H
#define GEOMETRY_SCATTER_CELL_TRAVERSAL_H

#include "geometry/scatter/poisson_disk.h"
#include "geometry/scatter/triangle_set.h"

/* A cell with arrivals still to come. */
typedef struct cell_cursor {
    uint32_t instance, triangle;
    cell_path path : 63;
    cell_path halved : 1; /* its halves have been seen to, so only its own arrivals are left */
} cell_cursor;

typedef struct cursor_list {
    cell_cursor *items;
    size_t count, capacity;
} cursor_list;

typedef struct walk_plan {
    const scatter_context *ctx;
    const octray_box *domain;    /* or NULL */
    const poisson_disk *spacing; /* or NULL */
    octray_range window;         /* of arrival time over weight; the max does not belong */
    bool last;                   /* no later window needs cursors */
} walk_plan;

/* Start it as zeros. Its lists are the caller's to free, on failure too. */
typedef struct task_output {
    candidate_list found;
    cursor_list unfinished; /* the task ran out of time; these belong to the same window */
    cursor_list later;
    vec3 *doubts; /* for `disk_mark_uncertain` */
    size_t doubt_count, doubt_capacity;
    size_t open_cells; /* that were left with room in them, as too small */
    scatter_stats stats;
    bool failed;
    octray_error error;
} task_output;

/* Clears the bit of each triangle that it enters. */
void walk_blocks(const walk_plan *plan, triangle_block *blocks, size_t count, task_output *output);

void walk_cursors(const walk_plan *plan, const cell_cursor *cursors, size_t count,
                  task_output *output);

#endif
