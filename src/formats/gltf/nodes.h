/* Where a glTF file's default scene puts its meshes. */
#ifndef FORMATS_GLTF_NODES_H
#define FORMATS_GLTF_NODES_H

#include "formats/gltf/morphs.h"
#include "formats/gltf/skins.h"

typedef struct gltf_placement {
    const gltf_mesh *mesh; /* which has triangles */
    affine matrix;
    uint32_t name;           /* as a group: the node's, or else its nearest named ancestor's */
    const gltf_morph *morph; /* or NULL */
    const gltf_skin *skin; /* or NULL; it takes the place of `matrix` for primitives with joints */
} gltf_placement;

typedef struct gltf_scene {
    gltf_placement *placements; /* depth first; for `octray_free`, on failure too */
    size_t count, capacity;
    size_t primitive_count, vertex_count, triangle_count, skipped_count;
    bool has_hidden_nodes;
} gltf_scene;

/* `scene` starts as zeros. Its totals are within the reader's limit. */
bool gltf_place_meshes(gltf_document *document, gltf_scene *scene);

#endif
