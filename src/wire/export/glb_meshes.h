/* A model's triangles as glTF meshes, each with a primitive for each of its materials. */
#ifndef WIRE_EXPORT_GLB_MESHES_H
#define WIRE_EXPORT_GLB_MESHES_H

#include "wire/export/frame.h"
#include "wire/export/glb_materials.h"

typedef struct glb_model {
    const octray_mesh *mesh;
    const char *name;        /* for triangles that are in no named object; may be NULL */
    const export_bake *bake; /* or NULL */
    float_frame frame;
    bool by_object; /* a mesh for each named object, and otherwise one for all */
} glb_model;

typedef struct glb_object {
    const char *name; /* for its node; may be NULL */
    uint32_t mesh;
} glb_object;

/* `materials` has been turned to this model. Triangles with a vertex that is NaN are left out. The
 * caller passes `*objects` to `octray_free`, on failure too. */
bool glb_write_meshes(glb_materials *materials, const glb_model *model, glb_object **objects,
                      size_t *count);

#endif
