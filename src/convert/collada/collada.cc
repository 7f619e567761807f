/* Prepares a COLLADA file for Assimp, as a new document with only what its scene uses. */
#include "convert/collada/meshes.h"
#include "convert/conversions.h"

namespace {

std::vector<double> numbers_of(const xml_element &element, size_t count) {
    std::vector<double> numbers = element.numbers();
    if (numbers.size() != count)
        element.fail(OCTRAY_MALFORMED, "must have " + std::to_string(count) + " numbers");
    return numbers;
}

vector3 vector_at(const std::vector<double> &numbers, size_t first = 0) {
    return {numbers[first], numbers[first + 1], numbers[first + 2]};
}

matrix4 look_at(const std::vector<double> &numbers) {
    vector3 eye = vector_at(numbers), z = (eye - vector_at(numbers, 3)).Normalize();
    vector3 x = (vector_at(numbers, 6) ^ z).Normalize(), y = z ^ x;
    return {x.x, y.x, z.x, eye.x, x.y, y.y, z.y, eye.y, x.z, y.z, z.z, eye.z, 0, 0, 0, 1};
}

/* The identity for an element that is no transform. */
matrix4 transform_of(const xml_element &element) {
    if (element.name == "translate")
        return translation_by(vector_at(numbers_of(element, 3)));
    if (element.name == "scale")
        return scaling_by(vector_at(numbers_of(element, 3)));
    if (element.name == "lookat")
        return look_at(numbers_of(element, 9));
    if (element.name == "rotate") {
        std::vector<double> numbers = numbers_of(element, 4);
        return rotation_by(numbers[3], vector_at(numbers));
    }
    if (element.name == "skew" && numbers_of(element, 7)[0] != 0)
        element.fail(OCTRAY_UNSUPPORTED, "is not read; export transforms as matrices");
    matrix4 matrix;
    if (element.name == "matrix") {
        std::vector<double> numbers = numbers_of(element, 16);
        for (unsigned i = 0; i < 12; i++)
            matrix[i / 4][i % 4] = numbers[i];
    }
    return matrix;
}

/* Assimp follows these indices unchecked. */
void check_weights(const xml_element &weights, size_t point_count, size_t joint_count,
                   size_t value_count) {
    auto integers_in = [&](const char *name) {
        return weights.child(name) ? weights.child(name)->integers() : std::vector<int32_t>();
    };
    std::vector<int32_t> counts = integers_in("vcount"), pairs = integers_in("v");
    size_t total = 0;
    for (int32_t count : counts)
        total += static_cast<uint32_t>(count);
    bool fits = counts.size() >= point_count && counts.size() == weights.whole_number("count", 0) &&
                pairs.size() >= 2 * total;
    for (size_t i = 0; fits && i < 2 * total; i++)
        fits = static_cast<size_t>(pairs[i]) < (i % 2 ? value_count : joint_count);
    if (!fits)
        weights.fail(OCTRAY_INVALID, "does not fit its mesh, its joints or its weights");
}

class collada_preparer {
  public:
    explicit collada_preparer(std::string_view text) : document(text), meshes(document, scene) {
        scene.format = "COLLADA";
        scene.extension = "dae";
    }

    prepared_scene run() {
        read_asset();
        add_node(visual_scene(), 0);
        check_hierarchy(scene);
        for (size_t index = 0; index < originals.size(); index++)
            add_instances(index);
        write();
        return std::move(scene);
    }

  private:
    /* The defaults are the standard's. */
    void read_asset() {
        const xml_element *asset = document.root().child("asset");
        const xml_element *unit = asset ? asset->child("unit") : nullptr;
        const xml_element *axis = asset ? asset->child("up_axis") : nullptr;
        scene.unit = unit && !(*unit)["meter"].empty() ? unit->number_in((*unit)["meter"]) : 1;
        scene.up[!axis ? 1 : axis->text == "X_UP" ? 0 : axis->text == "Z_UP" ? 2 : 1] = 1;
    }

    const xml_element &visual_scene() {
        const xml_element *choice = document.root().find("instance_visual_scene");
        const xml_element *first = document.root().find("visual_scene");
        const xml_element *chosen =
            choice ? document.look_up((*choice)["url"], "visual_scene") : nullptr;
        if (!first)
            document.root().fail(OCTRAY_INVALID, "has no <visual_scene>");
        return chosen ? *chosen : *first;
    }

    /* Past the limit on depth it stops, and leaves the refusal to `check_hierarchy`. */
    size_t add_node(const xml_element &element, size_t depth) {
        auto [known, is_new] = indices.try_emplace(&element, scene.nodes.size());
        size_t index = known->second;
        if (!is_new)
            return index;
        originals.push_back(&element);
        scene.nodes.emplace_back();
        prepared_node node;
        if (index > 0)
            node.name = element[element["name"].empty() ? "id" : "name"].substr(0, 1024);
        for (const xml_element *child : element.children) {
            node.local *= transform_of(*child);
            node.mesh_count +=
                child->name == "instance_geometry" || child->name == "instance_controller";
            if (child->name == "instance_node")
                child = &document.follow(*child, "url", "node");
            if (child->name == "node" && depth <= MOST_DEPTH)
                node.children.push_back(add_node(*child, depth + 1));
        }
        for (const char *key : {"sid", "id", "name"})
            joints[key].try_emplace(element[key], index);
        scene.nodes[index] = std::move(node);
        return index;
    }

