/* STL repeats a position at every corner. Welding makes one vertex of each distinct position. */
#ifndef FORMATS_STL_WELD_H
#define FORMATS_STL_WELD_H

#include "formats/common/reader.h"
#include "geometry/solid/weld.h"

/* Gives the mesh its vertices, in the order in which they first appear, and fills the corners of
 * the reader's polygons, which are allocated. */
bool weld_corners(mesh_reader *reader, point_soup soup, octray_error *error);

#endif
