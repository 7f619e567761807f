/* STL repeats a position at every corner. Welding makes one vertex of each distinct position. */
#ifndef FORMATS_WELD_H
#define FORMATS_WELD_H

#include "formats/reader.h"
#include "formats/scalar.h"
#include "geometry/vector.h"

/* Positions as doubles, or else as a binary file has them: little-endian floats, in threes. */
typedef struct corner_soup {
    const vec3 *doubles;
    const char *floats;
    size_t triangle_stride; /* of the floats, in bytes */
} corner_soup;

static inline const char *soup_bytes(corner_soup soup, size_t corner) {
    return soup.floats + corner / 3 * soup.triangle_stride + corner % 3 * 3 * sizeof(float);
}

static inline vec3 soup_position(corner_soup soup, size_t corner) {
    if (soup.doubles)
        return soup.doubles[corner];
    const char *bytes = soup_bytes(soup, corner);
    return (vec3){scalar_load(bytes, SCALAR_FLOAT32, false),
                  scalar_load(bytes + sizeof(float), SCALAR_FLOAT32, false),
                  scalar_load(bytes + 2 * sizeof(float), SCALAR_FLOAT32, false)};
}

/* Gives the mesh its vertices, in the order in which they first appear, and fills the corners of
 * the reader's polygons, which are allocated. The positions are finite. */
bool weld_corners(mesh_reader *reader, corner_soup soup, octray_error *error);

#endif
