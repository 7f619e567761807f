/* Takes arrivals in order of time until there are enough, their time is up, or no room is left. */
#ifndef SCATTER_HARVEST_H
#define SCATTER_HARVEST_H

#include "geometry/scatter/roster.h"
#include "geometry/scatter/spacing.h"

typedef struct harvest_goal {
    size_t count; /* SIZE_MAX for no bound */
    double time;  /* a density, where the weight's share is 1; infinite for no bound */
    spacing_rule spacing;
    double likely_time; /* by which the count is expected, or 0; it changes only the cost */
} harvest_goal;

/* Start it as zeros. Its points are the caller's to free, on failure too. */
typedef struct scatter_harvest {
    point_list points;
    double time;    /* when the last of them arrived */
    bool exhausted; /* for a goal with a count: more time would bring no more */
    bool tile_in_doubt;
    scatter_tally tally;
} scatter_harvest;

/* Replaces what `harvest` held. */
bool harvest_gather(scatter_harvest *harvest, const scatter_terms *terms,
                    const scatter_roster *roster, harvest_goal goal, octray_error *error);

/* The area that the filters leave of the roster, times the weights' shares, to about 1%. It may be
 * too low if that area expects few points by `time`. Uses `harvest` as above. */
bool harvest_weigh(scatter_harvest *harvest, const scatter_terms *terms,
                   const scatter_roster *roster, double time, double *area, octray_error *error);

/* As `harvest_gather`, for exactly `count` points as far apart as they will readily go, or fewer if
 * `min_distance` has no room for them. `area` is from `harvest_weigh`. */
bool harvest_evenly(scatter_harvest *harvest, const scatter_terms *terms,
                    const scatter_roster *roster, size_t count, double area, octray_error *error);

#endif
