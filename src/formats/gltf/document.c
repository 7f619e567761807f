#include "formats/gltf/document.h"

#include <errno.h>

#include "json/scanner.h"
#include "json/writer.h"

enum {
    BYTES_PER_VALUE = sizeof(cJSON) + 80, /* with malloc's headers, and a short key and string */
    FREE_EXPANSION = 1 << 20,
    MOST_FAULTS_PLACED = 100, /* each takes a search of the whole document */
};

static const double largest_size = 0x1p40;

static const char *const list_keys[GLTF_LIST_COUNT] = {
    "accessors", "buffers",  "bufferViews", "images", "materials", "meshes",
    "nodes",     "samplers", "scenes",      "skins",  "textures"};

const char *gltf_list_key(gltf_list list) {
    return list_keys[list];
}

/* cJSON allocates for itself, so the host is asked beforehand for the most that it can take. */
static bool reserve_tree(gltf_document *document, span json) {
    const octray_host *host = document->reader->host;
    if (!host || !host->reserve)
        return true;
    size_t values = 1;
    for (const char *at = json.start; at < json.end; at++)
        values += (*at == ',') | (*at == '[') | (*at == '{');
    size_t bytes = values * BYTES_PER_VALUE + span_size(json);
    if (!host->reserve(host->context, bytes, document->error))
        return false;
    document->tree_bytes = bytes;
    return true;
}

/* cJSON gives no reason for a failure. The scanner finds a syntax error, but for the few things
 * that it allows and cJSON does not; anything else was a lack of memory. */
static bool parse(gltf_document *document, span json) {
    json_scanner scanner = json_scan(json.start, span_size(json), document->error);
    scanner.start = document->reader->file.start;
    const char *stop = json.start;
    errno = 0;
    document->root = cJSON_ParseWithLengthOpts(json.start, span_size(json), &stop, false);
    bool may_be_syntax = errno != ENOMEM && stop < json.end && strchr("NI-\\", *stop);
    if (!document->root && !json_skip(&scanner))
        return false;
    scanner.at = stop;
    if (document->root)
        return json_end(&scanner);
    return may_be_syntax ? json_expected(&scanner, "a finite number or a valid escape")
                         : octray_fail(document->error, OCTRAY_NO_MEMORY,
                                       "there is no memory for the glTF file's JSON");
}

static bool index_list(gltf_document *document, gltf_list list) {
    const cJSON *array = gltf_member(document->root, list_keys[list]);
    size_t count = cJSON_IsArray(array) ? cJSON_GetArraySize(array) : 0;
    document->entries[list] = gltf_allocate(document, count, sizeof(gltf_entry));
    if (!document->entries[list])
        return false;
    for (const cJSON *item = count > 0 ? array->child : NULL; item; item = item->next)
        document->entries[list][document->counts[list]++].json = item;
    return true;
}

bool gltf_document_init(gltf_document *document, mesh_reader *reader, span json, span binary,
                        octray_error *error) {
    *document = (gltf_document){
        .reader = reader,
        .error = error,
        .arena.host = reader->host,
        .binary = binary,
        .expansion_left = GLTF_MAX_EXPANSION * span_size(reader->file) + FREE_EXPANSION,
    };
    bool ok = reserve_tree(document, json) && parse(document, json);
    for (gltf_list list = 0; ok && list < GLTF_LIST_COUNT; list++)
        ok = index_list(document, list);
    return ok;
}

void gltf_document_finish(gltf_document *document) {
    const octray_host *host = document->reader->host;
    arena_finish(&document->arena);
    cJSON_Delete(document->root);
    if (document->tree_bytes > 0 && host->release)
        host->release(host->context, document->tree_bytes);
}

void *gltf_allocate(gltf_document *document, size_t count, size_t size) {
    void *block = octray_allocate_zeroed(document->reader->host, count, size, document->error);
    return arena_keep(&document->arena, block, document->error);
}

void *gltf_expand(gltf_document *document, const cJSON *owner, size_t count, size_t size) {
    if (count > document->expansion_left / size) {
        (void)gltf_fail(document, owner, OCTRAY_INVALID,
                        "%zu items of %zu bytes are more than a file of this size can hold", count,
                        size);
        return NULL;
    }
    document->expansion_left -= count * size;
    return gltf_allocate(document, count, size);
}

