#include "convert/collada/meshes.h"

#include <algorithm>

namespace {

bool is_strip_or_fan(const xml_element &element) {
    return element.name == "tristrips" || element.name == "trifans";
}

bool has_faces(const xml_element &element) {
    if (element.name == "polygons" && element.child("ph"))
        element.fail(OCTRAY_UNSUPPORTED,
                     "has polygons with holes, which are not read; export it with triangles");
    std::vector<xml_element *> lists = element.all("p");
    return (element.name == "triangles" || element.name == "polylist" ||
            element.name == "polygons" || is_strip_or_fan(element)) &&
           std::any_of(lists.begin(), lists.end(), [](auto *list) { return !list->text.empty(); });
}

const xml_element &vertices_of(const xml_element &geometry) {
    const xml_element *vertices = geometry.find("vertices");
    if (!vertices)
        geometry.fail(OCTRAY_INVALID, "has no <vertices>");
    return *vertices;
}

std::vector<size_t> uv_sets_of(const xml_element &primitive) {
    std::vector<size_t> sets;
    for (const xml_element *input : primitive.all("input"))
        if ((*input)["semantic"] == "TEXCOORD")
            sets.push_back(input->whole_number("set", 0));
    return sets;
}

/* How many indices each corner has. */
size_t corner_width(const xml_element &primitive) {
    size_t width = 1;
    for (const xml_element *input : primitive.all("input"))
        width = std::max(width, input->whole_number("offset", 0) + 1);
    return width;
}

bool is_position(const xml_element &input) {
    return input["semantic"] == "POSITION" || input["semantic"] == "VERTEX";
}

bool is_wanted(const xml_element &input) {
    const std::string &semantic = input["semantic"];
    return is_position(input) || semantic == "NORMAL" || semantic == "TEXCOORD" ||
           semantic == "COLOR";
}

/* Assimp takes a fan for a polygon, whose outline may then be split in another way. */
std::string triangles_of(const xml_element &primitive, size_t &count) {
    size_t width = corner_width(primitive);
    std::string text;
    for (const xml_element *list : primitive.all("p")) {
        std::vector<std::string_view> words = list->words();
        for (size_t last = 2; last < words.size() / width; last++, count++) {
            std::array<size_t, 3> corners = {last - 2 + last % 2, last - 1 - last % 2, last};
            if (primitive.name == "trifans")
                corners = {0, last - 1, last};
            for (size_t corner : corners)
                for (size_t i = 0; i < width; i++)
                    text.append(words[corner * width + i]).append(" ");
        }
    }
    return text;
}

/* Assimp reads a negative index as 0, and never gets past a word that is none. Some exporters give
 * -1 to a corner that lacks an attribute. */
void check_indices(const xml_element &primitive) {
    size_t width = corner_width(primitive), position = 0;
    for (const xml_element *input : primitive.all("input"))
        position = is_position(*input) ? input->whole_number("offset", 0) : position;
    for (const xml_element *list : primitive.children) {
        if (list->name != "p" && list->name != "vcount")
            continue;
        std::vector<int32_t> indices = list->integers();
        for (size_t i = 0; i < indices.size(); i++)
            if (indices[i] < 0 && (list->name != "p" || i % width == position))
                list->fail(OCTRAY_INVALID, "has a negative index");
    }
}

} // namespace

collada_meshes::collada_meshes(collada_document &source, prepared_scene &target)
    : materials(source, target), document(source), scene(target) {
}

point_set collada_meshes::read_points(const xml_element &geometry, const xml_element *morph) const {
    auto points_of = [&](const xml_element &owner) {
        return document.points_of(document.source_of(vertices_of(owner), "POSITION"));
    };
    point_set set{geometry[geometry["name"].empty() ? "id" : "name"], points_of(geometry)};
    const xml_element *targets = morph ? morph->child("targets") : nullptr;
    if (!targets)
        return set;
    std::vector<std::string_view> names =
        document.array_of(document.source_of(*targets, "MORPH_TARGET")).words();
    std::vector<double> weights =
        document.array_of(document.source_of(*targets, "MORPH_WEIGHT")).numbers();
    const std::vector<vector3> base = set.points;
    bool is_relative = (*morph)["method"] == "RELATIVE";
    for (size_t i = 0; i < std::min(names.size(), weights.size()); i++) {
        if (weights[i] == 0)
            continue;
        const xml_element *target = document.look_up(names[i], "geometry");
        std::vector<vector3> points = target ? points_of(*target) : std::vector<vector3>();
        if (points.size() != base.size())
            morph->fail(OCTRAY_INVALID, "has a target that does not fit its mesh");
        for (size_t k = 0; k < base.size(); k++)
            set.points[k] += (is_relative ? points[k] : points[k] - base[k]) * weights[i];
        set.is_morphed = true;
    }
    return set;
}

