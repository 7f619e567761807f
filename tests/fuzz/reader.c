/* Fuzzes the reader whose test MATCHES names, and builds an octree over what it reads. */
#include "formats/readers.h"
#include "formats/samples.h"
#include "fuzz/host.h"
#include "octray/model.h"

#ifndef MATCHES
#define MATCHES looks_like_anything
#endif

enum {
    MOST_TO_BUILD = 200 /* triangles; more would slow the fuzzer down */
};

__attribute__((unused)) static bool looks_like_any_stl(span file) {
    return is_exactly_binary_stl(file) || looks_like_binary_stl(file) || looks_like_text_stl(file);
}

__attribute__((unused)) static bool looks_like_anything(span file) {
    return span_size(file) > 0;
}

__attribute__((unused)) static bool looks_like_any_bundle(span file) {
    return looks_like_zip(file) || span_begins(file, FILE_MARK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!MATCHES((span){(const char *)data, (const char *)data + size}))
        return 0;
    fuzz_host host;
    fuzz_host_init(&host);
    octray_mesh mesh;
    octray_error error;
    fuzz_report(read_and_inspect(&mesh, data, size, &host.host, &error));
    fuzz_report(host.held != octray_mesh_bytes(&mesh) ? "more than the mesh is reserved" : NULL);
    if (mesh.triangle_count <= MOST_TO_BUILD)
        octray_model_destroy(octray_model_create(&mesh, &host.host, &error));
    octray_mesh_finish(&mesh, &host.host);
    return 0;
}
