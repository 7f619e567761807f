#include "convert/outputs.h"

#include "formats/read.h"

#define PUT(type, ...) put(&out, (const type[]){__VA_ARGS__}, sizeof(const type[]){__VA_ARGS__})

const char draco_gltf[] =
    "{\"asset\":{\"version\":\"2.0\"},\"nodes\":[{\"mesh\":0}],\"meshes\":[{\"primitives\":[{"
    "\"attributes\":{\"POSITION\":0,\"COLOR_0\":1},\"indices\":2,\"extensions\":{"
    "\"KHR_draco_mesh_compression\":{\"bufferView\":0,\"attributes\":{\"POSITION\":4,"
    "\"COLOR_0\":9}}}}]}],\"accessors\":[{},{\"normalized\":true},{}],\"bufferViews\":[{"
    "\"buffer\":0,\"byteLength\":3}],\"buffers\":[{\"uri\":\"data:;base64,AAAA\"}]}";

static void put(sample_file *out, const void *bytes, size_t size) {
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static void put_bytes(sample_file *out, const char *bytes, uint32_t size) {
    put(out, &size, sizeof size);
    put(out, bytes, size);
}

sample_file model_output(void) {
    /* The chunks that a reader looks at, for one pixel with alpha. */
    static const char png[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\6\0\0\0"
                              "\x1f\x15\xc4\x89\0\0\0\0IEND\xae\x42\x60\x82";
    sample_file out = {.name = "model", .triangle_count = 4};
    put(&out, "OCTM\1\0\0\0", 8);
    PUT(double, 0.01, 0, 0, 1);
    PUT(uint32_t, 1);
    put_bytes(&out, "mind", 4);
    PUT(uint32_t, 1);
    put_bytes(&out, "leaf.png", 8);
    put_bytes(&out, png, sizeof png - 1);
    PUT(uint32_t, 1);
    put_bytes(&out, "leaf", 4);
    PUT(float, 0.5F, 0.5F, 0.5F, 1);
    for (int texture = 0; texture < 2; texture++) {
        PUT(uint32_t, 0, 1, 1, 2);
        PUT(double, 2, 0, 0.5, 0, 3, 0.25);
    }
    PUT(uint32_t, 1, 4);
    PUT(double, 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0);
    PUT(uint32_t, 1, 4, 4, 0, 1, 2, 3, 4, 2);
    PUT(float, 0, 0, 0.25F, 0.5F, 1, 1, 0.75F, 1);
    PUT(uint32_t, 4, 0, 1, 1, UINT32_MAX, 3, 1);
    PUT(float, 0, 0, 1);
    PUT(uint32_t, 4, 0, 0, 0, 0, 4, 1);
    PUT(float, 1, 0, 0, 1);
    PUT(uint32_t, 4, 0, 0, 0, 0, 1, 1);
    put_bytes(&out, "square", 6);
    PUT(uint32_t, 2, 0);
    put_bytes(&out, "left", 4);
    PUT(double, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0);
    PUT(uint32_t, 0, 0, 0);
    PUT(double, -1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0);
    PUT(uint32_t, UINT32_MAX);
    return out;
}

sample_file primitives_output(void) {
    sample_file out = {.name = "primitives", .triangle_count = 1};
    put(&out, "OCTP\1\0\0\0", 8);
    PUT(uint32_t, 1, 0, 3, 2, 0, 1, 3, 2, 9, 1, 3, 0);
    PUT(uint8_t, 255, 0, 0, 0, 51, 0, 0, 0, 255);
    PUT(uint32_t, 4, 8, 3, 0);
    PUT(float, 0, 0, 0, 1, 0, 0, 0, 1, 0);
    return out;
}

static char *give_output(void *context, conversion_kind kind, span input, size_t *size,
                         const octray_host *host, octray_error *error) {
    (void)kind, (void)input;
    const span *output = context;
    *size = span_size(*output);
    char *copy = octray_allocate(host, *size, 1, error);
    return copy ? memcpy(copy, output->start, *size) : NULL;
}

static bool has_rows_for(const octray_mesh *mesh, const octray_attribute *attribute, size_t i) {
    if (!attribute->values)
        return true;
    uint32_t row = (attribute->corners ? attribute->corners : mesh->triangles)[i / 3][i % 3];
    return row < attribute->count || (attribute->corners && row == OCTRAY_NO_VALUE);
}

const char *read_output(octray_mesh *mesh, const void *bytes, size_t size, const octray_host *host,
                        octray_error *error) {
    span output = {bytes, (const char *)bytes + size};
    span file = span_of(span_begins(output, "octp") ? draco_gltf : "DRACO\2");
    const char *format;
    read_options options = {.max_triangles = 10000, .converter = {&output, give_output}};
    if (!mesh_read(mesh, &format, file, &options, host, error))
        return mesh->positions || !*error->message ? "a failure left a mesh, or no message" : NULL;
    const int32_t *materials = mesh->materials.triangle_materials;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        if (mesh->triangles[i / 3][i % 3] >= mesh->vertex_count ||
            !has_rows_for(mesh, &mesh->normals, i) || !has_rows_for(mesh, &mesh->uvs, i) ||
            !has_rows_for(mesh, &mesh->uvs1, i) || !has_rows_for(mesh, &mesh->colors, i) ||
            (materials && (size_t)materials[i / 3] + 1 > mesh->materials.count))
            return "an index is out of range";
    return mesh->triangle_count > 0 ? NULL : "the mesh is empty";
}
