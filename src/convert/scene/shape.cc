#include "convert/scene/shape.h"

#include <algorithm>
#include <cfloat>
#include <map>

namespace {

/* The part of a skin's size by which float32 may move it. */
constexpr double skin_tolerance = 1e-4;

/* Gives equal values one row, by a hash table with open addressing. */
class row_merger {
  public:
    row_merger(model_attribute &target, size_t corner_count)
        : attribute(target), slots(corner_count + corner_count / 2 + 1, MODEL_NONE) {
        attribute.corners.reserve(corner_count);
    }

    ~row_merger() {
        if (attribute.values.empty())
            attribute.corners = std::vector<uint32_t>();
    }

    void add(const std::optional<std::array<float, 4>> &values) {
        attribute.corners.push_back(values ? row_of(values->data()) : MODEL_NONE);
    }

  private:
    std::string_view bytes_of(const float *row) const {
        return {reinterpret_cast<const char *>(row), attribute.width * sizeof(float)};
    }

    uint32_t row_of(const float *row) {
        std::vector<float> &values = attribute.values;
        size_t slot = std::hash<std::string_view>()(bytes_of(row)) % slots.size();
        for (; slots[slot] != MODEL_NONE; slot = (slot + 1) % slots.size())
            if (bytes_of(&values[size_t{slots[slot]} * attribute.width]) == bytes_of(row))
                return slots[slot];
        slots[slot] = values.size() / attribute.width;
        values.insert(values.end(), row, row + attribute.width);
        return slots[slot];
    }

    model_attribute &attribute;
    std::vector<uint32_t> slots;
};

std::optional<std::array<float, 4>> uvs_at(const aiMesh &mesh, unsigned vertex) {
    if (!mesh.HasTextureCoords(0))
        return std::nullopt;
    aiVector3D first = mesh.mTextureCoords[0][vertex];
    aiVector3D second = mesh.mTextureCoords[mesh.HasTextureCoords(1) ? 1 : 0][vertex];
    return {{first.x, first.y, second.x, second.y}};
}

std::optional<std::array<float, 4>> color_at(const aiMesh &mesh, unsigned vertex) {
    if (!mesh.HasVertexColors(0))
        return std::nullopt;
    aiColor4D color = mesh.mColors[0][vertex];
    return {{color.r, color.g, color.b, color.a}};
}

/* By the cofactors, which exist for a singular matrix too. */
std::array<float, 4> turn_normal(const matrix4 &m, aiVector3D normal) {
    vector3 x(m.a1, m.b1, m.c1), y(m.a2, m.b2, m.c2), z(m.a3, m.b3, m.c3), given = normal;
    vector3 turned = (y ^ z) * given.x + (z ^ x) * given.y + (x ^ y) * given.z;
    aiVector3D unit = turned.NormalizeSafe() * (x * (y ^ z) < 0 ? -1.0 : 1.0);
    return {unit.x, unit.y, unit.z, 0};
}

double size_of(const std::vector<vector3> &points) {
    double size = 0;
    for (const vector3 &point : points)
        size = std::max(size, (point - points[0]).Length());
    return size;
}

/* A bind matrix comes through Assimp as float32, so it must not cancel large coordinates. */
void check_precision(const point_set &set, double size, const matrix4 &bind) {
    double scale = std::cbrt(std::abs(bind.Determinant()));
    double reach = vector3(bind.a4, bind.b4, bind.c4).Length() + scale * set.points[0].Length();
    if (reach * FLT_EPSILON > skin_tolerance * scale * size && scale * size > 0)
        give_up(OCTRAY_INVALID,
                "the skin of '%.100s' is bound too far from the origin to be posed precisely; "
                "move it there, or export it without its skin",
                set.name.c_str());
}

/* The transform of each of the mesh's vertices, by linear blend skinning. */
std::vector<matrix4> blend_bones(const point_set &set, const aiMesh &mesh, const skin_pose &pose) {
    std::vector<matrix4> blends(mesh.mNumVertices, matrix4() * 0.0);
    double size = mesh.HasBones() ? size_of(set.points) : 0;
    for (unsigned i = 0; i < mesh.mNumBones; i++) {
        const aiBone &bone = *mesh.mBones[i];
        std::optional<size_t> node = index_of_label(bone.mName, pose.bones.size());
        std::optional<matrix4> place = node ? pose.bones[*node] : std::nullopt;
        if (bone.mNumWeights == 0)
            continue;
        if (!place)
            give_up(OCTRAY_INVALID, "a bone of the skin of '%.100s' is not in the scene",
                    set.name.c_str());
        matrix4 bind = matrix4(bone.mOffsetMatrix) * pose.geometric, moved = *place * bind;
        check_precision(set, size, bind);
        for (unsigned k = 0; k < bone.mNumWeights; k++) {
            matrix4 &blend = blends.at(bone.mWeights[k].mVertexId);
            blend = blend + moved * double{bone.mWeights[k].mWeight};
        }
    }
    /* The last entry has summed the weights. */
    for (matrix4 &blend : blends)
        blend = blend.d4 > 0 ? blend * (1 / blend.d4) : pose.world * pose.geometric;
    return blends;
}

const point_set &points_of(const prepared_scene &scene, const aiMesh &mesh) {
    return scene.point_sets[point_of_label(scene, mesh.mVertices[0]).first];
}

/* Empty unless the list accounts for every face of the meshes. */
std::vector<face_run> interleave(const std::vector<uint32_t> &face_meshes,
                                 const std::vector<const aiMesh *> &meshes) {
    std::vector<face_run> runs;
    std::vector<uint32_t> taken(meshes.size());
    for (uint32_t index : face_meshes) {
        if (index >= meshes.size())
            return {};
        if (runs.empty() || runs.back().mesh != meshes[index])
            runs.push_back({meshes[index], taken[index], 0});
        runs.back().count++;
        taken[index]++;
    }
    for (size_t i = 0; i < meshes.size(); i++)
        if (taken[i] != meshes[i]->mNumFaces)
            return {};
    return runs;
}

class shape_builder {
  public:
    shape_builder(const prepared_scene &from, model_shape &to, size_t corner_count)
        : scene(from), shape(to), uvs(to.uvs, corner_count), normals(to.normals, corner_count),
          colors(to.colors, corner_count) {
        shape.corners.reserve(corner_count);
    }

