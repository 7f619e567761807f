/* The options of /occlusion that say where light comes from, and what lets it through. */
#ifndef SERVER_ROUTES_SKY_OPTIONS_H
#define SERVER_ROUTES_SKY_OPTIONS_H

#include "octray/occlusion.h"
#include "server/query/query.h"

enum {
    SKY_DEFAULT_SAMPLES = 256
};

/* All but the transmittance. */
bool sky_read_options(const query_state *query, octray_sky *sky, octray_error *error);

/* Once the query has chosen its fields. Leaves it alone if the option is absent. */
bool sky_read_transmittance(query_state *query, octray_transmittance **transmittance,
                            octray_error *error);

#endif
