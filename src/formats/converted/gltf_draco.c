#include "formats/converted/gltf_draco.h"

#include "formats/converted/cursor.h"
#include "formats/gltf/meshes.h"
#include "formats/gltf/views.h"

/* What one buffer view unpacks to. The document has one for each view. */
typedef struct gltf_draco {
    const gltf_view *view; /* NULL unless a primitive has its data there */
    bool is_unpacked;
    layout_list indices;
    size_t point_count, attribute_count;
    layout_cursor attributes;
} gltf_draco;

/* NULL unless the primitive needs Draco: one may keep plain data beside it. */
static const cJSON *compression_of(gltf_document *document, const cJSON *primitive) {
    const cJSON *extension = gltf_extension(primitive, "KHR_draco_mesh_compression");
    const cJSON *index = gltf_member(gltf_member(primitive, "attributes"), "POSITION");
    const gltf_entry *positions =
        extension && index ? gltf_entry_at(document, index, GLTF_ACCESSORS) : NULL;
    return positions && !gltf_member(positions->json, "bufferView") ? extension : NULL;
}

static gltf_draco *find_view(gltf_document *document, const cJSON *extension) {
    const gltf_entry *entry = gltf_follow(document, extension, "bufferView", GLTF_VIEWS);
    gltf_draco *draco = entry ? &document->draco[entry - document->entries[GLTF_VIEWS]] : NULL;
    return draco && (draco->view = gltf_load_view(document, extension)) ? draco : NULL;
}

static bool find_all_views(gltf_document *document) {
    for (size_t mesh = 0; mesh < document->counts[GLTF_MESHES]; mesh++) {
        const cJSON *json = document->entries[GLTF_MESHES][mesh].json;
        for (json = gltf_first_item(json, "primitives"); json; json = json->next) {
            const cJSON *extension = compression_of(document, json);
            if (extension && !find_view(document, extension))
                return false;
        }
    }
    return true;
}

