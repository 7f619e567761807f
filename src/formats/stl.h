/* What binary and text STL share. */
#ifndef FORMATS_STL_H
#define FORMATS_STL_H

#include "formats/reader.h"
#include "geometry/weld.h"

/* STL repeats a position at every corner. This makes one vertex of each distinct position, in the
 * order in which they first appear, for the corners of the polygons that are allocated. */
bool stl_weld(mesh_reader *reader, const void *corners, position_getter *get, octray_error *error);

#endif
