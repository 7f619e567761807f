#include "formats/json/survey.h"

#include "formats/readers.h"
#include "text/names.h"
#include "text/utf8.h"
#include "json/writer.h"

enum {
    LONGEST_NAME = 1024
};

/* The first four fill the channel with the same number; then come three names for the faces. */
static const char *const keys[] = {"vertices", "uvs",     "normals", "colors", "triangles",
                                   "faces",    "indices", "name",    NULL};

/* Where a BufferGeometry has each list. */
static const struct {
    const char *name, *pointer;
    size_t list;
} geometry_attributes[] = {
    {"position", "data/attributes/position/array", CHANNEL_POSITION},
    {"uv", "data/attributes/uv/array", CHANNEL_UV},
    {"normal", "data/attributes/normal/array", CHANNEL_NORMAL},
    {"color", "data/attributes/color/array", CHANNEL_COLOR},
    {"uv1", "data/attributes/uv1/array", KEY_UV1},
};

/* What a normalised array's values are over. */
static const char *const integer_arrays[] = {"Int8Array",   "Uint8Array",        "Int16Array",
                                             "Uint16Array", "Uint8ClampedArray", NULL};
static const double integer_scales[] = {INT8_MAX, UINT8_MAX, INT16_MAX, UINT16_MAX, UINT8_MAX};

bool looks_like_json(span file) {
    json_scanner scanner = json_scan(file.start, span_size(file), NULL);
    return json_peek(&scanner) == JSON_OBJECT || json_peek(&scanner) == JSON_ARRAY;
}

bool is_json_mesh_key(const char *key) {
    int index = names_find(keys, key);
    return index >= 0 && index != KEY_NAME;
}

bool json_point_at_key(const char *key, octray_error *error) {
    if (span_begins(span_of(key), "data/")) {
        octray_error_point_at(error, "/%s", key);
        return false;
    }
    text_writer pointer = writer_over(error->pointer, sizeof error->pointer);
    json_pointer_add_key(&pointer, key);
    return false;
}

static bool read_name(const mesh_reader *reader, json_scanner *scanner) {
    json_kind kind = json_peek(scanner);
    if (kind != JSON_STRING)
        return json_skip(scanner) &&
               (kind == JSON_NULL ||
                fail_at_key("name", scanner->error, "'name' must be text, not %s",
                            json_kind_name(kind)));
    char text[LONGEST_NAME + 1];
    size_t length;
    if (!json_read_string(scanner, text, sizeof text, &length))
        return false;
    if (length > LONGEST_NAME)
        return fail_at_key("name", scanner->error, "the name has %zu bytes; the most is %d", length,
                           LONGEST_NAME);
    octray_free(reader->host, reader->mesh->name);
    reader->mesh->name = utf8_clean(text, length, reader->host, scanner->error);
    return reader->mesh->name != NULL;
}

static bool survey_member(json_mesh *mesh, json_scanner *scanner, const char *key, unsigned *seen) {
    octray_error *error = scanner->error;
    int index = names_find(keys, key);
    json_kind kind = json_peek(scanner);
    if (index < 0)
        return json_skip(scanner) && fail_at_key(key, error, "a mesh has no key '%s'; %s", key,
                                                 names_advise(keys, key).text);
    if (*seen >> index & 1)
        return fail_at_key(key, error, "the key '%s' is repeated", key);
    *seen |= 1U << index;
    if (index == KEY_NAME)
        return read_name(mesh->reader, scanner);
    if (kind != JSON_ARRAY)
        return json_skip(scanner) &&
               (kind == JSON_NULL ||
                fail_at_key(key, error, "'%s' must be a list, not %s", key, json_kind_name(kind)));
    if (index >= KEY_TRIANGLES && mesh->faces)
        return fail_at_key(key, error, "give '%s' or '%s', not both", mesh->faces->key, key);
    json_list *list = &mesh->lists[index];
    list->key = keys[index];
    mesh->faces = index >= KEY_TRIANGLES ? list : mesh->faces;
    return json_list_index(list, mesh->reader, &mesh->index, index == KEY_FACES, scanner);
}

