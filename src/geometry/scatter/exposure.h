/* Telling surface that faces open space from surface that is sealed in. */
#ifndef SCATTER_EXPOSURE_H
#define SCATTER_EXPOSURE_H

#include "geometry/scatter/points.h"
#include "geometry/scatter/terms.h"

enum {
    EXPOSURE_MAX_RAYS = 128 /* which is what each sealed candidate costs */
};

/* Keeps the tickets of exposed candidates, in order. A verdict follows from the seed and the
 * candidate alone. */
bool exposure_filter(const scatter_terms *terms, ticket_list *tickets, scatter_tally *tally,
                     octray_error *error);

#endif
