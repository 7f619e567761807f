/* An attribute's values within a triangle. */
#ifndef GEOMETRY_SCENE_ATTRIBUTE_H
#define GEOMETRY_SCENE_ATTRIBUTE_H

#include "octray/scene.h"

/* False if the file gave some corner no value. */
static inline bool attribute_at_corners(const octray_mesh *mesh, const octray_attribute *attribute,
                                        size_t width, size_t triangle, const float *at[3]) {
    for (size_t corner = 0; corner < 3; corner++)
        at[corner] = octray_corner_values(mesh, attribute, width, triangle, corner);
    return at[0] && at[1] && at[2];
}

/* The same, and `out` then stays as it is. It goes by differences from the first corner, so that a
 * constant value comes back exactly. */
static inline bool attribute_at(const octray_mesh *mesh, const octray_attribute *attribute,
                                size_t width, const octray_spot *spot, double *out) {
    const float *at[3];
    if (!attribute_at_corners(mesh, attribute, width, (size_t)spot->triangle, at))
        return false;
    for (size_t i = 0; i < width; i++) {
        double first = at[0][i];
        out[i] = first + (at[1][i] - first) * spot->u + (at[2][i] - first) * spot->v;
    }
    return true;
}

#endif
