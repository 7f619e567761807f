#include "octray/mesh.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *duplicate(const octray_host *host, const void *items, size_t count, size_t size,
                       octray_error *error) {
    void *copy = octray_allocate(host, count, size, error);
    return copy && count > 0 ? memcpy(copy, items, count * size) : copy;
}

bool octray_mesh_init(octray_mesh *mesh, const double *positions, size_t vertex_count,
                      const uint32_t *triangles, size_t triangle_count, const octray_host *host,
                      octray_error *error) {
    *mesh = (octray_mesh){.vertex_count = vertex_count, .triangle_count = triangle_count};
    mesh->positions = duplicate(host, positions, vertex_count, sizeof *mesh->positions, error);
    if (mesh->positions)
        mesh->triangles =
            duplicate(host, triangles, triangle_count, sizeof *mesh->triangles, error);
    if (mesh->triangles)
        return true;
    octray_mesh_finish(mesh, host);
    return false;
}

typedef void block_visitor(void *context, void *block);

/* Visits what an array points at before the array. */
static void visit_blocks(const octray_mesh *mesh, block_visitor *visit, void *context) {
    const octray_groups *groups = &mesh->groups;
    for (size_t i = 0; i < groups->name_count; i++)
        visit(context, groups->names[i]);
    for (size_t i = 0; i < mesh->warning_count; i++)
        visit(context, mesh->warnings[i]);
    const octray_materials *materials = &mesh->materials;
    for (size_t i = 0; i < materials->count; i++) {
        visit(context, materials->items[i].name);
        visit(context, materials->items[i].gltf);
        visit(context, materials->items[i].maps);
    }
    for (size_t i = 0; i < materials->picture_count; i++) {
        visit(context, materials->pictures[i].name);
        visit(context, materials->pictures[i].file);
    }
    void *blocks[] = {
        mesh->positions,
        mesh->triangles,
        mesh->faces,
        mesh->warnings,
        mesh->uvs.values,
        mesh->uvs.corners,
        mesh->normals.values,
        mesh->normals.corners,
        mesh->colors.values,
        mesh->colors.corners,
        groups->triangle_parts,
        groups->part_starts,
        groups->members,
        groups->names,
        mesh->uvs1.values,
        mesh->uvs1.corners,
        mesh->name,
        materials->items,
        materials->pictures,
        materials->triangle_materials,
    };
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        visit(context, blocks[i]);
}

static void free_block(void *host, void *block) {
    octray_free(host, block);
}

void octray_mesh_finish(octray_mesh *mesh, const octray_host *host) {
    visit_blocks(mesh, free_block, (void *)host);
    *mesh = (octray_mesh){0};
}

static void add_block_size(void *total, void *block) {
    *(size_t *)total += octray_block_size(block);
}

size_t octray_mesh_bytes(const octray_mesh *mesh) {
    size_t total = 0;
    visit_blocks(mesh, add_block_size, &total);
    return total;
}

bool octray_mesh_warn(octray_mesh *mesh, const octray_host *host, octray_error *error,
                      const char *format, ...) {
    char text[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    char **warnings =
        octray_reallocate(host, mesh->warnings, mesh->warning_count + 1, sizeof *warnings, error);
    if (!warnings)
        return false;
    mesh->warnings = warnings;
    char *copy = duplicate(host, text, strlen(text) + 1, 1, error);
    if (copy)
        warnings[mesh->warning_count++] = copy;
    return copy != NULL;
}

bool octray_mesh_mark_group(const octray_mesh *mesh, const char *name, bool *parts) {
    const octray_groups *groups = &mesh->groups;
    size_t group = 0;
    while (group < groups->name_count && strcmp(groups->names[group], name) != 0)
        group++;
    if (group == groups->name_count)
        return false;
    for (size_t part = 0; part < groups->part_count; part++)
        for (size_t i = groups->part_starts[part]; i < groups->part_starts[part + 1]; i++)
            parts[part] |= groups->members[i] == group;
    return true;
}
