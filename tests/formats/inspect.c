#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/bundle/pack.h"
#include "formats/samples.h"
#include "octray/formats.h"
#include "text/utf8.h"
#include "json/scanner.h"

enum {
    MAX_TRIANGLES = 100000,
    MAX_FILES = 8,
};

static bool is_utf8(const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        const char *start = text;
        if (utf8_decode(&text, end) >= 0x80 && text == start + 1)
            return false;
    }
    return true;
}

static const char *inspect_attribute(const octray_mesh *mesh, const octray_attribute *attribute,
                                     size_t width) {
    if (!attribute->values)
        return attribute->corners ? "an attribute has corners but no values" : NULL;
    if (!attribute->corners && attribute->count != mesh->vertex_count)
        return "an attribute has neither corners nor a row for each vertex";
    for (size_t i = 0; attribute->corners && i < 3 * mesh->triangle_count; i++) {
        uint32_t row = attribute->corners[i / 3][i % 3];
        if (row != OCTRAY_NO_VALUE && row >= attribute->count)
            return "a corner's row is out of range";
    }
    for (size_t i = 0; i < width * attribute->count; i++) {
        float value = attribute->values[i];
        if (!isfinite(value) || (attribute == &mesh->colors && (value < 0 || value > 1)))
            return "an attribute's value is out of range";
    }
    return NULL;
}

static const char *inspect_groups(const octray_groups *groups, size_t triangle_count) {
    for (size_t i = 0; i < groups->name_count; i++)
        if (!*groups->names[i] || !is_utf8(groups->names[i]))
            return "a group's name is empty or is not UTF-8";
    for (size_t i = 0; groups->triangle_parts && i < triangle_count; i++) {
        uint32_t part = groups->triangle_parts[i];
        if (part >= groups->part_count)
            return "a triangle's part is out of range";
        for (size_t k = groups->part_starts[part]; k < groups->part_starts[part + 1]; k++)
            if (groups->members[k] >= groups->name_count)
                return "a part's group is out of range";
    }
    return NULL;
}

static bool is_sound(const octray_materials *materials, const octray_texture *texture) {
    return !texture->is_set || (texture->picture < materials->picture_count && texture->uv_set < 2);
}

static bool is_json(const char *text) {
    octray_error error;
    json_scanner scanner = json_scan(text, strlen(text), &error);
    return json_skip(&scanner) && json_end(&scanner);
}

static const char *inspect_materials(const octray_materials *materials, size_t triangle_count) {
    for (size_t i = 0; i < materials->count; i++) {
        const octray_material *material = &materials->items[i];
        if (!is_utf8(material->name) || !is_sound(materials, &material->color) ||
            !is_sound(materials, &material->opacity))
            return "a material's name is not UTF-8, or its picture is out of range";
        for (size_t k = 0; k < material->map_count; k++)
            if (!material->maps[k].is_set || !is_sound(materials, &material->maps[k]))
                return "one of a material's maps has no picture";
        if (material->gltf && !is_json(material->gltf))
            return "a material's glTF is not JSON";
        for (size_t k = 0; k < 4; k++)
            if (!(material->factor[k] >= 0 && material->factor[k] <= 1))
                return "a material's factor is out of range";
    }
    for (size_t i = 0; materials->triangle_materials && i < triangle_count; i++)
        if ((size_t)materials->triangle_materials[i] + 1 > materials->count)
            return "a triangle's material is out of range";
    return NULL;
}

static const char *inspect_mesh(const octray_mesh *mesh) {
    if (mesh->triangle_count == 0 || mesh->triangle_count > MAX_TRIANGLES)
        return "the mesh has no triangles, or too many";
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++)
        if (mesh->triangles[i / 3][i % 3] >= mesh->vertex_count)
            return "a triangle's vertex is out of range";
    for (size_t i = 1; mesh->faces && i < mesh->triangle_count; i++)
        if (mesh->faces[i] < mesh->faces[i - 1])
            return "the faces are out of order";
    for (size_t i = 0; i < mesh->warning_count; i++)
        if (!is_utf8(mesh->warnings[i]))
            return "a warning is not UTF-8";
    const char *faults[] = {inspect_attribute(mesh, &mesh->normals, 3),
                            inspect_attribute(mesh, &mesh->uvs, 2),
                            inspect_attribute(mesh, &mesh->colors, 4),
                            inspect_attribute(mesh, &mesh->uvs1, 2),
                            inspect_materials(&mesh->materials, mesh->triangle_count),
                            inspect_groups(&mesh->groups, mesh->triangle_count)};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (faults[i])
            return faults[i];
    return NULL;
}

static char *pack_list(span list, size_t *size) {
    named_file files[MAX_FILES];
    char paths[MAX_FILES][32] = {""};
    size_t count = 0;
    for (const char *start; count < MAX_FILES && (start = span_after(list, FILE_MARK)); count++) {
        const char *next = memmem(start, (size_t)(list.end - start), FILE_MARK, strlen(FILE_MARK));
        list.start = next ? next : list.end;
        const char *newline = memchr(start, '\n', (size_t)(list.start - start));
        if (!newline || newline + 1 == list.start)
            break;
        memcpy(paths[count], start,
               span_size(span_head((span){start, newline}, sizeof *paths - 1)));
        files[count] = (named_file){paths[count], {newline + 1, list.start}};
    }
    return count > 0 ? bundle_pack(files, count, size, NULL, &(octray_error){0}) : NULL;
}

char *sample_as_upload(const char *bytes, size_t *size) {
    size_t packed_size;
    char *packed = pack_list((span){bytes, bytes + *size}, &packed_size);
    *size = packed ? packed_size : *size;
    char *copy = malloc(*size > 0 ? *size : 1);
    if (!copy)
        abort();
    memcpy(copy, packed ? packed : bytes, *size);
    octray_free(NULL, packed);
    return copy;
}

const char *read_and_inspect(octray_mesh *mesh, const void *bytes, size_t size,
                             const octray_host *host, octray_error *error) {
    char *copy = sample_as_upload(bytes, &size);
    const char *format;
    *error = (octray_error){0};
    bool ok = octray_mesh_read(mesh, &format, copy, size, MAX_TRIANGLES, host, error);
    free(copy);
    if (ok)
        return inspect_mesh(mesh);
    if (!error->kind || !*error->message || error->offset > (int64_t)size)
        return "the error has no kind or message, or a place outside the file";
    return octray_mesh_bytes(mesh) > 0 ? "a failure left part of a mesh" : NULL;
}
