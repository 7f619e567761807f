/* Keeping points apart: in order of arrival, a candidate stays unless an earlier one that stayed is
 * too near.
 *
 * For one tile, only a margin of the surface around it is looked at. A candidate by the margin's
 * edge may have unseen rivals, so its fate is in doubt, and so is that of any later one near it.
 * Doubt dies out within a few spacings. If none reaches the tile, the tile is exact. */
#ifndef SCATTER_SPACING_H
#define SCATTER_SPACING_H

#include "geometry/scatter/grid.h"
#include "geometry/scatter/points.h"
#include "geometry/scatter/terms.h"

typedef struct spacing_rule {
    double least;
    double even;            /* where the weight is 1; it grows as one over the root of the weight */
    const octray_box *tile; /* or NULL; only with `least` alone */
} spacing_rule;

typedef struct spacing_state {
    const scatter_terms *terms;
    spacing_rule rule;
    ball_grid kept, doubts;
    octray_box known; /* every rival of a candidate in here is seen */
    bool tile_in_doubt;
} spacing_state;

typedef enum spacing_verdict {
    SPACING_OPEN,
    SPACING_FINEST,   /* open, but too small to be worth halving */
    SPACING_FULL,     /* no later arrival in it can stay */
    SPACING_IN_DOUBT, /* pass its centre to `spacing_doubt_cells` in place of its arrivals */
} spacing_verdict;

/* `domain` is what is looked at around the rule's tile. Allocates nothing. */
void spacing_init(spacing_state *spacing, const scatter_terms *terms, spacing_rule rule,
                  const octray_box *domain);
void spacing_finish(spacing_state *spacing);

/* Any number of threads may ask these two at once, each with its own `nearby`, which must have an
 * empty box after any call below that changes the state. `weight` is the most in the cell. */
spacing_verdict spacing_judge_cell(const spacing_state *spacing, const cell_outline *outline,
                                   size_t depth, double weight, double rounding,
                                   grid_nearby *nearby);
bool spacing_refuses(const spacing_state *spacing, const vec3 *position, double weight,
                     const grid_nearby *nearby);

bool spacing_doubt_cells(spacing_state *spacing, const vec3 *centres, size_t count,
                         octray_error *error);

/* Keeps the tickets of the candidates that stay, up to `wanted` of them. */
bool spacing_admit(spacing_state *spacing, ticket_list *tickets, size_t wanted,
                   octray_error *error);

#endif
