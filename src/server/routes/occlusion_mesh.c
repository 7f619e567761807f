#include "server/routes/occlusion_mesh.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "octray/occlusion.h"

enum {
    FACE_SIZE = 1 + 3 * sizeof(int32_t)
};

static void color_vertices(const octray_mesh *mesh, float (*colors)[4]) {
    static const float white[4] = {1, 1, 1, 1};
    const octray_attribute *given = &mesh->colors;
    bool by_vertex = given->values && !given->corners;
    for (size_t vertex = 0; vertex < mesh->vertex_count; vertex++)
        memcpy(colors[vertex], by_vertex ? given->values + 4 * vertex : white, sizeof white);
    for (size_t index = mesh->triangle_count; given->values && given->corners && index-- > 0;)
        for (size_t corner = 0; corner < 3; corner++) {
            size_t row = given->corners[index][corner];
            if (row != OCTRAY_NO_VALUE)
                memcpy(colors[mesh->triangles[index][corner]], given->values + 4 * row,
                       sizeof white);
        }
}

void occlusion_mesh_colors(const octray_scene *scene, float (*colors)[4]) {
    const octray_scene_facts *facts = octray_scene_describe(scene);
    for (size_t i = 0; i < facts->instance_count; i++) {
        const octray_mesh *mesh = octray_model_mesh(facts->instances[i].model);
        color_vertices(mesh, colors);
        colors += mesh->vertex_count;
    }
}

bool occlusion_mesh_header(const query_state *query, char header[OCCLUSION_MESH_HEADER_SIZE],
                           octray_error *error) {
    uint64_t count = octray_scene_describe(query->view.scene)->triangle_count;
    size_t limit = query->call->limits->triangles;
    if (count > limit)
        return octray_fail_limit(error, "triangles",
                                 "the PLY would have %" PRIu64 " triangles; the limit is %zu",
                                 count, limit);
    if (octray_count_vertices(query->view.scene) > INT32_MAX)
        return octray_fail(error, OCTRAY_TOO_LARGE, "a PLY cannot index more than %d vertices",
                           INT32_MAX);
    snprintf(header, OCCLUSION_MESH_HEADER_SIZE,
             "element face %" PRIu64 "\nproperty list uchar int vertex_indices\n", count);
    return true;
}

static char *write_faces(const octray_mesh *mesh, uint32_t first_vertex, bool mirrored, char *out) {
    for (size_t index = 0; index < mesh->triangle_count; index++, out += FACE_SIZE) {
        const uint32_t *own = mesh->triangles[index];
        uint32_t corners[3] = {first_vertex + own[0], first_vertex + own[mirrored ? 2 : 1],
                               first_vertex + own[mirrored ? 1 : 2]};
        out[0] = 3;
        memcpy(out + 1, corners, sizeof corners);
    }
    return out;
}

bool occlusion_mesh_append_faces(query_state *query, octray_error *error) {
    const octray_scene_facts *facts = octray_scene_describe(query->view.scene);
    server_call *call = query->call;
    char *faces = octray_allocate(call->host, facts->triangle_count, FACE_SIZE, error),
         *end = faces;
    if (!faces)
        return false;
    uint32_t first_vertex = 0;
    for (size_t i = 0; i < facts->instance_count; i++) {
        const octray_instance *instance = &facts->instances[i];
        const octray_mesh *mesh = octray_model_mesh(instance->model);
        end = write_faces(mesh, first_vertex,
                          instance->transform.mirrored != query->view.transform.mirrored, end);
        first_vertex += (uint32_t)mesh->vertex_count;
    }
    query_end_phase(query, PHASE_ENCODE);
    return wire_reply_append(&call->reply, (wire_piece){faces, (size_t)(end - faces), faces},
                             call->host, error);
}
