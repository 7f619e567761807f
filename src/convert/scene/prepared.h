/* Assimp rounds to float32, gives each corner a vertex of its own, finds bones by names that may
 * repeat, and drops what it cannot resolve. So a file is first rewritten: its positions, transforms
 * and names are set aside here, and Assimp sees labels that it cannot spoil in their place. It
 * still assembles the polygons, attributes, skins and materials. */
#ifndef CONVERT_SCENE_PREPARED_H
#define CONVERT_SCENE_PREPARED_H

#include <optional>

#include "convert/model.h"

enum {
    MOST_DEPTH = 1000, /* of nodes, and of the elements or records that hold them */
    MOST_NODES = 1000 * 1000,
};

/* One mesh's positions, with its blend shapes applied. */
struct point_set {
    std::string name;
    std::vector<vector3> points;
    bool is_morphed = false; /* so the file's normals do not fit it */
    /* Assimp makes a mesh of each material's faces in FBX. This is each face's, in their order. */
    std::vector<uint32_t> face_meshes = {};
};

struct prepared_node {
    std::string name;
    matrix4 local;
    matrix4 geometric; /* applies to its meshes, but not to its children */
    std::vector<size_t> children;
    size_t mesh_count = 0;
};

/* What Assimp misses of a texture. */
struct prepared_texture {
    std::optional<model_picture> picture;
    std::optional<uint32_t> uv_set;
    std::array<uint32_t, 2> wrap = {OCTRAY_WRAP_REPEAT, OCTRAY_WRAP_REPEAT};
};

struct prepared_material {
    std::string name;
    prepared_texture color, opacity;
};

struct prepared_scene {
    const char *format;    /* for messages */
    const char *extension; /* by which Assimp knows it */
    std::string file;
    double unit = 0;
    vector3 up;
    std::vector<point_set> point_sets;
    std::vector<prepared_node> nodes; /* the first is the root */
    std::vector<prepared_material> materials;
    size_t line_count = 0, curved_count = 0; /* of the objects that are skipped */
};

/* The name that stands for a node or a material, and the way back from it. */
std::string label_of(size_t index);
std::optional<size_t> index_of_label(const aiString &name, size_t count);

/* The position that stands for a point. Its coordinates are small whole numbers. */
std::array<uint32_t, 3> label_of_point(size_t set, size_t index);
std::pair<size_t, size_t> point_of_label(const prepared_scene &scene, aiVector3D label);

/* Gives up on a cycle, and on nodes that expand past MOST_DEPTH or MOST_NODES. */
void check_hierarchy(const prepared_scene &scene);

matrix4 translation_by(vector3 offset);
matrix4 scaling_by(vector3 factors);
matrix4 rotation_by(double degrees, vector3 axis);

/* Has Assimp read the rewritten file, and sends the model. */
void import_scene(prepared_scene &scene);

#endif
