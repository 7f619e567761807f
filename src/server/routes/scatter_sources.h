/* The options of a scatter that can name stored things: its weights, and what it avoids. */
#ifndef SERVER_ROUTES_SCATTER_SOURCES_H
#define SERVER_ROUTES_SCATTER_SOURCES_H

#include "octray/scatter.h"
#include "server/query/query.h"

enum {
    /* Each is tried for every point, where the instances of one scene are searched together. */
    SCATTER_MAX_AVOIDED_MODELS = 256
};

/* Set the query, and leave the rest zero. Holds the stored things until it is finished. */
typedef struct scatter_sources {
    query_state *query;
    catalog_entry **entries;
    size_t count, capacity;
} scatter_sources;

/* Each replaces what the options had, if the value is given. */
bool scatter_read_weights(scatter_sources *sources, wire_value value,
                          octray_scatter_options *options, octray_error *error);
bool scatter_read_avoid(scatter_sources *sources, wire_value list, octray_scatter_options *options,
                        octray_error *error);

/* An object's "min" and "max", which are both needed. */
bool scatter_read_corners(const wire_object *object, size_t width, double *min, double *max,
                          octray_error *error);

void scatter_sources_finish(scatter_sources *sources);

#endif
