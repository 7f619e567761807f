/* The GLB container, and the top-level lists of its JSON. Binary data goes straight to the reply.
 */
#ifndef WIRE_EXPORT_GLB_FILE_H
#define WIRE_EXPORT_GLB_FILE_H

#include "octray/model.h"
#include "wire/export/export.h"
#include "json/writer.h"

/* In place of an index. */
#define GLB_NONE UINT32_MAX

typedef enum glb_list {
    GLB_NODES,
    GLB_MESHES,
    GLB_MATERIALS,
    GLB_TEXTURES,
    GLB_SAMPLERS,
    GLB_IMAGES,
    GLB_ACCESSORS,
    GLB_VIEWS,
    GLB_ROOTS, /* the indices of the scene's nodes */
    GLB_EXTENSIONS_USED,
    GLB_EXTENSIONS_REQUIRED,
    GLB_LIST_COUNT,
} glb_list;

typedef struct glb_file {
    const export_job *job;
    const octray_host *host;
    octray_error *error;
    text_writer lists[GLB_LIST_COUNT]; /* the items, without brackets */
    uint32_t counts[GLB_LIST_COUNT];
    size_t head_piece; /* the reply's, which is filled last */
    size_t binary_size;
} glb_file;

/* Finish the file on failure too. */
bool glb_file_init(glb_file *file, const export_job *job, octray_error *error);
void glb_file_finish(glb_file *file);

/* Puts the header and the JSON before the binary data. */
bool glb_file_complete(glb_file *file);

/* Opens a list's next object, for the caller to fill and close. `name` may be NULL or empty. */
text_writer *glb_open_item(glb_file *file, glb_list list, const char *name, uint32_t *index);

/* Lists the name, unless it is there already. */
void glb_declare_extension(glb_file *file, glb_list list, const char *name);

typedef enum glb_target {
    GLB_PLAIN_DATA = 0,
    GLB_VERTEX_DATA = 34962,
    GLB_INDEX_DATA = 34963,
} glb_target;

/* Returns room for the caller to fill, which the reply owns. NULL on failure. */
void *glb_add_view(glb_file *file, size_t size, glb_target target, uint32_t *view);

typedef enum glb_component {
    GLB_UINT16 = 5123,
    GLB_UINT32 = 5125,
    GLB_FLOAT = 5126,
} glb_component;

typedef struct glb_accessor {
    glb_target target;
    glb_component component;
    size_t width, count;
    const octray_box *bounds; /* or NULL */
} glb_accessor;

/* The same for an accessor, with a view of its own. */
void *glb_add_accessor(glb_file *file, const glb_accessor *accessor, uint32_t *index);

static inline void glb_store_row(float *rows, size_t row, const double *values, size_t width) {
    for (size_t i = 0; i < width; i++)
        rows[row * width + i] = (float)values[i];
}

#endif
