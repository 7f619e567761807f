#include "server/routes/occlusion_mesh.h"

#include <inttypes.h>

#include "math/srgb.h"
#include "octray/occlusion.h"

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

bool baked_mesh_init(baked_mesh *mesh, const query_state *query, octray_error *error) {
    const octray_scene_facts *facts = octray_scene_describe(query->view.scene);
    const octray_host *host = query->call->host;
    size_t limit = query->call->limits->triangles;
    if (facts->triangle_count > limit)
        return octray_fail_limit(error, "triangles",
                                 "the PLY would have %" PRIu64 " triangles; the limit is %zu",
                                 facts->triangle_count, limit);
    bool ok = vertex_split_init(mesh, octray_count_vertices(query->view.scene),
                                facts->triangle_count, true, host, error);
    for (size_t i = 0; ok && i < facts->instance_count; i++) {
        const octray_instance *instance = &facts->instances[i];
        split_source source = {octray_model_mesh(instance->model),
                               .is_mirrored =
                                   instance->transform.mirrored != query->view.transform.mirrored};
        ok = vertex_split_add(mesh, &source, host, error);
    }
    return ok;
}
