/* Caps: triangles that span a mesh's holes and cracks, and so have the same border as it does. */
#ifndef GEOMETRY_SOLID_CAPS_H
#define GEOMETRY_SOLID_CAPS_H

#include "geometry/solid/border.h"

/* They are as small as a greedy choice makes them, and may cut through the mesh and each other.
 * Uses the border up. Finish `caps` on failure too. */
bool caps_span(octray_mesh *caps, const octray_mesh *mesh, mesh_border *border,
               const octray_host *host, octray_error *error);

#endif