xml_element *collada_meshes::label_points(size_t set, const std::string &id) {
    size_t count = scene.point_sets[set].points.size();
    xml_element *array =
        document.add({"float_array", {{"id", id}, {"count", std::to_string(3 * count)}}});
    for (size_t i = 0; i < count; i++)
        for (uint32_t coordinate : label_of_point(set, i))
            array->text.append(std::to_string(coordinate)).append(" ");
    xml_element *accessor = document.add(
        {"accessor", {{"source", "#" + id}, {"count", std::to_string(count)}, {"stride", "3"}}});
    for (const char *axis : {"X", "Y", "Z"})
        accessor->children.push_back(document.add({"param", {{"name", axis}, {"type", "float"}}}));
    xml_element *common = document.add({"technique_common", {}, "", {accessor}});
    return document.add({"source", {{"id", id}}, "", {array, common}});
}

/* Puts the input's source at the start of the new mesh. */
xml_element *collada_meshes::copy_input(const xml_element &input, xml_element &mesh) {
    xml_element *copy = document.add(input);
    copy->attributes["source"] = "#" + mesh["id"];
    if (is_position(input))
        return copy;
    xml_element *source = &document.follow(input, "source", "source");
    if (corrected.insert(source).second)
        document.correct_counts(*source);
    if (std::find(mesh.children.begin(), mesh.children.end(), source) == mesh.children.end())
        mesh.children.insert(mesh.children.begin(), source);
    copy->attributes["source"] = "#" + (*source)["id"];
    return copy;
}

/* Assimp tells a corner's width from the inputs that it knows. This one takes any index. */
xml_element *collada_meshes::pad_corners(size_t width, xml_element &mesh) {
    xml_element *accessor = document.add(
        {"accessor",
         {{"source", "#" + mesh["id"]}, {"count", std::to_string(INT32_MAX)}, {"stride", "0"}}});
    xml_element *common = document.add({"technique_common", {}, "", {accessor}});
    mesh.children.push_back(document.add({"source", {{"id", "padding"}}, "", {common}}));
    return document.add(
        {"input",
         {{"semantic", "TANGENT"}, {"source", "#padding"}, {"offset", std::to_string(width - 1)}}});
}

xml_element *collada_meshes::copy_primitive(const xml_element &primitive, xml_element &mesh) {
    check_indices(primitive);
    xml_element *copy = document.add({primitive.name, primitive.attributes});
    std::map<std::string, size_t> set_counts;
    for (const xml_element *input : primitive.all("input"))
        if (is_wanted(*input))
            copy->children.emplace_back(copy_input(*input, mesh))->attributes["set"] =
                std::to_string(set_counts[(*input)["semantic"]]++);
    if (corner_width(*copy) < corner_width(primitive))
        copy->children.push_back(pad_corners(corner_width(primitive), mesh));
    for (xml_element *child : primitive.children)
        if (!is_strip_or_fan(primitive) && (child->name == "p" || child->name == "vcount"))
            copy->children.push_back(child);
    if (is_strip_or_fan(primitive)) {
        size_t count = 0;
        copy->children.push_back(document.add({"p", {}, triangles_of(primitive, count)}));
        copy->name = "triangles";
        copy->attributes["count"] = std::to_string(count);
    }
    return copy;
}

std::string collada_meshes::add(const xml_element &shape, const xml_element &instance) {
    const xml_element *morph = shape.name == "morph" ? &shape : nullptr;
    const xml_element &geometry = morph ? document.follow(shape, "source", "geometry") : shape;
    const xml_element *original = geometry.child("mesh");
    if (!original) {
        scene.curved_count++;
        return "";
    }
    std::vector<std::pair<const xml_element *, std::string>> primitives;
    std::string choice;
    for (const xml_element *child : original->children)
        if (has_faces(*child)) {
            primitives.emplace_back(child, materials.bind(instance, *child, uv_sets_of(*child)));
            choice += primitives.back().second;
        }
    scene.line_count +=
        primitives.empty() || original->child("lines") || original->child("linestrips");
    if (primitives.empty())
        return "";
    size_t set = scene.point_sets.size();
    auto [known, is_new] = ids.try_emplace({&shape, choice}, label_of(set));
    const std::string &id = known->second;
    if (!is_new)
        return id;
    scene.point_sets.push_back(read_points(geometry, morph));
    xml_element *vertices = document.add({"vertices", {{"id", id}}});
    xml_element *mesh = document.add({"mesh", {{"id", id}}, "", {label_points(set, id), vertices}});
    for (const xml_element *input : vertices_of(geometry).all("input"))
        if (is_wanted(*input))
            vertices->children.push_back(copy_input(*input, *mesh));
    for (const auto &[primitive, material] : primitives) {
        xml_element *copy = copy_primitive(*primitive, *mesh);
        copy->attributes["material"] = material;
        mesh->children.push_back(copy);
    }
    geometries.children.push_back(document.add({"geometry", {{"id", id}}, "", {mesh}}));
    return id;
}

size_t collada_meshes::point_count(const std::string &id) const {
    return scene.point_sets[index_of_label(aiString(id), scene.point_sets.size()).value_or(0)]
        .points.size();
}
