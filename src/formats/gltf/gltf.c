/* glTF 2.0, as JSON with its data in URIs or in its bundle, or in the GLB container. */
#include "formats/common/tokenizer.h"
#include "formats/gltf/flatten.h"
#include "formats/gltf/materials.h"
#include "formats/readers.h"
#include "text/names.h"
#include "json/scanner.h"

enum {
    GLB_HEADER_BYTES = 12,
    CHUNK_HEADER_BYTES = 8,
};

/* How the names of extensions begin that are either read, or have no bearing on geometry. */
static const char *const harmless_extensions[] = {
    "khr_mesh_quantization",
    "ext_meshopt_compression",
    "khr_meshopt_compression",
    "ext_mesh_gpu_instancing",
    "khr_draco_mesh_compression",
    "khr_node_visibility",
    "khr_materials_",
    "ext_materials_",
    "khr_texture_",
    "ext_texture_",
    "msft_texture_",
    "khr_lights_",
    "ext_lights_",
    "khr_technique",
    "khr_animation_",
    "khr_xmp",
    "khr_audio",
    "khr_blend",
};

static bool is_harmless(const char *extension) {
    for (size_t i = 0; i < LENGTH_OF(harmless_extensions); i++)
        if (span_begins(span_of(extension), harmless_extensions[i]))
            return true;
    return false;
}

static bool refuse_version(octray_error *error) {
    return octray_fail(error, OCTRAY_UNSUPPORTED,
                       "only version 2 of glTF is read; convert a glTF 1.0 file with: "
                       "gltf-pipeline -i in.gltf -o out.glb");
}

static bool check_requirements(const gltf_document *document) {
    const char *version = gltf_string(gltf_member(document->root, "asset"), "version");
    if ((*version && *version != '2') || cJSON_IsObject(gltf_member(document->root, "meshes")))
        return refuse_version(document->error);
    const cJSON *required = gltf_member(document->root, "extensionsRequired");
    for (const cJSON *item = required ? required->child : NULL; item; item = item->next) {
        const char *name = cJSON_GetStringValue(item);
        if (name && !is_harmless(name))
            return octray_fail(document->error, OCTRAY_UNSUPPORTED,
                               "this glTF file requires the extension %s, which is not read; "
                               "export it again without that",
                               token_quote(span_of(name)).text);
    }
    return true;
}

static bool read_document(mesh_reader *reader, span json, span binary, octray_error *error) {
    gltf_document document;
    gltf_scene scene = {0};
    bool ok = gltf_document_init(&document, reader, json, binary, error) &&
              check_requirements(&document) && gltf_place_meshes(&document, &scene);
    if (ok && scene.triangle_count == 0)
        ok = scene.skipped_count > 0
                 ? reader_refuse_points(error)
                 : octray_fail(error, OCTRAY_INVALID,
                               "the glTF file's default scene has no triangles%s",
                               scene.has_hidden_nodes ? " outside its hidden nodes" : "");
    reader->mesh->colors_are_linear = reader->mesh->v_runs_down = true;
    reader->mesh->unit = reader->mesh->up[1] = 1;
    ok = ok && gltf_load_materials(&document) && gltf_flatten(&document, &scene) &&
         reader_warn(reader, scene.skipped_count, "primitive of points or lines was",
                     "primitives of points or lines were", "skipped", error);
    octray_free(reader->host, scene.placements);
    gltf_document_finish(&document);
    return ok;
}

/* The first key that belongs to either glTF or a JSON mesh tells which this is. */
bool looks_like_gltf(span file) {
    static const char *const gltf_keys[] = {"asset",       "accessors", "buffers",
                                            "bufferViews", "scenes",    NULL};
    octray_error ignored;
    json_scanner scanner = json_scan(file.start, span_size(file), &ignored);
    if (json_peek(&scanner) != JSON_OBJECT)
        return false;
    for (json_cursor member = json_enter(&scanner); json_next(&scanner, &member);) {
        if (names_find(gltf_keys, member.key) >= 0)
            return true;
        if (is_json_mesh_key(member.key) || !json_skip(&scanner))
            return false;
    }
    return false;
}

bool read_gltf(mesh_reader *reader, octray_error *error) {
    return read_document(reader, reader->file, (span){NULL, NULL}, error);
}

bool looks_like_glb(span file) {
    return span_size(file) >= 4 && memcmp(file.start, "glTF", 4) == 0;
}

static bool refuse_truncated(const mesh_reader *reader, size_t needed, octray_error *error) {
    return reader_fail(reader, reader->file.end, error, OCTRAY_MALFORMED,
                       "the GLB file is truncated: it should have at least %zu bytes", needed);
}

bool read_glb(mesh_reader *reader, octray_error *error) {
    const char *start = reader->file.start;
    size_t size = span_size(reader->file);
    if (size < GLB_HEADER_BYTES)
        return refuse_truncated(reader, GLB_HEADER_BYTES, error);
    if (load_32(start + 4, false) != 2)
        return refuse_version(error);
    size_t declared = load_32(start + 8, false);
    if (declared > size)
        return refuse_truncated(reader, declared, error);
    span json = {NULL, NULL}, binary = {NULL, NULL};
    for (size_t at = GLB_HEADER_BYTES; !binary.start && at + CHUNK_HEADER_BYTES <= declared;) {
        const char *type = start + at + 4;
        size_t first = at + CHUNK_HEADER_BYTES;
        at = first + load_32(start + at, false);
        if (at > size)
            return refuse_truncated(reader, at, error);
        if (!json.start && memcmp(type, "JSON", 4) == 0)
            json = text_trim((span){start + first, start + at});
        else if (memcmp(type, "BIN", 4) == 0)
            binary = (span){start + first, start + at};
    }
    if (!json.start)
        return reader_fail(reader, start + GLB_HEADER_BYTES, error, OCTRAY_MALFORMED,
                           "the GLB file does not begin with a JSON chunk");
    return read_document(reader, json, binary, error);
}