/* A BufferAttribute: {"array":[...],"type":"Uint8Array","normalized":true}. */
static bool survey_attribute(json_mesh *mesh, json_scanner *scanner, size_t index,
                             const char *pointer) {
    json_list *list = &mesh->lists[index];
    if (list->key || json_peek(scanner) != JSON_OBJECT)
        return json_skip(scanner);
    char type[JSON_MAX_KEY] = "";
    bool is_normalized = false;
    for (json_cursor member = json_enter(scanner); json_next(scanner, &member);) {
        json_kind kind = json_peek(scanner);
        bool is_list = strcmp(member.key, "array") == 0 && kind == JSON_ARRAY && !list->key;
        is_normalized |= strcmp(member.key, "normalized") == 0 && json_next_byte(scanner) == 't';
        list->key = is_list ? pointer : list->key;
        if (!(is_list ? json_list_index(list, mesh->reader, &mesh->index, false, scanner)
              : strcmp(member.key, "type") == 0 && kind == JSON_STRING
                  ? json_read_string(scanner, type, sizeof type, NULL)
                  : json_skip(scanner)))
            return false;
    }
    int integer = is_normalized ? names_find(integer_arrays, type) : -1;
    mesh->full_scales[index] = integer < 0 ? 0 : integer_scales[integer];
    return !scanner->failed &&
           (list->key ||
            fail_at_key(pointer, scanner->error,
                        "'%s' is missing; interleaved attributes are not read", pointer));
}

/* `parent` is the key whose value this object is, or empty for the document. */
static bool survey_geometry(json_mesh *mesh, json_scanner *scanner, const char *parent) {
    if (json_peek(scanner) != JSON_OBJECT)
        return json_skip(scanner);
    bool is_data = strcmp(parent, "data") == 0, is_attributes = strcmp(parent, "attributes") == 0;
    for (json_cursor member = json_enter(scanner); json_next(scanner, &member);) {
        const char *key = member.key;
        size_t i = 0;
        while (i < LENGTH_OF(geometry_attributes) && strcmp(geometry_attributes[i].name, key) != 0)
            i++;
        bool ok;
        if (is_attributes && i < LENGTH_OF(geometry_attributes))
            ok = survey_attribute(mesh, scanner, geometry_attributes[i].list,
                                  geometry_attributes[i].pointer);
        else if (is_data && strcmp(key, "index") == 0)
            ok = survey_attribute(mesh, scanner, KEY_INDICES, "data/index/array");
        else if (!is_attributes && strcmp(key, is_data ? "attributes" : "data") == 0)
            ok = survey_geometry(mesh, scanner, key);
        else if (!*parent && strcmp(key, "name") == 0)
            ok = read_name(mesh->reader, scanner);
        else
            ok = json_skip(scanner);
        if (!ok)
            return false;
    }
    return !scanner->failed;
}

/* The first key that belongs to either kind tells which this is. */
static bool is_buffer_geometry(json_scanner scanner) {
    static const char *const own_keys[] = {"metadata", "uuid", "data", NULL};
    for (json_cursor member = json_enter(&scanner); json_next(&scanner, &member);) {
        if (names_find(own_keys, member.key) >= 0)
            return true;
        if (is_json_mesh_key(member.key) || !json_skip(&scanner))
            return false;
    }
    return false;
}

static bool survey_buffer_geometry(json_mesh *mesh, json_scanner *scanner) {
    if (!survey_geometry(mesh, scanner, "") || !json_end(scanner))
        return false;
    mesh->reader->mesh->colors_are_linear = true;
    mesh->faces = mesh->lists[KEY_INDICES].key ? &mesh->lists[KEY_INDICES] : NULL;
    return mesh->lists[CHANNEL_POSITION].key ||
           fail_at_key("data/attributes/position", scanner->error,
                       "a BufferGeometry needs 'data.attributes.position', which three.js writes "
                       "for: new BufferGeometry().copy(geometry).toJSON()");
}

bool json_survey(json_mesh *mesh, octray_error *error) {
    json_scanner scanner =
        json_scan(mesh->reader->file.start, span_size(mesh->reader->file), error);
    if (json_peek(&scanner) != JSON_OBJECT)
        return json_skip(&scanner) &&
               octray_fail(error, OCTRAY_INVALID,
                           "a JSON mesh is an object: {\"vertices\":[...],\"triangles\":[...]}");
    if (is_buffer_geometry(scanner))
        return survey_buffer_geometry(mesh, &scanner);
    unsigned seen = 0;
    for (json_cursor member = json_enter(&scanner); json_next(&scanner, &member);)
        if (!survey_member(mesh, &scanner, member.key, &seen))
            return false;
    return json_end(&scanner) && (mesh->lists[CHANNEL_POSITION].key ||
                                  fail_at_key("vertices", error, "a mesh needs 'vertices'"));
}