/* The way down from the root, as a chain on the stack. */
typedef struct step {
    const struct step *before;
    const cJSON *value;
    size_t index;
} step;

static void print_path(text_writer *writer, const step *last) {
    if (!last->before)
        return;
    print_path(writer, last->before);
    if (last->value->string)
        json_pointer_add_key(writer, last->value->string);
    else
        writer_print(writer, "/%zu", last->index);
}

static bool find_path(text_writer *writer, const step *from, const cJSON *wanted) {
    if (from->value == wanted) {
        print_path(writer, from);
        return true;
    }
    for (step next = {from, from->value->child, 0}; next.value; next.index++) {
        if (find_path(writer, &next, wanted))
            return true;
        next.value = next.value->next;
    }
    return false;
}

bool gltf_fail_at(const gltf_document *document, const cJSON *value, octray_error *error) {
    char path[sizeof error->pointer] = "";
    text_writer writer = writer_over(path, sizeof path);
    if (document->reader->materials.fault_count < MOST_FAULTS_PLACED)
        find_path(&writer, &(step){.value = document->root}, value);
    int64_t offset = error->offset;
    if (*path)
        octray_error_set(error, error->kind, "%s: %s", path, error->message);
    octray_error_point_at(error, "%s", path);
    error->offset = offset;
    return false;
}

const cJSON *gltf_member(const cJSON *object, const char *key) {
    const cJSON *found =
        cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(found) ? NULL : found;
}

const cJSON *gltf_extension(const cJSON *object, const char *name) {
    return gltf_member(gltf_member(object, "extensions"), name);
}

const cJSON *gltf_first_item(const cJSON *object, const char *key) {
    const cJSON *list = gltf_member(object, key);
    return list ? list->child : NULL;
}

const char *gltf_string(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(gltf_member(object, key));
    return text ? text : "";
}

static bool read_size(gltf_document *document, const cJSON *value, size_t *size) {
    double number = cJSON_IsNumber(value) ? value->valuedouble : -1;
    if (!(number >= 0 && number <= largest_size) || number != floor(number))
        return gltf_fail(document, value, OCTRAY_INVALID, "expected a whole number from 0 to %.0f",
                         largest_size);
    *size = (size_t)number;
    return true;
}

bool gltf_size(gltf_document *document, const cJSON *object, const char *key, size_t *size) {
    const cJSON *value = gltf_member(object, key);
    return !value || read_size(document, value, size);
}

bool gltf_numbers(gltf_document *document, const cJSON *object, const char *key, double *numbers,
                  size_t count) {
    const cJSON *array = gltf_member(object, key);
    const cJSON *item = cJSON_IsArray(array) ? array->child : NULL;
    size_t found = 0;
    for (; item && found < count && cJSON_IsNumber(item) && isfinite(item->valuedouble);
         item = item->next)
        numbers[found++] = item->valuedouble;
    return !array || (found == count && !item) ||
           gltf_fail(document, array, OCTRAY_INVALID, "expected a list of %zu finite numbers",
                     count);
}

static const cJSON *needed_member(gltf_document *document, const cJSON *object, const char *key) {
    const cJSON *value = gltf_member(object, key);
    if (!value)
        (void)gltf_fail(document, object, OCTRAY_INVALID, "'%s' is missing", key);
    return value;
}

bool gltf_needed_size(gltf_document *document, const cJSON *object, const char *key, size_t *size) {
    const cJSON *value = needed_member(document, object, key);
    return value && read_size(document, value, size);
}

gltf_entry *gltf_entry_at(gltf_document *document, const cJSON *value, gltf_list list) {
    size_t index = 0;
    bool ok = read_size(document, value, &index) &&
              (index < document->counts[list] ||
               gltf_fail(document, value, OCTRAY_INVALID, "the index is %zu, but '%s' has %zu",
                         index, list_keys[list], document->counts[list]));
    return ok ? &document->entries[list][index] : NULL;
}

gltf_entry *gltf_follow(gltf_document *document, const cJSON *object, const char *key,
                        gltf_list list) {
    const cJSON *value = needed_member(document, object, key);
    return value ? gltf_entry_at(document, value, list) : NULL;
}
