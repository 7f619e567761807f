#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/samples.h"
#include "octray/formats.h"
#include "text/utf8.h"

enum {
    MAX_TRIANGLES = 100000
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
                            inspect_groups(&mesh->groups, mesh->triangle_count)};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (faults[i])
            return faults[i];
    return NULL;
}

const char *read_and_inspect(octray_mesh *mesh, const void *bytes, size_t size,
                             const octray_host *host, octray_error *error) {
    char *copy = malloc(size > 0 ? size : 1);
    if (!copy)
        abort();
    memcpy(copy, bytes, size);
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
