#include "server/routes/occlusion_mesh.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "math/srgb.h"
#include "octray/occlusion.h"

enum {
    FACE_SIZE = 1 + 3 * sizeof(int32_t),
    LONGEST_SEARCH = 32, /* among one vertex's rows; past that, an equal corner gets another */
    TRIANGLES_BETWEEN_CHECKS = 16384,
};

static void set_color(float color[4], const float *own, bool from_srgb) {
    for (size_t i = 0; i < 4; i++)
        color[i] = !own ? 1 : from_srgb && i < 3 ? (float)srgb_to_linear(own[i]) : own[i];
}

static void color_vertices(const octray_mesh *mesh, size_t first, size_t count, bool linear,
                           float (*colors)[4]) {
    const octray_attribute *given = &mesh->colors;
    bool by_vertex = given->values && !given->corners,
         from_srgb = linear && !mesh->colors_are_linear;
    for (size_t i = 0; i < count; i++)
        set_color(colors[i], by_vertex ? given->values + 4 * (first + i) : NULL, from_srgb);
    for (size_t index = mesh->triangle_count; given->values && given->corners && index-- > 0;)
        for (size_t corner = 0; corner < 3; corner++) {
            const float *own = octray_corner_values(mesh, given, 4, index, corner);
            size_t row = mesh->triangles[index][corner] - first;
            if (own && row < count)
                set_color(colors[row], own, from_srgb);
        }
}

void occlusion_mesh_colors(const octray_scene *scene, size_t first, size_t count, bool linear,
                           float (*colors)[4]) {
    const octray_scene_facts *facts = octray_scene_describe(scene);
    for (size_t i = 0; count > 0; i++) {
        const octray_mesh *mesh = octray_model_mesh(facts->instances[i].model);
        if (first >= mesh->vertex_count) {
            first -= mesh->vertex_count;
            continue;
        }
        size_t taken = mesh->vertex_count - first < count ? mesh->vertex_count - first : count;
        color_vertices(mesh, first, taken, linear, colors);
        colors += taken;
        count -= taken;
        first = 0;
    }
}

static bool corners_agree(const octray_mesh *mesh, const octray_attribute *attribute, size_t width,
                          uint32_t one, uint32_t other) {
    const float *a = octray_corner_values(mesh, attribute, width, one / 3, one % 3);
    const float *b = octray_corner_values(mesh, attribute, width, other / 3, other % 3);
    size_t same = 0;
    while (a && b && same < width && a[same] == b[same])
        same++;
    return a == b || same == width;
}

/* Sets `*found` to the row that has this corner's values, which may be a new one. */
static bool find_row(baked_mesh *baked, const octray_mesh *mesh, baked_row corner, uint32_t *found,
                     const octray_host *host, octray_error *error) {
    *found = corner.vertex;
    if (baked->rows[*found].instance < 0)
        baked->rows[*found] = corner;
    for (size_t step = 0; step < LONGEST_SEARCH && (step == 0 || *found > 0); step++) {
        uint32_t other = baked->rows[*found].corner;
        if (corners_agree(mesh, &mesh->normals, 3, corner.corner, other) &&
            corners_agree(mesh, &mesh->uvs, 2, corner.corner, other) &&
            corners_agree(mesh, &mesh->colors, 4, corner.corner, other))
            return true;
        *found = baked->rows[*found].next;
    }
    if (!octray_grow(host, &baked->rows, &baked->capacity, baked->row_count + 1, sizeof corner,
                     error))
        return false;
    corner.next = baked->rows[corner.vertex].next;
    *found = baked->rows[corner.vertex].next = (uint32_t)baked->row_count;
    baked->rows[baked->row_count++] = corner;
    return true;
}

static bool write_faces(baked_mesh *baked, const query_state *query, octray_error *error) {
    const octray_scene_facts *facts = octray_scene_describe(query->view.scene);
    const octray_host *host = query->call->host;
    char *out = baked->faces;
    uint32_t first_vertex = 0;
    for (size_t i = 0; i < facts->instance_count; i++) {
        const octray_mesh *mesh = octray_model_mesh(facts->instances[i].model);
        bool mirrored = facts->instances[i].transform.mirrored != query->view.transform.mirrored;
        for (uint32_t index = 0; index < mesh->triangle_count; index++, out += FACE_SIZE) {
            if (index % TRIANGLES_BETWEEN_CHECKS == 0 && !octray_keep_going(host, error))
                return false;
            uint32_t rows[3];
            for (uint32_t k = 0; k < 3; k++) {
                baked_row corner = {first_vertex + mesh->triangles[index][k], (int32_t)i,
                                    3 * index + k, 0};
                if (!find_row(baked, mesh, corner, &rows[mirrored && k > 0 ? 3 - k : k], host,
                              error))
                    return false;
            }
            out[0] = 3;
            memcpy(out + 1, rows, sizeof rows);
        }
        first_vertex += (uint32_t)mesh->vertex_count;
    }
    return true;
}

bool baked_mesh_init(baked_mesh *mesh, const query_state *query, octray_error *error) {
    const octray_host *host = query->call->host;
    uint64_t count = octray_scene_describe(query->view.scene)->triangle_count;
    size_t limit = query->call->limits->triangles;
    if (count > limit)
        return octray_fail_limit(error, "triangles",
                                 "the PLY would have %" PRIu64 " triangles; the limit is %zu",
                                 count, limit);
    mesh->row_count = mesh->capacity = octray_count_vertices(query->view.scene);
    if (mesh->row_count + 3 * count > INT32_MAX)
        return octray_fail(error, OCTRAY_TOO_LARGE, "a PLY cannot index more than %d vertices",
                           INT32_MAX);
    snprintf(mesh->header, sizeof mesh->header,
             "element face %" PRIu64 "\nproperty list uchar int vertex_indices\n", count);
    if (!(mesh->rows = octray_allocate(host, mesh->capacity, sizeof *mesh->rows, error)) ||
        !(mesh->faces = octray_allocate(host, count, FACE_SIZE, error)))
        return false;
    for (uint32_t vertex = 0; vertex < mesh->row_count; vertex++)
        mesh->rows[vertex] = (baked_row){vertex, .instance = -1};
    return write_faces(mesh, query, error);
}

void baked_mesh_finish(baked_mesh *mesh, const octray_host *host) {
    octray_free(host, mesh->rows);
    octray_free(host, mesh->faces);
}

bool baked_mesh_append_faces(baked_mesh *mesh, query_state *query, octray_error *error) {
    wire_piece faces = {mesh->faces, octray_block_size(mesh->faces), mesh->faces};
    mesh->faces = NULL;
    return wire_reply_append(&query->call->reply, faces, query->call->host, error);
}
