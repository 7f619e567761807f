/* A wedge is the corners at one position that no hard edge parts. The file's normals tell the hard
 * edges, and where it has none, a crease angle does. */
#ifndef GEOMETRY_BAKE_WEDGES_H
#define GEOMETRY_BAKE_WEDGES_H

#include "math/vec3.h"
#include "octray/mesh.h"

typedef struct wedge_table {
    uint32_t (*corners)[3]; /* OCTRAY_NO_VALUE in a triangle with no area */
    struct wedge {
        vec3 normal;   /* the corners', weighted by their angles; not of unit length */
        uint32_t next; /* at the same position */
    } * items;
    size_t count, capacity;
} wedge_table;

/* Finish the table on failure too. */
bool wedges_init(wedge_table *wedges, const octray_mesh *mesh, const octray_host *host,
                 octray_error *error);
void wedges_finish(wedge_table *wedges, const octray_host *host);

#endif
