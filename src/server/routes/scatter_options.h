/* Reads a scatter's options from its request. The library checks what they say. */
#ifndef SERVER_ROUTES_SCATTER_OPTIONS_H
#define SERVER_ROUTES_SCATTER_OPTIONS_H

#include "octray/scatter.h"
#include "server/query/query.h"

#define SCATTER_KEYS                                                                               \
    "count", "density", "min_distance", "seed", "distribution", "up", "slope", "height", "groups", \
        "weights", "avoid", "exposed", "tolerance", "region", "orient"

/* What `options` points to is kept until the query's input is closed. */
bool scatter_read_options(query_state *query, octray_scatter_options *options, octray_error *error);

#endif
