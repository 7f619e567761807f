/* Morph targets, at the weights that the file stores. Animations are not played. */
#ifndef FORMATS_GLTF_MORPHS_H
#define FORMATS_GLTF_MORPHS_H

#include "formats/gltf/meshes.h"

typedef struct gltf_target {
    const cJSON *json;
    const gltf_accessor *channels[CHANNEL_COUNT]; /* each may be NULL */
    bool is_loaded;
} gltf_target;

/* The targets whose weight is not 0. */
typedef struct gltf_morph {
    size_t count;
    struct {
        size_t target;
        double weight;
    } shares[];
} gltf_morph;

/* By the node's weights, or else the mesh's; NULL if neither has any. `node` may be NULL. */
bool gltf_load_morph(gltf_document *document, const cJSON *node, gltf_mesh *mesh,
                     const gltf_morph **morph);

/* Adds what the targets give to one vertex's `values`. */
void gltf_apply_morph(const gltf_morph *morph, const gltf_primitive *primitive,
                      channel_kind channel, size_t vertex, double *values);

#endif
