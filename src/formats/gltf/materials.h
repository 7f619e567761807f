/* A glTF file's materials. A fault in one costs a warning, never the geometry. */
#ifndef FORMATS_GLTF_MATERIALS_H
#define FORMATS_GLTF_MATERIALS_H

#include "formats/gltf/meshes.h"

/* Gives the mesh all of them, in the file's order. */
bool gltf_load_materials(gltf_document *document);

/* Then, a primitive's among them. Its textures must undo what has restored quantised UVs, so
 * primitives that differ in that cannot share one, and the later get a copy. */
bool gltf_choose_material(gltf_document *document, const gltf_primitive *primitive, int32_t *index);

#endif
