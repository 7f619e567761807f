/* The options of POST /bake that say what to make. */
#ifndef SERVER_ROUTES_BAKE_OPTIONS_H
#define SERVER_ROUTES_BAKE_OPTIONS_H

#include "octray/bake.h"
#include "server/query/query.h"

#define BAKE_KEYS                                                                                  \
    "map", "onto", "size", "uv", "padding", "groups", "samples", "seed", "max_distance", "format", \
        "bits"

typedef enum bake_format {
    BAKE_PNG,
    BAKE_NPY,
    BAKE_GLB,
    BAKE_PLY,
} bake_format;

typedef struct bake_options {
    octray_bake bake;
    bool onto_texture;
    octray_atlas atlas;
    bake_format format;
    unsigned bits;
} bake_options;

/* For the query's mesh, within the limits. What it points to is kept until the input is closed. */
bool bake_read_options(query_state *query, bake_options *options, octray_error *error);

#endif
