#include "formats/gltf/views.h"

#include "formats/common/tokenizer.h"
#include "formats/gltf/meshopt.h"

enum {
    NOT_BASE64 = 64,
};

/* Takes both the standard alphabet and the one for URLs. */
static void tabulate_base64(uint8_t values[256]) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    memset(values, NOT_BASE64, 256);
    for (int i = 0; i < NOT_BASE64; i++)
        values[(unsigned char)alphabet[i]] = (uint8_t)i;
    values['-'] = values['+'];
    values['_'] = values['/'];
}

/* In place, as the bytes are fewer than the text. NULL if the text is not base64. */
static char *decode_base64(char *text) {
    uint8_t values[256];
    tabulate_base64(values);
    char *out = text;
    for (uint32_t bits = 0, count = 0; *text && *text != '='; text++) {
        uint8_t value = values[(unsigned char)*text];
        if (value == NOT_BASE64 && !is_line_break(*text) && *text != ' ')
            return NULL;
        if (value == NOT_BASE64)
            continue;
        bits = bits << 6 | value;
        count += 6;
        if (count >= 8) {
            count -= 8;
            *out++ = (char)(bits >> count);
        }
    }
    return out;
}

/* What a buffer unpacks to is bounded by its size, as that of a GLB's chunk is. */
static bool load_companion(gltf_document *document, const cJSON *uri, span *bytes) {
    file_bundle *bundle = document->reader->bundle;
    span name = span_of(uri->valuestring);
    bundle_entry *entry = bundle_find(bundle, NULL, name, document->error);
    if (!entry)
        return gltf_fail(document, uri, OCTRAY_INVALID, "the buffer '%.200s' is needed, but %s",
                         name.start, document->error->message);
    document->expansion_left += entry->bytes ? 0 : GLTF_MAX_EXPANSION * entry->size;
    return bundle_unpack(bundle, entry, bytes, document->error);
}

bool gltf_load_uri(gltf_document *document, const cJSON *uri, span *bytes) {
    static const char encoding[] = ";base64,";
    if (!span_begins(span_of(uri->valuestring), "data:"))
        return load_companion(document, uri, bytes);
    char *start = strstr(uri->valuestring, encoding);
    *bytes = start ? (span){start + strlen(encoding), decode_base64(start + strlen(encoding))}
                   : (span){NULL, NULL};
    return bytes->end || gltf_fail(document, uri, OCTRAY_MALFORMED, "the data URI is not base64");
}

static const span *load_buffer(gltf_document *document, const cJSON *object) {
    gltf_entry *entry = gltf_follow(document, object, "buffer", GLTF_BUFFERS);
    if (!entry || entry->loaded)
        return entry ? entry->loaded : NULL;
    span *bytes = gltf_allocate(document, 1, sizeof *bytes);
    if (!bytes)
        return NULL;
    const cJSON *uri = gltf_member(entry->json, "uri");
    *bytes = document->binary;
    bool ok = cJSON_IsString(uri) && *uri->valuestring
                  ? gltf_load_uri(document, uri, bytes)
                  : (entry == document->entries[GLTF_BUFFERS] && bytes->start) ||
                        gltf_fail(document, entry->json, OCTRAY_INVALID,
                                  "the buffer has no data: neither a URI nor a GLB's binary chunk");
    return ok ? entry->loaded = bytes : NULL;
}

static bool load_slice(gltf_document *document, const cJSON *object, span *slice) {
    size_t offset = 0, length = 0;
    const span *buffer = load_buffer(document, object);
    if (!buffer || !gltf_size(document, object, "byteOffset", &offset) ||
        !gltf_needed_size(document, object, "byteLength", &length))
        return false;
    if (offset + length > span_size(*buffer))
        return gltf_fail(document, object, OCTRAY_INVALID,
                         "the view ends at offset %zu, but its buffer has only %zu bytes",
                         offset + length, span_size(*buffer));
    *slice = (span){buffer->start + offset, buffer->start + offset + length};
    return true;
}

const gltf_view *gltf_load_view(gltf_document *document, const cJSON *object) {
    gltf_entry *entry = gltf_follow(document, object, "bufferView", GLTF_VIEWS);
    if (!entry || entry->loaded)
        return entry ? entry->loaded : NULL;
    const cJSON *packing = gltf_extension(entry->json, "EXT_meshopt_compression");
    if (!packing)
        packing = gltf_extension(entry->json, "KHR_meshopt_compression");
    gltf_view *view = gltf_allocate(document, 1, sizeof *view);
    bool ok = view && gltf_size(document, entry->json, "byteStride", &view->stride) &&
              load_slice(document, packing ? packing : entry->json, &view->bytes) &&
              (!packing || gltf_unpack_meshopt(document, packing, &view->bytes));
    return ok ? entry->loaded = view : NULL;
}