    void collect_sids(size_t index, std::map<std::string, size_t> &sids) const {
        sids.try_emplace((*originals[index])["sid"], index);
        for (size_t child : scene.nodes[index].children)
            collect_sids(child, sids);
    }

    /* A joint is meant to be an SID below a skeleton's root, but exporters use any name. */
    std::string label_joints(const xml_element &names, const xml_element &instance) {
        std::map<std::string, size_t> sids;
        for (const xml_element *skeleton : instance.all("skeleton"))
            if (auto root = indices.find(document.look_up(skeleton->text, "node"));
                root != indices.end() && names.name != "IDREF_array" &&
                !sids.count((*root->first)["sid"]))
                collect_sids(root->second, sids);
        std::string labels;
        for (std::string_view name : names.words()) {
            size_t node = scene.nodes.size();
            for (const auto *scope : {&joints["name"], &joints["sid"], &joints["id"], &sids})
                if (auto found = scope->find(std::string(name)); found != scope->end())
                    node = found->second;
            labels += label_of(node) + " ";
        }
        return labels;
    }

    /* Assimp finds arrays by their IDs, so each copy of a skin has new ones for its joints. */
    xml_element *copy_skin(const xml_element &skin, const xml_element &instance,
                           const std::string &mesh, const std::string &id) {
        const xml_element *list = skin.child("joints"), *weights = skin.child("vertex_weights");
        if (!list || !weights)
            skin.fail(OCTRAY_INVALID, "lacks its <joints> or its <vertex_weights>");
        const xml_element &names = document.array_of(document.source_of(*list, "JOINT"));
        std::string count = std::to_string(names.words().size());
        xml_element *array = document.add(
            {"Name_array", {{"id", id}, {"count", count}}, label_joints(names, instance)});
        xml_element *accessor =
            document.add({"accessor", {{"source", "#" + id}, {"count", count}}});
        xml_element *common = document.add({"technique_common", {}, "", {accessor}});
        xml_element *copy =
            document.add({"skin", {{"source", "#" + mesh}}, "", skin.all("bind_shape_matrix")});
        copy->children.push_back(document.add({"source", {{"id", id}}, "", {array, common}}));
        xml_element &binds = document.source_of(*list, "INV_BIND_MATRIX");
        xml_element &values = document.source_of(*weights, "WEIGHT");
        check_weights(*weights, meshes.point_count(mesh),
                      std::min(names.words().size(), document.correct_counts(binds)),
                      document.correct_counts(values));
        copy->children.insert(copy->children.end(), {&binds, &values});
        for (const xml_element *owner : {list, weights}) {
            copy->children.push_back(document.add(*owner));
            for (xml_element *&input : copy->children.back()->children)
                if ((*input)["semantic"] == "JOINT")
                    (input = document.add(*input))->attributes["source"] = "#" + id;
        }
        return copy;
    }

    const xml_element &morph_or_geometry(const xml_element &from, const char *attribute) const {
        const xml_element *controller = document.look_up(from[attribute], "controller");
        const xml_element *morph = controller ? controller->child("morph") : nullptr;
        return morph && from.name != "instance_geometry"
                   ? *morph
                   : document.follow(from, attribute, "geometry");
    }

    /* The ID of what Assimp is to place. Empty if there is nothing. */
    std::string add_instance(const xml_element &instance) {
        const xml_element *skin = instance.name == "instance_controller"
                                      ? document.follow(instance, "url", "controller").child("skin")
                                      : nullptr;
        std::string mesh = meshes.add(skin ? morph_or_geometry(*skin, "source")
                                           : morph_or_geometry(instance, "url"),
                                      instance);
        if (!skin || mesh.empty())
            return mesh;
        std::string id = "skin" + label_of(controllers.children.size());
        xml_element *copy = copy_skin(*skin, instance, mesh, id);
        controllers.children.push_back(document.add({"controller", {{"id", id}}, "", {copy}}));
        return id;
    }

    /* Every node goes into the library, and has its children as instances. */
    void add_instances(size_t index) {
        std::string label = label_of(index);
        xml_element *node = document.add({"node", {{"id", label}, {"name", label}}});
        for (const xml_element *child : originals[index]->children)
            if (child->name == "instance_geometry" || child->name == "instance_controller")
                if (std::string id = add_instance(*child); !id.empty())
                    node->children.push_back(document.add({child->name, {{"url", "#" + id}}}));
        scene.nodes[index].mesh_count = node->children.size();
        for (size_t child : scene.nodes[index].children)
            node->children.push_back(
                document.add({"instance_node", {{"url", "#" + label_of(child)}}}));
        nodes.children.push_back(node);
    }

    void write() {
        scene.file = R"(<?xml version="1.0"?><COLLADA version="1.4.1">)";
        for (const xml_element *library : {&meshes.materials.effects, &meshes.materials.materials,
                                           &meshes.geometries, &controllers, &nodes})
            xml_write(scene.file, *library);
        scene.file +=
            R"(<scene><instance_visual_scene url="#)" + label_of(0) + R"("/></scene></COLLADA>)";
    }

    prepared_scene scene;
    collada_document document;
    collada_meshes meshes;
    xml_element controllers{"library_controllers"}, nodes{"library_nodes"};
    std::vector<const xml_element *> originals; /* of the scene's nodes */
    std::map<const xml_element *, size_t> indices;
    std::map<std::string, std::map<std::string, size_t>> joints; /* by each kind of name */
};

} // namespace

void convert_collada(const char *input, size_t size) {
    prepared_scene scene = collada_preparer({input, size}).run();
    import_scene(scene);
}
