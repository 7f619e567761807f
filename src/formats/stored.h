#ifndef FORMATS_STORED_H
#define FORMATS_STORED_H

#include "octray/formats.h"

/* As `octray_mesh_read`, for a file that a store has taken in, and so must always open. It has
 * passed the limits once. A glTF file that cannot be posed is read unposed, with a warning. */
bool mesh_read_stored(octray_mesh *mesh, const char **format, const void *bytes, size_t size,
                      const octray_host *host, octray_error *error);

#endif
