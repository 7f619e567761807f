/* Splitting one polygon into triangles. */
#ifndef FORMATS_COMMON_TRIANGULATE_H
#define FORMATS_COMMON_TRIANGULATE_H

#include "octray/mesh.h"

/* Keeps its memory from one polygon to the next. Set the first two, and leave the rest zero. */
typedef struct triangulator {
    const octray_mesh *mesh;
    const octray_host *host;
    size_t tangled_count; /* polygons whose triangles may not keep within them */
    struct polygon_corner *corners;
    struct corner_node *nodes;
    size_t corner_capacity, node_capacity;
} triangulator;

/* Writes `count - 2` triangles, as places in `vertices`, wound as the polygon is. A convex polygon
 * is a fan from its first corner. A concave one, which may touch itself, is split within its
 * outline as seen along its normal. */
bool triangulate_polygon(triangulator *splitter, const uint32_t *vertices, uint32_t count,
                         uint32_t (*triangles)[3], octray_error *error);

void outline_splitter_finish(triangulator *splitter);

#endif
