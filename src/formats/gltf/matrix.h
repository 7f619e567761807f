/* A glTF file's transforms. */
#ifndef FORMATS_GLTF_MATRIX_H
#define FORMATS_GLTF_MATRIX_H

#include "formats/common/affine.h"
#include "formats/gltf/document.h"

typedef struct gltf_pose {
    double translation[3], rotation[4], scale[3];
} gltf_pose;

extern const gltf_pose gltf_at_rest;

affine gltf_matrix_of_pose(gltf_pose pose);
affine gltf_matrix_of_columns(const double columns[16]);

/* From a node's space to its parent's. */
bool gltf_read_local_matrix(gltf_document *document, const cJSON *node, affine *matrix);

/* Gives every node its `parent`. */
bool gltf_find_parents(gltf_document *document);

/* From a node's space to the world, whether or not the scene has it. NULL on failure. */
const affine *gltf_world_matrix(gltf_document *document, gltf_entry *node);

#endif
