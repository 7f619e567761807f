/* All the shapes that points keep out of. Threads and `steps` are as for capsules. */
#ifndef GEOMETRY_SCATTER_AVOID_H
#define GEOMETRY_SCATTER_AVOID_H

#include "geometry/scatter/overhang.h"
#include "geometry/scatter/polygons.h"
#include "octray/scatter.h"

/* All zeros avoids nothing. */
typedef struct avoid_set {
    bool any, has_falloff;
    capsule_set in_space, on_map; /* the second has the polygons' margins too */
    polygon_set polygons;
    size_t map_axes[2];
    overhang *overhangs;
    size_t overhang_count, overhang_capacity;
} avoid_set;

/* Borrows the options' obstacles. `up` is of unit length. Finish the set on failure too. */
bool avoid_init(avoid_set *set, const octray_scatter_options *options, vec3 up,
                const octray_host *host, octray_error *error);
void avoid_finish(avoid_set *set, const octray_host *host);

/* Of the density at a point of `f`: 0 within a shape, or else the least that a falloff leaves. */
double avoid_share(const avoid_set *set, const world_triangle *f, vec3 point, size_t *steps);

/* `spacing` is the points' least distance, or 0. */
cell_overlap avoid_test_cell(const avoid_set *set, const world_triangle *f,
                             const cell_corners *extent, double spacing, size_t *steps);

#endif
