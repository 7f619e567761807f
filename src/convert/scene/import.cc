/* Has Assimp read a prepared file, and puts back what the labels stand for. */
#include <algorithm>

#include <assimp/DefaultLogger.hpp>
#include <assimp/Importer.hpp>
#include <assimp/config.h>

#include "convert/scene/materials.h"
#include "convert/scene/shape.h"

namespace {

/* Assimp goes on without an object that it cannot read, and only its log says why. */
struct first_fault : Assimp::LogStream {
    std::string text;

    void write(const char *message) override {
        const char *start = strstr(message, "FBX-");
        if (start && text.empty())
            text.assign(start, strcspn(start, "\n"));
    }
};

/* Assimp's places are in the rewritten file, and would mislead. */
std::string without_place(std::string message) {
    size_t open = message.find(" ("), close = message.find(") ", open);
    if (message.rfind("FBX-", 0) == 0 && close != std::string::npos)
        message.erase(0, close + 2);
    return message;
}

struct placement {
    const prepared_node *node;
    std::string_view name; /* the node's, or that of its nearest named ancestor */
    matrix4 world;
    std::vector<const aiMesh *> meshes;
};

class scene_importer {
  public:
    scene_importer(const prepared_scene &from, const aiScene &imported, const first_fault &log)
        : prepared(from), scene(imported), fault(log), materials(from, imported, model),
          bones(from.nodes.size()) {
    }

    converted_model &run() {
        walk(*scene.mRootNode, {}, "");
        for (const placement &placed : placements)
            add_instance(placed);
        return model;
    }

  private:
    void walk(const aiNode &source, const matrix4 &parent, std::string_view name) {
        size_t index = index_of_label(source.mName, prepared.nodes.size()).value_or(0);
        const prepared_node &node = prepared.nodes[index];
        placement placed{&node, node.name.empty() ? name : node.name, parent * node.local, {}};
        if (!bones[index])
            bones[index] = placed.world;
        for (unsigned i = 0; i < source.mNumMeshes; i++) {
            const aiMesh *mesh = scene.mMeshes[source.mMeshes[i]];
            if (mesh->HasPositions() && mesh->HasFaces())
                placed.meshes.push_back(mesh);
        }
        if (placed.meshes.size() < node.mesh_count)
            give_up(OCTRAY_INVALID, "a mesh of the node '%.100s' cannot be read%s%s",
                    node.name.c_str(), fault.text.empty() ? "" : ": ",
                    without_place(fault.text).c_str());
        if (!placed.meshes.empty())
            placements.push_back(placed);
        for (unsigned i = 0; i < source.mNumChildren; i++)
            walk(*source.mChildren[i], placed.world, placed.name);
    }

    void add_instance(const placement &placed) {
        const prepared_node &node = *placed.node;
        model_instance instance{static_cast<uint32_t>(model.shapes.size()), placed.name, {}, {}};
        auto [known, is_new] = shapes.try_emplace(placed.meshes);
        auto &[first_shape, runs] = known->second;
        if (is_new)
            known->second = {instance.shape, order_faces(prepared, placed.meshes)};
        if (std::any_of(placed.meshes.begin(), placed.meshes.end(),
                        [](const aiMesh *mesh) { return mesh->HasBones(); })) {
            skin_pose pose{bones, placed.world, node.geometric};
            model.shapes.push_back(import_shape(prepared, runs, &pose));
        } else {
            if (is_new)
                model.shapes.push_back(import_shape(prepared, runs, nullptr));
            instance.shape = first_shape;
            instance.transform = placed.world * node.geometric;
        }
        for (const face_run &run : runs)
            instance.materials.push_back(materials.use(*run.mesh));
        model.instances.push_back(std::move(instance));
    }

    const prepared_scene &prepared;
    const aiScene &scene;
    const first_fault &fault;
    converted_model model;
    material_importer materials;
    std::vector<std::optional<matrix4>> bones;
    std::vector<placement> placements;
    std::map<std::vector<const aiMesh *>, std::pair<uint32_t, std::vector<face_run>>> shapes;
};

void warn_of_skipped(converted_model &model, size_t count, const std::string &what) {
    if (count > 0)
        model.warnings.push_back(std::to_string(count) + (count == 1 ? " object" : " objects") +
                                 " of " + what + (count == 1 ? " was" : " were") + " skipped");
}

[[noreturn]] void refuse_empty(const prepared_scene &scene) {
    if (scene.curved_count > 0)
        give_up(OCTRAY_UNSUPPORTED,
                "the %s file has curves or curved surfaces such as NURBS, but no polygons; convert "
                "them to a polygon mesh and export that",
                scene.format);
    if (scene.line_count > 0)
        give_up(OCTRAY_UNSUPPORTED,
                "the %s file has points or lines but no faces; make a surface from a point cloud "
                "first, as with Poisson reconstruction in MeshLab or Open3D",
                scene.format);
    give_up(OCTRAY_INVALID, "the %s file's scene has no meshes", scene.format);
}

} // namespace

void import_scene(prepared_scene &scene) {
    if (scene.point_sets.empty())
        refuse_empty(scene);
    static first_fault fault;
    Assimp::DefaultLogger::create(nullptr, Assimp::Logger::NORMAL, 0)
        ->attachStream(&fault, Assimp::Logger::Err);
    static Assimp::Importer importer;
    importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
    importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, true);
    importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_EMBEDDED_TEXTURES_LEGACY_NAMING, true);
    const aiScene *imported =
        importer.ReadFileFromMemory(scene.file.data(), scene.file.size(), 0, scene.extension);
    if (!imported || !imported->mRootNode)
        give_up(OCTRAY_INVALID, "the %s file cannot be read: %s", scene.format,
                without_place(importer.GetErrorString()).c_str());
    std::string().swap(scene.file);
    scene_importer walker(scene, *imported, fault);
    converted_model &model = walker.run();
    if (model.instances.empty())
        refuse_empty(scene);
    model.unit = std::isfinite(scene.unit) && scene.unit > 0 ? scene.unit : 0;
    model.up = scene.up;
    warn_of_skipped(model, scene.line_count, "points or lines");
    warn_of_skipped(model, scene.curved_count, "curves or curved surfaces");
    send_model(model);
}
