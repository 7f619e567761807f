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

/* Assimp takes a fan for a polygon, whose outline may then be split in another way. */
std::string triangles_of(const xml_element &primitive, size_t &count) {
    size_t width = 1;
    for (const xml_element *input : primitive.all("input"))
        width = std::max(width, input->whole_number("offset", 0) + 1);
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

/* Assimp reads a negative index as 0, and never gets past a word that is none. */
void check_indices(const xml_element &list) {
    size_t fault = list.text.find_first_not_of("0123456789 \t\n");
    /* Some exporters give -1 to a corner that lacks an attribute. */
    while (fault != std::string::npos && list.name == "p" && list.text.compare(fault, 2, "-1") == 0)
        fault = list.text.find_first_not_of("0123456789 \t\n", fault + 2);
    if (fault != std::string::npos)
        list.fail(OCTRAY_MALFORMED, "has '" + list.text.substr(fault, 1) + "' in an index");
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

/* Puts the input's source at the start of the new mesh. An input of no use keeps only its offset.
 */
xml_element *collada_meshes::copy_input(const xml_element &input, xml_element &mesh) {
    xml_element *copy = document.add(input);
    const std::string &semantic = input["semantic"];
    if (semantic == "POSITION" || semantic == "VERTEX") {
        copy->attributes["source"] = "#" + mesh["id"];
    } else if (semantic == "NORMAL" || semantic == "TEXCOORD" || semantic == "COLOR") {
        xml_element *source = &document.follow(input, "source", "source");
        if (corrected.insert(source).second)
            document.correct_counts(*source);
        if (std::find(mesh.children.begin(), mesh.children.end(), source) == mesh.children.end())
            mesh.children.insert(mesh.children.begin(), source);
        copy->attributes["source"] = "#" + (*source)["id"];
    } else {
        copy->attributes = {
            {"semantic", "TANGENT"}, {"source", "#" + mesh["id"]}, {"offset", input["offset"]}};
    }
    return copy;
}

xml_element *collada_meshes::copy_primitive(const xml_element &primitive, xml_element &mesh) {
    xml_element *copy = document.add({primitive.name, primitive.attributes});
    std::map<std::string, size_t> set_counts;
    for (xml_element *child : primitive.children) {
        if (child->name == "input") {
            copy->children.push_back(copy_input(*child, mesh));
            copy->children.back()->attributes["set"] =
                std::to_string(set_counts[(*child)["semantic"]]++);
        } else if (child->name == "p" || child->name == "vcount") {
            check_indices(*child);
            if (!is_strip_or_fan(primitive))
                copy->children.push_back(child);
        }
    }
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
        vertices->children.push_back(copy_input(*input, *mesh));
    for (const auto &[primitive, material] : primitives) {
        xml_element *copy = copy_primitive(*primitive, *mesh);
        copy->attributes["material"] = material;
        mesh->children.push_back(copy);
    }
    geometries.children.push_back(document.add({"geometry", {{"id", id}}, "", {mesh}}));
    return id;
}
