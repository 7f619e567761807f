/* Draco files, and the primitives of a glTF file, through libdraco. */
#include <draco/compression/decode.h>

#include "convert/conversions.h"
#include "convert/model.h"
#include "formats/common/scalar.h"

namespace {

using draco::GeometryAttribute;

/* A point cloud gives a mesh with no faces. */
std::unique_ptr<draco::Mesh> decode(std::string_view bytes, const std::string &what) {
    draco::DecoderBuffer buffer;
    buffer.Init(bytes.data(), bytes.size());
    auto mesh = std::make_unique<draco::Mesh>();
    auto type = draco::Decoder::GetEncodedGeometryType(&buffer);
    draco::Decoder decoder;
    draco::Status status =
        type.ok() && type.value() == draco::POINT_CLOUD
            ? decoder.DecodeBufferToGeometry(&buffer, static_cast<draco::PointCloud *>(mesh.get()))
            : decoder.DecodeBufferToGeometry(&buffer, mesh.get());
    if (!status.ok())
        give_up(OCTRAY_MALFORMED, "%s is damaged or cut short: %s", what.c_str(),
                status.error_msg());
    return mesh;
}

std::vector<uint32_t> corners_of(const draco::Mesh &mesh, const draco::PointAttribute &attribute) {
    std::vector<uint32_t> corners;
    corners.reserve(size_t{3} * mesh.num_faces());
    for (draco::FaceIndex face(0); face < mesh.num_faces(); ++face)
        for (draco::PointIndex point : mesh.face(face))
            corners.push_back(attribute.mapped_index(point).value());
    return corners;
}

/* Rows that lack components are filled up with ones, as a colour's alpha is. */
model_attribute read_attribute(const draco::Mesh &mesh, GeometryAttribute::Type type,
                               uint32_t width) {
    const draco::PointAttribute *source = mesh.GetNamedAttribute(type);
    if (!source || mesh.num_faces() == 0)
        return {width};
    model_attribute attribute{width, std::vector<float>(source->size() * width, 1),
                              corners_of(mesh, *source)};
    auto given = static_cast<int8_t>(std::min<uint32_t>(source->num_components(), width));
    bool has_bytes = type == GeometryAttribute::COLOR && !source->normalized() &&
                     source->data_type() == draco::DT_UINT8;
    for (uint32_t row = 0; row < source->size(); row++) {
        float *values = &attribute.values[size_t{row} * width];
        source->ConvertValue(draco::AttributeValueIndex(row), given, values);
        for (int i = 0; has_bytes && i < given; i++)
            values[i] /= UINT8_MAX;
    }
    return attribute;
}

void put_values(layout_writer &out, const draco::Mesh &mesh, const draco::PointAttribute &values) {
    static_assert(draco::DT_FLOAT64 - draco::DT_INT8 == SCALAR_FLOAT64, "the types are in order");
    draco::DataType type =
        values.data_type() == draco::DT_BOOL ? draco::DT_UINT8 : values.data_type();
    out.put_u32(values.unique_id());
    out.put_u32(type - draco::DT_INT8);
    out.put_u32(values.num_components());
    out.put_u32(values.normalized());
    size_t size = static_cast<size_t>(draco::DataTypeLength(type)) * values.num_components();
    for (draco::PointIndex point(0); point < mesh.num_points(); ++point)
        out.put(values.GetAddressOfMappedIndex(point), size);
}

void put_primitive(layout_writer &out, const draco::Mesh &mesh) {
    out.put_u32(size_t{3} * mesh.num_faces());
    for (draco::FaceIndex face(0); face < mesh.num_faces(); ++face)
        out.put(mesh.face(face).data(), 3 * sizeof(uint32_t));
    out.put_u32(mesh.num_points());
    out.put_u32(mesh.num_attributes());
    for (int i = 0; i < mesh.num_attributes(); i++)
        put_values(out, mesh, *mesh.attribute(i));
}

} // namespace

void convert_draco(const char *input, size_t size) {
    std::unique_ptr<draco::Mesh> mesh = decode({input, size}, "the Draco file");
    const draco::PointAttribute *positions = mesh->GetNamedAttribute(GeometryAttribute::POSITION);
    if (!positions)
        give_up(OCTRAY_INVALID, "the Draco file has no positions");
    converted_model model;
    model_shape &shape = model.shapes.emplace_back();
    shape.positions.resize(positions->size());
    for (uint32_t row = 0; row < positions->size(); row++) {
        double point[3] = {NAN, NAN, NAN};
        positions->ConvertValue(draco::AttributeValueIndex(row), 3, point);
        shape.positions[row] = {point[0], point[1], point[2]};
    }
    shape.face_sizes.assign(mesh->num_faces(), 3);
    shape.corners = corners_of(*mesh, *positions);
    shape.uvs = read_attribute(*mesh, GeometryAttribute::TEX_COORD, 2);
    shape.normals = read_attribute(*mesh, GeometryAttribute::NORMAL, 3);
    shape.colors = read_attribute(*mesh, GeometryAttribute::COLOR, 4);
    shape.parts = {{mesh->num_faces(), ""}};
    model.instances.push_back({0, "", {}, {MODEL_NONE}});
    send_model(model);
}

/* The list itself is the daemon's work, and so is trusted. */
void convert_draco_primitives(const char *input, size_t size) {
    std::vector<std::pair<uint32_t, std::unique_ptr<draco::Mesh>>> primitives;
    for (const char *at = input + sizeof(uint32_t); at < input + size;) {
        uint32_t view = load_32(at, false);
        std::string_view bytes(at + 8, load_32(at + 4, false));
        primitives.emplace_back(
            view, decode(bytes, "the Draco data in /bufferViews/" + std::to_string(view)));
        at = bytes.end();
    }
    send_output([&](layout_writer &out) {
        out.put_u32(PRIMITIVES_MAGIC);
        out.put_u32(MODEL_VERSION);
        out.put_u32(primitives.size());
        for (const auto &[view, mesh] : primitives) {
            out.put_u32(view);
            put_primitive(out, *mesh);
        }
    });
}
