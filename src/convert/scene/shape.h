#ifndef CONVERT_SCENE_SHAPE_H
#define CONVERT_SCENE_SHAPE_H

#include <assimp/mesh.h>

#include "convert/scene/prepared.h"

/* What it takes to put a skin where its bones are. */
struct skin_pose {
    const std::vector<std::optional<matrix4>> &bones; /* each prepared node's place in the world */
    matrix4 world, geometric;                         /* of the mesh's own node */
};

struct face_run {
    const aiMesh *mesh;
    uint32_t first, count;
};

/* All the faces of one node's meshes, in the file's order. */
std::vector<face_run> order_faces(const prepared_scene &scene,
                                  const std::vector<const aiMesh *> &meshes);

/* A shape that has a part for each run, and the file's own vertices. With a pose, it is in the
 * world's space. */
model_shape import_shape(const prepared_scene &scene, const std::vector<face_run> &runs,
                         const skin_pose *pose);

#endif
