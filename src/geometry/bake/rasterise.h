/* Finds the spot of the surface that each texel stands for. */
#ifndef GEOMETRY_BAKE_RASTERISE_H
#define GEOMETRY_BAKE_RASTERISE_H

#include "geometry/bake/baker.h"

typedef struct texel_spot {
    int32_t triangle; /* -1 if none touches the texel */
    float u, v;
} texel_spot;

/* Conservatively: a texel whose centre is in no triangle gets the nearest spot of those that touch
 * it. `scratch` has a float for each texel. Sets the facts' `spots` and `overlap`. */
bool rasterise(const baker *job, const octray_atlas *atlas, texel_spot *spots, float *scratch,
               octray_bake_facts *facts, octray_error *error);

#endif
