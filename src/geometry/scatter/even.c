/* Blue noise by dart throwing: keep arrivals a fixed share of the densest packing's spacing apart,
 * and stop at the count. Thin or layered surfaces hold more or fewer points than their area says,
 * so the spacing is then corrected and the darts thrown again. */
#include "geometry/scatter/harvest.h"

enum {
    MAX_ATTEMPTS = 48
};

/* Shares of the spacing of hexagonal packing. Darts fill a plane at the first, and reach the second
 * within `aimed_effort` throws a point. */
static const double jammed_share = 0.777, aimed_share = 0.706, aimed_effort = 14.5;

/* With fewer throws a point than this, there was room for a wider spacing. */
static const double least_effort = 5;

bool harvest_evenly(scatter_harvest *harvest, const scatter_terms *terms,
                    const scatter_roster *roster, size_t count, double area, octray_error *error) {
    double least = terms->options->min_distance;
    double radius = aimed_share * sqrt(2 / sqrt(3) * area / (double)count);
    bool overshot = false;
    for (size_t attempt = 0; count > 1 && radius > least && attempt < MAX_ATTEMPTS; attempt++) {
        harvest_goal goal = {
            count, INFINITY, {.least = least, .even = radius}, aimed_effort * (double)count / area};
        if (!harvest_gather(harvest, terms, roster, goal, error))
            return false;
        double reached = (double)harvest->points.count / (double)count;
        double effort = harvest->time * area / (double)count;
        if (reached < 1) {
            overshot = true;
            radius *= sqrt(reached) * aimed_share / jammed_share;
        } else if (overshot || effort >= least_effort || attempt >= MAX_ATTEMPTS / 2) {
            return true;
        } else {
            radius *= effort < 2 ? 1.6 : 1.2;
        }
    }
    return harvest_gather(harvest, terms, roster,
                          (harvest_goal){.count = count, .time = INFINITY, .spacing.least = least},
                          error);
}
