/* A converted model, on its way to the layout in formats/converted/layout.h. */
#ifndef CONVERT_MODEL_H
#define CONVERT_MODEL_H

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <assimp/types.h>

#include "convert/channel.h"
#include "formats/converted/layout.h"
#include "octray/materials.h"

using vector3 = aiVector3t<double>;
using matrix4 = aiMatrix4x4t<double>;

struct model_picture {
    std::string name, file;
};

struct model_texture {
    uint32_t picture = MODEL_NONE, uv_set = 0;
    std::array<uint32_t, 2> wrap = {OCTRAY_WRAP_REPEAT, OCTRAY_WRAP_REPEAT};
    std::array<double, 6> transform = {1, 0, 0, 0, 1, 0};
};

struct model_material {
    std::string name;
    std::array<float, 4> factor = {1, 1, 1, 1};
    model_texture color, opacity;
};

struct model_attribute {
    uint32_t width;
    std::vector<float> values = {};
    std::vector<uint32_t> corners = {};
};

struct model_part {
    uint32_t face_count;
    std::string_view name;
};

struct model_shape {
    std::vector<vector3> positions;
    std::vector<uint32_t> face_sizes, corners;
    model_attribute uvs{2}, normals{3}, colors{4};
    std::vector<model_part> parts;
};

struct model_instance {
    uint32_t shape;
    std::string_view name;
    matrix4 transform;
    std::vector<uint32_t> materials;
};

struct converted_model {
    double unit = 0;
    vector3 up;
    std::vector<std::string> warnings;
    std::vector<model_picture> pictures;
    std::vector<model_material> materials;
    std::vector<model_shape> shapes;
    std::vector<model_instance> instances;
};

/* Measures what is put to it, or sends that as output. */
struct layout_writer {
    bool is_sending;
    size_t size = 0;

    void put(const void *bytes, size_t count);
    void put_u32(size_t value);
    void put_bytes(std::string_view bytes);
};

/* Calls `write` twice, since the output's size goes ahead of it. */
template <typename Write> void send_output(Write write) {
    layout_writer measuring{false}, sending{true};
    write(measuring);
    output_begin(measuring.size);
    write(sending);
}

void send_model(const converted_model &model);

#endif
