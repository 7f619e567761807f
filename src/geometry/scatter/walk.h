/* One task's walk through the trees of cells, for the arrivals in one window of time. It skips each
 * cell that a filter or the spacing rules out, and notes where a later walk has to go on. */
#ifndef SCATTER_WALK_H
#define SCATTER_WALK_H

#include "geometry/scatter/roster.h"
#include "geometry/scatter/spacing.h"

/* A cell with arrivals still to come. */
typedef struct bookmark {
    uint32_t instance, triangle;
    cell_path path : 63;
    cell_path halved : 1; /* its halves have been seen to, so only its own arrivals are left */
} bookmark;

typedef struct bookmark_list {
    bookmark *items;
    size_t count, capacity;
} bookmark_list;

typedef struct walk_plan {
    const scatter_terms *terms;
    const octray_box *domain;     /* or NULL */
    const spacing_state *spacing; /* or NULL */
    octray_range window;          /* of arrival time over weight; the max does not belong */
    bool last;                    /* no later window needs bookmarks */
} walk_plan;

/* Start it as zeros. Its lists are the caller's to free, on failure too. */
typedef struct walk_yield {
    candidate_list found;
    bookmark_list unfinished; /* the task ran out of time; these belong to the same window */
    bookmark_list later;
    vec3 *doubts; /* for `spacing_doubt_cells` */
    size_t doubt_count, doubt_capacity;
    size_t open_cells; /* that were left with room in them, as too small */
    scatter_tally tally;
    bool failed;
    octray_error error;
} walk_yield;

/* Strikes each triangle that it enters off its block. */
void walk_blocks(const walk_plan *plan, roster_block *blocks, size_t count, walk_yield *yield);

void walk_bookmarks(const walk_plan *plan, const bookmark *bookmarks, size_t count,
                    walk_yield *yield);

#endif
