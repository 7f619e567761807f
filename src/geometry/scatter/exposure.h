/* Telling surface that faces open space from surface that is sealed in. */
#ifndef GEOMETRY_SCATTER_EXPOSURE_H
#define GEOMETRY_SCATTER_EXPOSURE_H

#include "geometry/scatter/filters.h"
#include "geometry/scatter/points.h"

enum {
    EXPOSURE_MAX_RAYS = 128 /* which is what each sealed candidate costs */
};

/* Keeps the keys of exposed candidates, in order. A verdict follows from the seed and the
 * candidate alone. */
bool exposure_filter(const scatter_context *ctx, sort_key_list *keys, scatter_stats *stats,
                     octray_error *error);

#endif
