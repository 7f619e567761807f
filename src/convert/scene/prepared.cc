#include "convert/scene/prepared.h"

#include <algorithm>
#include <charconv>

namespace {

constexpr char label_mark = '@';
constexpr size_t label_radix = 1 << 20;

struct subtree {
    size_t size = 0, height = 0;
    bool is_open = false;
};

[[noreturn]] void refuse_depth() {
    give_up_at_limit(LIMIT_DEPTH, "nodes lie more than %d deep in each other", MOST_DEPTH);
}

subtree measure(const prepared_scene &scene, size_t index, size_t depth,
                std::vector<subtree> &known) {
    const prepared_node &node = scene.nodes[index];
    if (known[index].is_open)
        give_up(OCTRAY_INVALID, "the node '%.100s' contains itself", node.name.c_str());
    if (depth + known[index].height > MOST_DEPTH)
        refuse_depth();
    if (known[index].size > 0)
        return known[index];
    known[index].is_open = true;
    subtree whole{std::max<size_t>(node.mesh_count, 1)};
    for (size_t child : node.children) {
        subtree part = measure(scene, child, depth + 1, known);
        whole.size += part.size;
        whole.height = std::max(whole.height, part.height + 1);
    }
    if (whole.size > MOST_NODES)
        give_up_at_limit(LIMIT_NODES, "with its instances, the scene has more than %d nodes",
                         MOST_NODES);
    return known[index] = whole;
}

} // namespace

std::string label_of(size_t index) {
    return label_mark + std::to_string(index);
}

std::optional<size_t> index_of_label(const aiString &name, size_t count) {
    size_t index = count;
    if (name.data[0] == label_mark)
        std::from_chars(name.data + 1, name.data + name.length, index);
    return index < count ? std::optional(index) : std::nullopt;
}

std::array<uint32_t, 3> label_of_point(size_t set, size_t index) {
    return {static_cast<uint32_t>(index % label_radix), static_cast<uint32_t>(index / label_radix),
            static_cast<uint32_t>(set)};
}

std::pair<size_t, size_t> point_of_label(const prepared_scene &scene, aiVector3D label) {
    double set = label.z, index = label.x + double{label.y} * label_radix;
    if (!(set >= 0 && set < static_cast<double>(scene.point_sets.size()) && index >= 0 &&
          index < static_cast<double>(scene.point_sets[static_cast<size_t>(set)].points.size())))
        give_up(OCTRAY_INVALID, "a face of the %s file uses a vertex that is not there",
                scene.format);
    return {static_cast<size_t>(set), static_cast<size_t>(index)};
}

void check_hierarchy(const prepared_scene &scene) {
    std::vector<subtree> known(scene.nodes.size());
    measure(scene, 0, 0, known);
}

matrix4 translation_by(vector3 offset) {
    matrix4 matrix;
    return matrix4::Translation(offset, matrix);
}

matrix4 scaling_by(vector3 factors) {
    matrix4 matrix;
    return matrix4::Scaling(factors, matrix);
}

matrix4 rotation_by(double degrees, vector3 axis) {
    matrix4 matrix;
    if (degrees == 0 || axis.Length() == 0)
        return matrix;
    return matrix4::Rotation(degrees * (M_PI / 180), axis / axis.Length(), matrix);
}
