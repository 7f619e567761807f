#include "convert/model.h"

void layout_writer::put(const void *bytes, size_t count) {
    size += count;
    if (is_sending)
        output_write(bytes, count);
}

void layout_writer::put_u32(size_t value) {
    if (value > UINT32_MAX)
        give_up(OCTRAY_INVALID, "a part of the model has more than %u items", UINT32_MAX);
    auto narrow = static_cast<uint32_t>(value);
    put(&narrow, sizeof narrow);
}

void layout_writer::put_bytes(std::string_view bytes) {
    put_u32(bytes.size());
    put(bytes.data(), bytes.size());
}

namespace {

template <typename Items> void put_array(layout_writer &out, const Items &items) {
    out.put(items.data(), items.size() * sizeof items[0]);
}

template <typename Items> void put_list(layout_writer &out, const Items &items) {
    out.put_u32(items.size());
    put_array(out, items);
}

void put_material(layout_writer &out, const model_material &material) {
    out.put_bytes(material.name);
    put_array(out, material.factor);
    for (const model_texture &texture : {material.color, material.opacity}) {
        out.put_u32(texture.picture);
        out.put_u32(texture.uv_set);
        put_array(out, texture.wrap);
        put_array(out, texture.transform);
    }
}

void put_shape(layout_writer &out, const model_shape &shape) {
    put_list(out, shape.positions);
    put_list(out, shape.face_sizes);
    put_list(out, shape.corners);
    for (const model_attribute *attribute : {&shape.uvs, &shape.normals, &shape.colors}) {
        out.put_u32(attribute->width);
        out.put_u32(attribute->values.size() / attribute->width);
        put_array(out, attribute->values);
        put_list(out, attribute->corners);
    }
    out.put_u32(shape.parts.size());
    for (const model_part &part : shape.parts) {
        out.put_u32(part.face_count);
        out.put_bytes(part.name);
    }
}

void put_model(layout_writer &out, const converted_model &model) {
    out.put_u32(MODEL_MAGIC);
    out.put_u32(MODEL_VERSION);
    out.put(&model.unit, sizeof model.unit);
    out.put(&model.up, sizeof model.up);
    out.put_u32(model.warnings.size());
    for (const std::string &warning : model.warnings)
        out.put_bytes(warning);
    out.put_u32(model.pictures.size());
    for (const model_picture &picture : model.pictures) {
        out.put_bytes(picture.name);
        out.put_bytes(picture.file);
    }
    out.put_u32(model.materials.size());
    for (const model_material &material : model.materials)
        put_material(out, material);
    out.put_u32(model.shapes.size());
    for (const model_shape &shape : model.shapes)
        put_shape(out, shape);
    out.put_u32(model.instances.size());
    for (const model_instance &instance : model.instances) {
        out.put_u32(instance.shape);
        out.put_bytes(instance.name);
        out.put(&instance.transform, 12 * sizeof(double));
        put_array(out, instance.materials);
    }
}

} // namespace

void send_model(const converted_model &model) {
    send_output([&](layout_writer &out) { put_model(out, model); });
}
