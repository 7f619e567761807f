#include "wire/export/glb_file.h"

#include <endian.h>
#include <stdio.h>

enum {
    ALIGNMENT = 4,
    FILE_HEADER_BYTES = 12,
    CHUNK_HEADER_BYTES = 8,
};

static const char *const list_keys[GLB_LIST_COUNT] = {
    "nodes",     "meshes",      "materials", "textures",       "samplers",          "images",
    "accessors", "bufferViews", "nodes",     "extensionsUsed", "extensionsRequired"};

static size_t padding_of(size_t size) {
    return -size % ALIGNMENT;
}

static bool check_size(const glb_file *file, size_t size) {
    return size <= UINT32_MAX ||
           octray_fail(file->error, OCTRAY_TOO_LARGE,
                       "the model takes more than 4 GiB, which is the most that a GLB can hold");
}

bool glb_file_init(glb_file *file, const export_job *job, octray_error *error) {
    *file = (glb_file){job, job->host, error, .head_piece = job->reply->piece_count};
    for (glb_list list = 0; list < GLB_LIST_COUNT; list++)
        file->lists[list] = writer_growing(job->host, error);
    job->reply->content_type = "model/gltf-binary";
    return wire_reply_append(job->reply, (wire_piece){"", 0, NULL}, job->host, error);
}

void glb_file_finish(glb_file *file) {
    for (glb_list list = 0; list < GLB_LIST_COUNT; list++)
        octray_free(file->host, file->lists[list].text);
}

text_writer *glb_open_item(glb_file *file, glb_list list, const char *name, uint32_t *index) {
    text_writer *out = &file->lists[list];
    *index = file->counts[list]++;
    json_open(out, NULL, '{');
    if (name && *name)
        json_put_string(out, "name", name);
    return out;
}

void glb_declare_extension(glb_file *file, glb_list list, const char *name) {
    text_writer *out = &file->lists[list];
    char quoted[64];
    snprintf(quoted, sizeof quoted, "\"%s\"", name);
    if (!out->text || !strstr(out->text, quoted))
        json_put_string(out, NULL, name);
}

void *glb_add_view(glb_file *file, size_t size, glb_target target, uint32_t *view) {
    size_t padded = size + padding_of(size);
    if (!check_size(file, file->binary_size + padded))
        return NULL;
    char *room = octray_allocate(file->host, padded, 1, file->error);
    if (!room || !wire_reply_append(file->job->reply, (wire_piece){room, padded, room}, file->host,
                                    file->error))
        return NULL;
    memset(room + size, 0, padded - size);
    text_writer *out = glb_open_item(file, GLB_VIEWS, NULL, view);
    json_put_integer(out, "buffer", 0);
    json_put_integer(out, "byteOffset", (int64_t)file->binary_size);
    json_put_integer(out, "byteLength", (int64_t)size);
    if (target != GLB_PLAIN_DATA)
        json_put_integer(out, "target", target);
    json_close(out, '}');
    file->binary_size += padded;
    return room;
}

void *glb_add_accessor(glb_file *file, const glb_accessor *accessor, uint32_t *index) {
    static const char *const types[] = {NULL, "SCALAR", "VEC2", "VEC3", "VEC4"};
    size_t size = accessor->count * accessor->width * (accessor->component == GLB_UINT16 ? 2 : 4);
    uint32_t view;
    void *room = glb_add_view(file, size, accessor->target, &view);
    if (!room)
        return NULL;
    text_writer *out = glb_open_item(file, GLB_ACCESSORS, NULL, index);
    json_put_integer(out, "bufferView", view);
    json_put_integer(out, "componentType", accessor->component);
    json_put_integer(out, "count", (int64_t)accessor->count);
    json_put_string(out, "type", types[accessor->width]);
    if (accessor->bounds) {
        json_put_numbers(out, "min", accessor->bounds->min, 3);
        json_put_numbers(out, "max", accessor->bounds->max, 3);
    }
    json_close(out, '}');
    return room;
}

/* glTF forbids an empty list. */
static void put_list(const glb_file *file, glb_list list, text_writer *out) {
    const text_writer *items = &file->lists[list];
    if (items->size == 0)
        return;
    json_open(out, list_keys[list], '[');
    writer_append(out, items->text, items->size);
    json_close(out, ']');
}

static void put_document(const glb_file *file, text_writer *out) {
    json_open(out, NULL, '{');
    json_open(out, "asset", '{');
    json_put_string(out, "version", "2.0");
    json_put_string(out, "generator", "octray");
    json_close(out, '}');
    json_put_integer(out, "scene", 0);
    json_open(out, "scenes", '[');
    json_open(out, NULL, '{');
    if (file->job->name && *file->job->name)
        json_put_string(out, "name", file->job->name);
    put_list(file, GLB_ROOTS, out);
    json_close(out, '}');
    json_close(out, ']');
    for (glb_list list = 0; list < GLB_LIST_COUNT; list++)
        if (list != GLB_ROOTS)
            put_list(file, list, out);
    if (file->binary_size > 0)
        writer_print(out, ",\"buffers\":[{\"byteLength\":%zu}]", file->binary_size);
    json_close(out, '}');
}

static void store_size(char *out, size_t size) {
    uint32_t word = htole32((uint32_t)size);
    memcpy(out, &word, sizeof word);
}

bool glb_file_complete(glb_file *file) {
    for (glb_list list = 0; list < GLB_LIST_COUNT; list++)
        if (file->lists[list].failed)
            return false;
    text_writer out = writer_growing(file->host, file->error);
    writer_append(&out, "glTF\2\0\0\0sizesizeJSON", FILE_HEADER_BYTES + CHUNK_HEADER_BYTES);
    put_document(file, &out);
    writer_append(&out, "   ", padding_of(out.size));
    size_t json_end = out.size;
    if (file->binary_size > 0)
        writer_append(&out, "sizeBIN", CHUNK_HEADER_BYTES);
    file->job->reply->pieces[file->head_piece] = (wire_piece){out.text, out.size, out.text};
    if (out.failed || !check_size(file, out.size + file->binary_size))
        return false;
    store_size(out.text + FILE_HEADER_BYTES - sizeof(uint32_t), out.size + file->binary_size);
    store_size(out.text + FILE_HEADER_BYTES, json_end - FILE_HEADER_BYTES - CHUNK_HEADER_BYTES);
    if (file->binary_size > 0)
        store_size(out.text + json_end, file->binary_size);
    return true;
}
