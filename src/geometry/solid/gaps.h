/* CAD programs mesh each face on its own, so the copies of a vertex differ in their last digits. */
#ifndef GEOMETRY_SOLID_GAPS_H
#define GEOMETRY_SOLID_GAPS_H

#include "geometry/solid/edges.h"

/* Looks for vertices on borders that only rounding parts. If it finds any, it sets `*found`, and
 * each vertex's entry in `welded` to the vertex that it becomes. */
bool weld_gaps(const edge_table *edges, const median_scale *median, uint32_t *welded, bool *found,
               const octray_host *host, octray_error *error);

#endif
