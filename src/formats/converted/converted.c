#include "formats/converted/converted.h"

#include "formats/converted/gltf_draco.h"

#define PENDING(name)                                                                              \
    bool looks_like_##name(span file) {                                                            \
        (void)file;                                                                                \
        return false;                                                                              \
    }                                                                                              \
    bool read_##name(mesh_reader *reader, octray_error *error) {                                   \
        (void)reader;                                                                              \
        return octray_fail(error, OCTRAY_UNSUPPORTED, #name " is not read");                       \
    }
PENDING(fbx)
PENDING(collada)
PENDING(draco)

bool gltf_unpack_draco(gltf_document *document, const cJSON *primitive) {
    return !gltf_extension(primitive, "KHR_draco_mesh_compression") ||
           octray_fail(document->error, OCTRAY_UNSUPPORTED, "Draco is not read");
}
