#include "wire/export/vertex_split.h"

#include <stdio.h>
#include <string.h>

#include "base/parallel.h"

enum {
    LONGEST_SEARCH = 32, /* among one vertex's rows; past that, an equal corner gets another */
};

static bool values_agree(const float *a, const float *b, size_t width) {
    size_t same = 0;
    while (a && b && same < width && a[same] == b[same])
        same++;
    return a == b || same == width;
}

static bool attribute_agrees(const octray_mesh *mesh, const octray_attribute *attribute,
                             size_t width, uint32_t one, uint32_t other) {
    return !attribute->corners ||
           values_agree(octray_corner_values(mesh, attribute, width, one / 3, one % 3),
                        octray_corner_values(mesh, attribute, width, other / 3, other % 3), width);
}

/* Both are at one vertex. */
static bool corners_agree(const split_source *source, uint32_t one, uint32_t other) {
    const octray_mesh *mesh = source->mesh;
    return attribute_agrees(mesh, &mesh->normals, 3, one, other) &&
           attribute_agrees(mesh, &mesh->uvs, 2, one, other) &&
           attribute_agrees(mesh, &mesh->colors, 4, one, other) &&
           (!source->with_uvs1 || attribute_agrees(mesh, &mesh->uvs1, 2, one, other)) &&
           (!source->baked || values_agree(source->baked[one], source->baked[other], 3));
}

/* Sets `*found` to the row that has this corner's values, which may be a new one. */
static bool find_row(vertex_split *split, const split_source *source, split_row corner,
                     uint32_t *found, const octray_host *host, octray_error *error) {
    *found = corner.vertex;
    if (split->rows[*found].instance < 0)
        split->rows[*found] = corner;
    for (size_t step = 0; step < LONGEST_SEARCH && (step == 0 || *found > 0); step++) {
        if (corners_agree(source, corner.corner, split->rows[*found].corner))
            return true;
        *found = split->rows[*found].next;
    }
    if (!octray_grow(host, &split->rows, &split->capacity, split->row_count + 1, sizeof corner,
                     error))
        return false;
    corner.next = split->rows[corner.vertex].next;
    *found = split->rows[corner.vertex].next = (uint32_t)split->row_count;
    split->rows[split->row_count++] = corner;
    return true;
}

bool vertex_split_add(vertex_split *split, const split_source *source, const octray_host *host,
                      octray_error *error) {
    const octray_mesh *mesh = source->mesh;
    for (uint32_t index = 0; index < mesh->triangle_count; index++) {
        if (!keep_going_at(index, host, error))
            return false;
        uint32_t rows[3];
        for (uint32_t k = 0; k < 3; k++) {
            split_row corner = {(uint32_t)split->next_vertex + mesh->triangles[index][k],
                                split->next_instance, 3 * index + k, 0};
            if (!find_row(split, source, corner, &rows[source->is_mirrored && k > 0 ? 3 - k : k],
                          host, error))
                return false;
        }
        char *face = split->faces + split->face_count++ * split->face_size;
        face[0] = 3;
        memcpy(face + split->face_size - sizeof rows, rows, sizeof rows);
    }
    split->next_vertex += mesh->vertex_count;
    split->next_instance++;
    return true;
}

bool vertex_split_init(vertex_split *split, size_t vertex_count, size_t triangle_count, bool as_ply,
                       const octray_host *host, octray_error *error) {
    if (vertex_count + 3 * triangle_count > INT32_MAX)
        return octray_fail(error, OCTRAY_TOO_LARGE, "a %s cannot index more than %d vertices",
                           as_ply ? "PLY" : "GLB", INT32_MAX);
    split->row_count = split->capacity = vertex_count;
    split->face_size = as_ply + sizeof(uint32_t[3]);
    snprintf(split->header, sizeof split->header,
             "element face %zu\nproperty list uchar int vertex_indices\n", triangle_count);
    if (!(split->rows = octray_allocate(host, vertex_count, sizeof *split->rows, error)) ||
        !(split->faces = octray_allocate(host, triangle_count, split->face_size, error)))
        return false;
    for (uint32_t vertex = 0; vertex < vertex_count; vertex++)
        split->rows[vertex] = (split_row){vertex, .instance = -1};
    return true;
}

void vertex_split_finish(vertex_split *split, const octray_host *host) {
    octray_free(host, split->rows);
    octray_free(host, split->faces);
}

bool vertex_split_append_faces(vertex_split *split, wire_reply *reply, const octray_host *host,
                               octray_error *error) {
    wire_piece faces = {split->faces, octray_block_size(split->faces), split->faces};
    split->faces = NULL;
    return wire_reply_append(reply, faces, host, error);
}
