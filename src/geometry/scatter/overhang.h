/* All that lies straight under some triangle of a view, which takes in the inside of any closed
 * part. Threads and `steps` are as for capsules. */
#ifndef GEOMETRY_SCATTER_OVERHANG_H
#define GEOMETRY_SCATTER_OVERHANG_H

#include "geometry/scatter/capsules.h"

typedef struct overhang {
    const octray_view *view;
    octray_transform upright; /* turns the world so that up is z */
    double radius, falloff;
    const octray_host *host; /* once it has stopped, answers are quick and mean nothing */
} overhang;

/* Borrows the view. `up` is of unit length. */
overhang overhang_of(const octray_view *view, vec3 up, double radius, double falloff,
                     const octray_host *host);

/* As for capsules. `rounding` is how far the points may be from their true places. */
double overhang_share(const overhang *shape, vec3 point, double rounding, size_t *steps);
cell_overlap overhang_test_cell(const overhang *shape, const cell_corners *extent, double rounding,
                                size_t *steps);

#endif
