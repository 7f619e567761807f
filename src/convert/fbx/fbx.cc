/* Prepares an FBX file for Assimp. */
#include <algorithm>
#include <set>

#include "convert/conversions.h"
#include "convert/fbx/poses.h"

namespace {

/* Assimp refuses 7000, which differs in nothing that it is left to read. */
constexpr int32_t stated_version = 7400;

class fbx_preparer {
  public:
    explicit fbx_preparer(std::string_view bytes) : file(bytes), objects(read_objects(file)) {
        scene.format = "FBX";
        scene.extension = "fbx";
    }

    prepared_scene run() {
        read_settings();
        scene.nodes.emplace_back();
        add_children(objects[0], 0, {}, 0);
        check_hierarchy(scene);
        rewrite();
        scene.file = file.encode();
        return std::move(scene);
    }

  private:
    void read_settings() {
        fbx_object settings{file.root.child("GlobalSettings")};
        scene.unit = number_property(file, settings, "UnitScaleFactor", 0) / 100;
        double axis = number_property(file, settings, "UpAxis", -1);
        if (axis >= 0 && axis < 3)
            scene.up[static_cast<unsigned>(axis)] =
                number_property(file, settings, "UpAxisSign", 1) < 0 ? -1 : 1;
    }

    /* Past the limit on depth it stops, and leaves the refusal to `check_hierarchy`. */
    void add_children(const fbx_object &parent, size_t index, const inherited_scale &scale,
                      size_t depth) {
        if (depth > MOST_DEPTH)
            return;
        for (fbx_object *model : parent.sources("Model")) {
            size_t child = model->index.value_or(scene.nodes.size());
            scene.nodes[index].children.push_back(child);
            if (model->index)
                continue;
            model->index = child;
            model->is_needed = true;
            scene.nodes.push_back(node_of(*model));
            add_children(*model, child, pose_node(file, *model, scale, scene.nodes.back()),
                         depth + 1);
        }
    }

    prepared_node node_of(fbx_object &model) {
        prepared_node node;
        node.name = model.name;
        std::vector<fbx_object *> materials = model.sources("Material");
        for (fbx_object *material : materials)
            add_material(*material);
        for (fbx_object::link &link : model.links)
            if (link.property.empty() && link.source->kind == "Geometry" &&
                add_geometry(*link.source)) {
                link.source = copy_for(*link.source, materials);
                node.mesh_count++;
            }
        return node;
    }

    /* Assimp gives every instance of a geometry the materials of the first. */
    fbx_object *copy_for(const fbx_object &geometry, const std::vector<fbx_object *> &materials) {
        fbx_object *&copy = copies[{&geometry, materials}];
        if (!copy) {
            while (objects.count(free_id))
                free_id++;
            copy = &(objects[free_id] = geometry);
            copy->id = free_id;
            copy->is_needed = true;
        }
        return copy;
    }

    bool has_faces(const fbx_object &geometry, size_t point_count) const {
        const fbx_record *record = geometry.record->child("PolygonVertexIndex");
        std::vector<double> corners = record ? file.array(*record) : std::vector<double>();
        /* A polygon's last corner is stored with its bits inverted. */
        for (double corner : corners)
            if (double vertex = corner < 0 ? -corner - 1 : corner;
                !(vertex < static_cast<double>(point_count)))
                file.fail(*record, OCTRAY_INVALID,
                          "uses vertex " + std::to_string(std::llround(vertex)) +
                              ", but there are " + std::to_string(point_count));
        if (!corners.empty() && corners.back() >= 0)
            file.fail(*record, OCTRAY_INVALID, "does not end its last polygon");
        return !corners.empty();
    }

    /* Assimp's meshes come in the order in which their materials first appear. */
    std::vector<uint32_t> meshes_of_faces(const fbx_object &geometry) const {
        const fbx_record *layer = geometry.record->child("LayerElementMaterial");
        const fbx_record *slots = layer ? layer->child("Materials") : nullptr;
        std::map<long long, uint32_t> ranks;
        std::vector<uint32_t> meshes;
        for (double slot : slots ? file.array(*slots) : std::vector<double>())
            meshes.push_back(ranks.try_emplace(std::llround(slot), ranks.size()).first->second);
        return meshes;
    }

