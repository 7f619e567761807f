/* Reading one file, whose format its bytes tell. */
#ifndef FORMATS_FORMATS_H
#define FORMATS_FORMATS_H

#include "formats/common/reader.h"

/* `reader` has its mesh, host, limits, converter and bundle. The mesh is empty on failure. */
bool formats_read_file(mesh_reader reader, const char **format, span file, octray_error *error);

/* The same by a reader that the caller has chosen, which finds its own files in the bundle. */
typedef bool format_reader(mesh_reader *reader, octray_error *error);
bool formats_read_with(mesh_reader *reader, format_reader *read, octray_error *error);

#endif
