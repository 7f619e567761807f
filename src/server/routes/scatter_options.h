/* Reads a scatter's options from its request. The library checks what they say. */
#ifndef SERVER_ROUTES_SCATTER_OPTIONS_H
#define SERVER_ROUTES_SCATTER_OPTIONS_H

#include "server/routes/scatter_sources.h"

/* Those that a layer may have too. */
#define SCATTER_POINT_KEYS                                                                         \
    "count", "density", "min_distance", "seed", "distribution", "up", "slope", "height", "groups", \
        "weights", "avoid", "exposed", "tolerance", "orient", "anchor", "radius", "place"
#define SCATTER_KEYS SCATTER_POINT_KEYS, "region", "layers"

/* What it points to lasts until the sources are finished and the query's input is closed. */
typedef struct scatter_request {
    octray_scatter_options options; /* with layers, their defaults */
    bool is_layered, is_oriented, casts_rays;
    size_t layer_count;
    octray_layer *layers;
    const char **places; /* for each layer, a mesh's whole ID or NULL */
    wire_object *objects;
} scatter_request;

bool scatter_read_request(scatter_sources *sources, scatter_request *request, octray_error *error);

/* Moves the pointer of the library's error about a layer's key to the default that it took. */
void scatter_place_error(const query_state *query, const scatter_request *request,
                         octray_error *error);

#endif
