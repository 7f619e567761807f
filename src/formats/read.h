/* `octray_mesh_read`, with what only the daemon can give. */
#ifndef FORMATS_READ_H
#define FORMATS_READ_H

#include "formats/converter.h"
#include "octray/formats.h"

typedef struct read_options {
    size_t max_triangles;
    size_t max_size; /* that an archive may unpack to */
    file_converter converter;
    /* A store has taken the file in, so it must always open. It has passed the limits once, and
     * a glTF file that cannot be posed is read unposed, with a warning. */
    bool is_stored;
} read_options;

bool mesh_read(octray_mesh *mesh, const char **format, span file, const read_options *options,
               const octray_host *host, octray_error *error);

#endif
