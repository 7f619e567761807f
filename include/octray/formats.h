/* Reading mesh files from memory. The bytes decide the format; no file or URI is ever opened.
 * Inputs are only borrowed. Safe to call from many threads at once. */
#ifndef OCTRAY_FORMATS_H
#define OCTRAY_FORMATS_H

#include "octray/mesh.h"

#ifdef __cplusplus
extern "C" {
#endif

bool octray_is_gzip(const void *bytes, size_t size);

/* Unpacks every member. Returns a block for `octray_free` that holds `*unpacked_size` bytes and
 * then a NUL. More than `max_size` bytes passes the limit "body". */
void *octray_gunzip(const void *bytes, size_t size, size_t max_size, size_t *unpacked_size,
                    const octray_host *host, octray_error *error);

/* Reads a gunzipped OBJ, STL, PLY, OFF, GLB, glTF, 3MF or JSON mesh, or a ZIP of one with its
 * files, into `mesh`, which the caller then owns, and which is empty on failure. `*format` is a
 * static lower-case name. More than `max_triangles` triangles, or three times as many vertices,
 * passes the limit "triangles", and a ZIP that unpacks past 4 GiB the limit "body". FBX, COLLADA,
 * Draco and heightmaps need the daemon's converter, and are unsupported here. */
bool octray_mesh_read(octray_mesh *mesh, const char **format, const void *bytes, size_t size,
                      size_t max_triangles, const octray_host *host, octray_error *error);

#ifdef __cplusplus
}
#endif
#endif
