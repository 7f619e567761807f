/* Polygons on the map, which may be concave or cross themselves: inside is where a ray crosses an
 * odd number of edges. A place on the map is x and y, and z is 0. Threads and `steps` are as for
 * capsules. */
#ifndef GEOMETRY_SCATTER_POLYGONS_H
#define GEOMETRY_SCATTER_POLYGONS_H

#include "geometry/scatter/capsules.h"

typedef struct map_polygon {
    const double (*corners)[2];
    size_t count;
    octree *edges; /* NULL if they are few */
} map_polygon;

/* Start it as zeros, add to it, and then build it. */
typedef struct polygon_set {
    map_polygon *items;
    size_t count, capacity;
    octree tree;
} polygon_set;

/* Borrows the corners. */
bool polygon_set_add(polygon_set *set, const double *corners, size_t count, const octray_host *host,
                     octray_error *error);
bool polygon_set_build(polygon_set *set, const octray_host *host, octray_error *error);
void polygon_set_finish(polygon_set *set, const octray_host *host);

bool polygon_set_hold(const polygon_set *set, vec3 place, size_t *steps);
cell_overlap polygon_set_test_cell(const polygon_set *set, const cell_corners *extent,
                                   size_t *steps);

#endif
