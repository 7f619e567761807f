/* A GLB's materials. Each is written when a primitive first needs it. */
#ifndef WIRE_EXPORT_GLB_MATERIALS_H
#define WIRE_EXPORT_GLB_MATERIALS_H

#include "wire/export/glb_textures.h"

/* What a primitive asks of its material. Those that differ in it cannot share one. */
typedef struct glb_material_use {
    int32_t material; /* or -1 */
    bool has_uvs[2];  /* a texture on a set that the primitive lacks is left out */
    bool is_baked;
} glb_material_use;

typedef struct glb_materials {
    glb_textures textures;
    glb_map occlusion; /* the bake's, which the caller sets */
    glb_image flat_normals;
    size_t model; /* that is being written */
    const octray_mesh *mesh;
    uint32_t (*variants)[8]; /* for no material, and for each of the model's: an index plus 1 */
} glb_materials;

/* Finish it on failure too. */
bool glb_materials_init(glb_materials *self, glb_file *file, const octray_scene_facts *scene);
void glb_materials_finish(glb_materials *self);

/* Turns to one of the scene's distinct models. */
bool glb_materials_begin_model(glb_materials *self, size_t model, const octray_mesh *mesh);

bool glb_need_material(glb_materials *self, glb_material_use use, uint32_t *index);

#endif