static char *put_u32(char *out, size_t value) {
    return mempcpy(out, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

/* Returns a block for `octray_free`. */
static char *pack_views(const gltf_document *document) {
    const gltf_draco *views = document->draco;
    size_t count = 0, size = sizeof(uint32_t);
    for (size_t i = 0; i < document->counts[GLTF_VIEWS]; i++) {
        count += views[i].view != NULL;
        size += views[i].view ? 2 * sizeof(uint32_t) + span_size(views[i].view->bytes) : 0;
    }
    char *packed = octray_allocate(document->reader->host, size, 1, document->error);
    if (!packed)
        return NULL;
    char *out = put_u32(packed, count);
    for (size_t i = 0; i < document->counts[GLTF_VIEWS]; i++) {
        if (!views[i].view)
            continue;
        span bytes = views[i].view->bytes;
        out = mempcpy(put_u32(put_u32(out, i), span_size(bytes)), bytes.start, span_size(bytes));
    }
    return packed;
}

static gltf_accessor take_values(layout_cursor *cursor, size_t point_count, size_t *id) {
    *id = cursor_u32(cursor);
    gltf_accessor values = {.type = cursor_below(cursor, SCALAR_FLOAT64 + 1), .count = point_count};
    values.width = cursor_below(cursor, UINT8_MAX + 1);
    values.normalized = cursor_below(cursor, 2);
    values.stride = values.width * scalar_size(values.type);
    values.data = cursor_items(cursor, point_count, values.stride).items;
    cursor_expect(cursor, values.width > 0);
    return values;
}

static bool index_output(gltf_document *document, span output) {
    layout_cursor cursor;
    if (!cursor_open(&cursor, output, PRIMITIVES_MAGIC, document->error))
        return false;
    for (size_t left = cursor_u32(&cursor); left > 0 && !cursor.is_broken; left--) {
        gltf_draco *draco = &document->draco[cursor_below(&cursor, document->counts[GLTF_VIEWS])];
        draco->is_unpacked = true;
        draco->indices = cursor_list(&cursor, sizeof(uint32_t));
        draco->point_count = cursor_u32(&cursor);
        draco->attribute_count = cursor_below(&cursor, UINT8_MAX + 1);
        draco->attributes = cursor;
        for (size_t i = 0, id; i < draco->attribute_count; i++)
            take_values(&cursor, draco->point_count, &id);
    }
    return cursor_check(&cursor, document->error);
}

static bool unpack_all(gltf_document *document) {
    const mesh_reader *reader = document->reader;
    if (!reader->converter.run)
        return octray_fail(document->error, OCTRAY_UNSUPPORTED,
                           "this glTF file is compressed with Draco, which only the daemon reads; "
                           "export it without compression");
    document->draco = gltf_allocate(document, document->counts[GLTF_VIEWS], sizeof(gltf_draco));
    char *packed = document->draco && find_all_views(document) ? pack_views(document) : NULL;
    if (!packed)
        return false;
    size_t size;
    char *output = reader->converter.run(reader->converter.context, CONVERT_DRACO_PRIMITIVES,
                                         (span){packed, packed + octray_block_size(packed)}, &size,
                                         reader->host, document->error);
    octray_free(reader->host, packed);
    return arena_keep(&document->arena, output, document->error) &&
           index_output(document, (span){output, output + size});
}

/* Optimisers merge accessors that describe different primitives alike, so one that is loaded
 * already is replaced. A skin is read later, and would then get another primitive's data. */
static bool fill_accessor(gltf_document *document, const cJSON *index, gltf_accessor values) {
    gltf_entry *entry = gltf_entry_at(document, index, GLTF_ACCESSORS);
    if (!entry)
        return false;
    if (values.width > 4)
        return gltf_fail(document, index, OCTRAY_INVALID,
                         "the Draco attribute has %zu components, but glTF allows 4", values.width);
    const gltf_accessor *earlier = entry->loaded;
    if (earlier && earlier->data == values.data)
        return true;
    span key = span_of(index->string);
    if (earlier && (span_begins(key, "joints_") || span_begins(key, "weights_")))
        return gltf_fail(document, index, OCTRAY_INVALID,
                         "the accessor stands for the Draco data of two primitives");
    values.json = entry->json;
    values.normalized =
        values.type <= SCALAR_UINT16 &&
        (cJSON_IsTrue(gltf_member(entry->json, "normalized")) ||
         (values.normalized && !span_begins(key, "joints_") && !span_is(key, "position")));
    entry->loaded = gltf_allocate(document, 1, sizeof values);
    return entry->loaded && memcpy(entry->loaded, &values, sizeof values);
}

static bool fill_attribute(gltf_document *document, const gltf_draco *draco, const cJSON *index,
                           const cJSON *wanted) {
    layout_cursor cursor = draco->attributes;
    for (size_t i = 0, id; i < draco->attribute_count; i++) {
        gltf_accessor values = take_values(&cursor, draco->point_count, &id);
        if ((double)id == cJSON_GetNumberValue(wanted))
            return fill_accessor(document, index, values);
    }
    return gltf_fail(document, wanted, OCTRAY_INVALID,
                     "the Draco data has no attribute with this ID");
}

bool gltf_unpack_draco(gltf_document *document, const cJSON *primitive) {
    const cJSON *extension = compression_of(document, primitive);
    if (!extension)
        return true;
    const cJSON *attributes = gltf_member(primitive, "attributes");
    const cJSON *ids = gltf_member(extension, "attributes");
    const cJSON *indices = gltf_member(primitive, "indices");
    size_t mode = GLTF_TRIANGLES;
    if (!gltf_size(document, primitive, "mode", &mode))
        return false;
    if (mode != GLTF_TRIANGLES || !indices || !gltf_member(ids, "POSITION") ||
        cJSON_GetArraySize(ids) > UINT8_MAX)
        return gltf_fail(document, primitive, OCTRAY_INVALID,
                         "a primitive that Draco compresses must be a list of triangles, with "
                         "indices and POSITION, and at most %d attributes",
                         UINT8_MAX);
    const gltf_draco *draco =
        document->draco || unpack_all(document) ? find_view(document, extension) : NULL;
    if (!draco ||
        !cursor_check(&(layout_cursor){.is_broken = !draco->is_unpacked}, document->error))
        return false;
    for (const cJSON *id = ids->child; id; id = id->next) {
        const cJSON *index = gltf_member(attributes, id->string);
        if (index && !fill_attribute(document, draco, index, id))
            return false;
    }
    return fill_accessor(document, indices,
                         (gltf_accessor){.data = draco->indices.items,
                                         .count = draco->indices.count,
                                         .stride = sizeof(uint32_t),
                                         .width = 1,
                                         .type = SCALAR_UINT32});
}
