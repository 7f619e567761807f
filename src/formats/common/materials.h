/* Materials and their pictures, as a reader meets them. A picture that is missing or cannot be read
 * costs a warning, so these fail only for want of memory or time. */
#ifndef FORMATS_COMMON_MATERIALS_H
#define FORMATS_COMMON_MATERIALS_H

#include "base/span.h"
#include "octray/mesh.h"

typedef struct mesh_reader mesh_reader;

#define NO_MATERIAL (-1)

/* What it takes to build the mesh's own `materials`. */
typedef struct material_list {
    struct material_run {
        uint32_t first_face;
        int32_t material;
    } * runs;
    size_t run_count, run_capacity, capacity, picture_capacity;
    size_t fault_count;
} material_list;

/* Appends an opaque white one. The pointer holds until the next is added. NULL on failure. */
octray_material *materials_add(mesh_reader *reader, span name, octray_error *error);

/* Gives the faces from `first_face` on, up to that of the next call, this material. */
bool materials_begin_run(mesh_reader *reader, size_t first_face, int32_t material,
                         octray_error *error);

/* Makes `*texture` show a copy of the picture once over the first UV set, with repeats, and the
 * right way up for the mesh's `v_runs_down`. It is not set if the picture cannot be used. */
bool materials_embed_picture(mesh_reader *reader, span name, span file, octray_texture *texture,
                             octray_error *error);

/* The same for a file of the bundle, which is copied once however often it is named. `from` is the
 * path of the file that names it, or NULL for the model. */
bool materials_find_picture(mesh_reader *reader, const char *from, span name,
                            octray_texture *texture, octray_error *error);

/* Turns an error that is the file's fault into a warning, after "`what` '`name`' is left out: ".
 * False for any other. Only the first few are spelt out. */
bool materials_forgive(mesh_reader *reader, const char *what, span name, octray_error *error);

/* Once the mesh has its triangles, gives each one its material. */
bool materials_assign(mesh_reader *reader, octray_error *error);

void materials_finish(material_list *list, const octray_host *host);

#endif
