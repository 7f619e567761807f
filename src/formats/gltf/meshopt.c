/* The library asserts on what the extension forbids, so all of that is checked here first. */
#include "formats/gltf/meshopt.h"

#include <meshoptimizer.h>

enum {
    NEWER_VERTEX_CODEC = 0xa1, /* a stream's first byte */
};

/* The stride must be a multiple of `least_stride`. */
typedef struct meshopt_codec {
    const char *mode, *filter;
    size_t least_stride, most_stride, count_step;
    int (*decode)(void *out, size_t count, size_t stride, const unsigned char *in, size_t size);
    void (*unfilter)(void *items, size_t count, size_t stride);
} meshopt_codec;

static const meshopt_codec codecs[] = {
    {"ATTRIBUTES", "NONE", 4, 256, 1, meshopt_decodeVertexBuffer, NULL},
    {"ATTRIBUTES", "OCTAHEDRAL", 4, 8, 1, meshopt_decodeVertexBuffer, meshopt_decodeFilterOct},
    {"ATTRIBUTES", "QUATERNION", 8, 8, 1, meshopt_decodeVertexBuffer, meshopt_decodeFilterQuat},
    {"ATTRIBUTES", "EXPONENTIAL", 4, 256, 1, meshopt_decodeVertexBuffer, meshopt_decodeFilterExp},
    {"TRIANGLES", "NONE", 2, 4, 3, meshopt_decodeIndexBuffer, NULL},
    {"INDICES", "NONE", 2, 4, 1, meshopt_decodeIndexSequence, NULL},
};

static const meshopt_codec *find_codec(const cJSON *packing) {
    const char *mode = gltf_string(packing, "mode"), *filter = gltf_string(packing, "filter");
    for (const meshopt_codec *codec = codecs; codec < codecs + LENGTH_OF(codecs); codec++)
        if (strcmp(mode, codec->mode) == 0 && strcmp(*filter ? filter : "NONE", codec->filter) == 0)
            return codec;
    return NULL;
}

bool gltf_unpack_meshopt(gltf_document *document, const cJSON *packing, span *bytes) {
    const meshopt_codec *codec = find_codec(packing);
    const unsigned char *packed = (const unsigned char *)bytes->start;
    size_t count = 0, stride = 0;
    if (!gltf_needed_size(document, packing, "count", &count) ||
        !gltf_needed_size(document, packing, "byteStride", &stride))
        return false;
    if (!codec || (span_size(*bytes) > 0 && *packed == NEWER_VERTEX_CODEC))
        return gltf_fail(document, packing, OCTRAY_UNSUPPORTED,
                         "this kind of meshopt compression is not read; write the file with "
                         "EXT_meshopt_compression or with none");
    if (stride == 0 || stride % codec->least_stride != 0 || stride > codec->most_stride ||
        count % codec->count_step != 0)
        return gltf_fail(document, packing, OCTRAY_INVALID,
                         "the mode %s with the filter %s cannot have %zu items of %zu bytes",
                         codec->mode, codec->filter, count, stride);
    char *items = gltf_expand(document, packing, count, stride);
    if (!items || !octray_keep_going(document->reader->host, document->error))
        return false;
    if (codec->decode(items, count, stride, packed, span_size(*bytes)) != 0)
        return gltf_fail(document, packing, OCTRAY_MALFORMED, "the compressed data is damaged");
    if (codec->unfilter)
        codec->unfilter(items, count, stride);
    *bytes = (span){items, items + count * stride};
    return true;
}
