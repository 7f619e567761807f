/* Skins, posed by their joints' stored transforms. Animations are not played. */
#ifndef FORMATS_GLTF_SKINS_H
#define FORMATS_GLTF_SKINS_H

#include "formats/gltf/matrix.h"
#include "formats/gltf/meshes.h"

enum {
    GLTF_MOST_JOINT_SETS = 8 /* of four joints each */
};

/* A primitive's JOINTS_n and WEIGHTS_n. */
typedef struct gltf_joints {
    size_t set_count;
    const gltf_accessor *indices[GLTF_MOST_JOINT_SETS], *weights[GLTF_MOST_JOINT_SETS];
} gltf_joints;

typedef struct gltf_skin {
    size_t count;
    affine matrices[]; /* for each joint: from the mesh's space to the world */
} gltf_skin;

/* NULL if the node has none. Gives the mesh's primitives their joints. `node` may be NULL. */
bool gltf_load_skin(gltf_document *document, const cJSON *node, gltf_mesh *mesh,
                    const gltf_skin **skin);

/* What moves one vertex: its joints' matrices, blended. Any thread may call it. */
bool gltf_blend_joints(const gltf_document *document, const gltf_skin *skin,
                       const gltf_joints *joints, size_t vertex, affine *matrix,
                       octray_error *error);

#endif
