/* Finding the points of a list that have equal positions. */
#ifndef GEOMETRY_SOLID_WELD_H
#define GEOMETRY_SOLID_WELD_H

#include <string.h>

#include "math/vec3.h"
#include "octray/host.h"

/* Positions as doubles, or else as a binary STL has them: unaligned floats, nine to a triangle. */
typedef struct point_soup {
    const vec3 *doubles;
    const char *floats;
    size_t triangle_stride; /* of the floats, in bytes */
} point_soup;

static inline vec3 soup_position(point_soup soup, size_t point) {
    if (soup.doubles)
        return soup.doubles[point];
    float values[3];
    memcpy(values, soup.floats + point / 3 * soup.triangle_stride + point % 3 * sizeof values,
           sizeof values);
    return (vec3){values[0], values[1], values[2]};
}

/* Sets each entry of `firsts` to the lowest point at the same position. `repeats_are_near` says
 * that most points equal one shortly before them, as the corners of triangles do. */
bool weld_points(point_soup soup, size_t count, bool repeats_are_near, uint32_t *firsts,
                 const octray_host *host, octray_error *error);

#endif
