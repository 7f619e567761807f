/* Telling surface that faces open space from surface that is sealed in. */
#ifndef SCATTER_EXPOSURE_H
#define SCATTER_EXPOSURE_H

#include "geometry/scatter/filters.h"
#include "geometry/scatter/points.h"

enum {
    EXPOSURE_MAX_RAYS = 128 /* which is what each sealed candidate costs */
};

/* Keeps the tickets of exposed candidates, in order. A verdict follows from the seed and the
 * candidate alone. */
bool exposure_filter(const scatter_context *ctx, sort_key_list *keys, scatter_stats *stats,
                     octray_error *error);

#endif