    /* False if it is no mesh with faces. */
    bool add_geometry(fbx_object &geometry) {
        if (geometry.subkind != "Mesh") {
            (geometry.subkind == "Line" ? scene.line_count : scene.curved_count)++;
            return false;
        }
        if (!seen.insert(&geometry).second)
            return geometry.index.has_value();
        point_set set = pose_points(file, geometry);
        if (!has_faces(geometry, set.points.size())) {
            scene.line_count += !set.points.empty();
            return false;
        }
        set.face_meshes = meshes_of_faces(geometry);
        geometry.index = scene.point_sets.size();
        scene.point_sets.push_back(std::move(set));
        for (fbx_object *skin : geometry.sources("Deformer")) {
            skin->is_needed = skin->subkind == "Skin";
            for (fbx_object *cluster : skin->sources("Deformer"))
                cluster->is_needed = skin->is_needed && !cluster->sources("Model").empty();
        }
        return true;
    }

    void add_material(fbx_object &material) {
        if (material.index)
            return;
        material.is_needed = true;
        prepared_material made{material.name, {}, {}};
        for (const auto &[source, property] : material.links) {
            std::vector<fbx_object *> layers = source->sources("Texture");
            const fbx_object &texture = layers.empty() ? *source : *layers[0];
            auto mentions = [name = property](const char *word) {
                return name.find(word) != name.npos;
            };
            bool is_color = mentions("DiffuseColor") || mentions("base") || mentions("TEX_color");
            if (texture.kind != "Texture" || !(is_color || mentions("Transparen")))
                continue;
            for (size_t axis = 0; axis < 2; axis++)
                if (number_property(file, texture, axis ? "WrapModeV" : "WrapModeU", 0) == 1)
                    (is_color ? made.color : made.opacity).wrap[axis] = OCTRAY_WRAP_CLAMP;
        }
        material.index = scene.materials.size();
        scene.materials.push_back(made);
    }

    void label_points(fbx_record &geometry, size_t set) {
        std::vector<float> labels;
        labels.reserve(3 * scene.point_sets[set].points.size());
        for (size_t i = 0; i < scene.point_sets[set].points.size(); i++)
            for (uint32_t coordinate : label_of_point(set, i))
                labels.push_back(static_cast<float>(coordinate));
        std::vector<fbx_record> kept;
        for (fbx_record &record : geometry.children) {
            if (record.name == "Vertices")
                file.set_array(record, labels);
            if (record.name != "Edges" && record.name != "LayerElementTangent" &&
                record.name != "LayerElementBinormal")
                kept.push_back(std::move(record));
        }
        geometry.children = std::move(kept);
    }

    fbx_record relabel(const fbx_object &object) {
        fbx_record record = *object.record;
        record.has_block = true;
        if (object.index)
            file.set_values(record,
                            {object.id, std::string(object.kind) + "::" + label_of(*object.index),
                             object.kind == "Model"      ? "Null"
                             : object.kind == "Geometry" ? "Mesh"
                                                         : ""});
        if (object.kind == "Model")
            record.children.clear();
        if (object.kind == "Geometry" && object.index)
            label_points(record, *object.index);
        return record;
    }

    fbx_record connection_of(const fbx_object::link &link, int64_t target) {
        fbx_record record{"C"};
        if (link.property.empty())
            file.set_values(record, {"OO", link.source->id, target});
        else
            file.set_values(record, {"OP", link.source->id, target, link.property});
        return record;
    }

    /* Leaves out animation, cameras, lights and all else that has no bearing on the model. */
    void rewrite() {
        fbx_record header{"FBXHeaderExtension", {}, 0, true};
        fbx_record definitions{"Definitions", {}, 0, true, file.root.children_of("Definitions")};
        fbx_record kept{"Objects", {}, 0, true}, connections{"Connections", {}, 0, true};
        file.set_values(header.children.emplace_back(fbx_record{"FBXVersion"}), {stated_version});
        for (auto &[id, object] : objects) {
            object.is_needed |= object.kind == "Texture" || object.kind == "LayeredTexture" ||
                                object.kind == "Video";
            if (object.is_needed)
                kept.children.push_back(relabel(object));
        }
        for (const auto &[id, object] : objects)
            for (const fbx_object::link &link : object.links)
                if ((id == 0 || object.is_needed) && link.source->is_needed)
                    connections.children.push_back(connection_of(link, id));
        file.root.children = {header, definitions, kept, connections};
    }

    fbx_file file;
    std::map<int64_t, fbx_object> objects;
    std::set<const fbx_object *> seen;
    std::map<std::pair<const fbx_object *, std::vector<fbx_object *>>, fbx_object *> copies;
    int64_t free_id = 1;
    prepared_scene scene;
};

} // namespace

void convert_fbx(const char *input, size_t size) {
    prepared_scene scene = fbx_preparer({input, size}).run();
    import_scene(scene);
}