    void add(const face_run &run, const skin_pose *pose) {
        const aiMesh &mesh = *run.mesh;
        const point_set &set = points_of(scene, mesh);
        std::vector<matrix4> &blends = blends_of[&mesh];
        if (pose && blends.empty())
            blends = blend_bones(set, mesh, *pose);
        for (unsigned i = run.first; i < run.first + run.count; i++) {
            const aiFace &face = mesh.mFaces[i];
            unsigned size = face.mNumIndices;
            bool is_mirrored = pose && size > 0 && blends[face.mIndices[0]].Determinant() < 0;
            shape.face_sizes.push_back(size);
            for (unsigned k = 0; k < size; k++)
                add_corner(mesh, blends, face.mIndices[is_mirrored && k > 0 ? size - k : k]);
        }
        shape.parts.push_back({run.count, set.name});
    }

  private:
    void add_corner(const aiMesh &mesh, const std::vector<matrix4> &blends, unsigned vertex) {
        auto [set_index, index] = point_of_label(scene, mesh.mVertices[vertex]);
        const point_set &set = scene.point_sets[set_index];
        auto [start, is_new] = starts.try_emplace(set_index, shape.positions.size());
        if (is_new)
            shape.positions.insert(shape.positions.end(), set.points.begin(), set.points.end());
        shape.corners.push_back(start->second + index);
        if (!blends.empty())
            shape.positions[shape.corners.back()] = blends[vertex] * set.points[index];
        uvs.add(uvs_at(mesh, vertex));
        colors.add(color_at(mesh, vertex));
        if (mesh.HasNormals() && !set.is_morphed)
            normals.add(
                turn_normal(blends.empty() ? matrix4() : blends[vertex], mesh.mNormals[vertex]));
        else
            normals.add(std::nullopt);
    }

    const prepared_scene &scene;
    model_shape &shape;
    row_merger uvs, normals, colors;
    std::map<size_t, size_t> starts; /* of each point set, in the shape's positions */
    std::map<const aiMesh *, std::vector<matrix4>> blends_of;
};

} // namespace

std::vector<face_run> order_faces(const prepared_scene &scene,
                                  const std::vector<const aiMesh *> &meshes) {
    std::vector<face_run> runs = interleave(points_of(scene, *meshes[0]).face_meshes, meshes);
    if (runs.empty())
        for (const aiMesh *mesh : meshes)
            runs.push_back({mesh, 0, mesh->mNumFaces});
    return runs;
}

model_shape import_shape(const prepared_scene &scene, const std::vector<face_run> &runs,
                         const skin_pose *pose) {
    model_shape shape;
    size_t corner_count = 0;
    for (const auto &[mesh, first, count] : runs) {
        for (unsigned i = first; i < first + count; i++)
            corner_count += mesh->mFaces[i].mNumIndices;
        if (mesh->HasTextureCoords(1))
            shape.uvs.width = 4;
    }
    {
        shape_builder builder(scene, shape, corner_count);
        for (const face_run &run : runs)
            builder.add(run, pose);
    }
    return shape;
}
