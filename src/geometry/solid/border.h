/* A mesh's border: what is left of its triangles' edges once those that run between the same two
 * places in opposite ways have cancelled. Places must be equal, so a gap of any size has a border.
 */
#ifndef GEOMETRY_SOLID_BORDER_H
#define GEOMETRY_SOLID_BORDER_H

#include "octray/mesh.h"

typedef struct border_edge {
    uint32_t from, to; /* each is the first vertex at its place */
} border_edge;

typedef struct mesh_border {
    border_edge *edges; /* by `from` and then `to`; as many leave each vertex as reach it */
    size_t count;
    bool is_too_long; /* and so is not listed */
} mesh_border;

/* `signs` is as in a `solid_table`, or NULL for all ones. Free the edges on failure too. */
bool border_init(mesh_border *border, const octray_mesh *mesh, const int8_t *signs, size_t most,
                 const octray_host *host, octray_error *error);

#endif
