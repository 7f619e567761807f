/* A vertex's normal is the mean of its corners' normals, weighted by their angles (Thürmer and
 * Wüthrich 1998), so it does not depend on how the faces around it were cut into triangles. A
 * corner has the file's normal if there is one, or else its triangle's. */
#include "geometry/scene/normals.h"

#include "math/triangle.h"
#include "octray/surface.h"

enum {
    TRIANGLES_BETWEEN_CHECKS = 4096
};

/* In radians. A shorter sum is what rounding leaves of the two faces of a double-sided sheet. */
static const double least_sum = 1e-9;

static void add_corners(const octray_mesh *mesh, size_t index, vec3 *sums) {
    triangle3 triangle = mesh_triangle(mesh, index);
    double twice_area = 2 * triangle_area(triangle);
    if (twice_area == 0)
        return;
    vec3 flat = vec3_normalize(triangle_cross(triangle));
    for (size_t corner = 0; corner < 3; corner++) {
        vec3 given, *sum = &sums[mesh->triangles[index][corner]];
        *sum = vec3_mul_add(*sum, corner_normal(mesh, index, corner, &given) ? given : flat,
                            corner_angle(triangle, twice_area, corner));
    }
}

/* Where the sum cancelled, the first triangle decides. */
static void replace_cancelled(const octray_mesh *mesh, size_t index, vec3 *sums) {
    for (size_t corner = 0; corner < 3; corner++) {
        vec3 *sum = &sums[mesh->triangles[index][corner]];
        if (vec3_max_abs(*sum) < least_sum && triangle_area(mesh_triangle(mesh, index)) > 0)
            *sum = vec3_normalize(triangle_cross(mesh_triangle(mesh, index)));
    }
}

static void *build_normals(const octray_model *model, const octray_host *host,
                           octray_error *error) {
    const octray_mesh *mesh = &model->mesh;
    vec3 *normals = octray_allocate_zeroed(host, mesh->vertex_count, sizeof *normals, error);
    if (!normals)
        return NULL;
    for (size_t index = 0; index < mesh->triangle_count; index++) {
        if (index % TRIANGLES_BETWEEN_CHECKS == 0 && !octray_keep_going(host, error)) {
            octray_free(host, normals);
            return NULL;
        }
        add_corners(mesh, index, normals);
    }
    for (size_t index = 0; index < mesh->triangle_count; index++)
        replace_cancelled(mesh, index, normals);
    for (size_t vertex = 0; vertex < mesh->vertex_count; vertex++)
        normals[vertex] = vec3_normalize(normals[vertex]);
    return normals;
}

bool octray_surface_prepare_smooth(const octray_view *view, const octray_host *host,
                                   octray_error *error) {
    const octray_scene_facts *facts = &view->scene->facts;
    for (size_t i = 0; i < facts->model_count; i++)
        if (!model_need_table(facts->models[i], MODEL_SMOOTH_NORMALS, build_normals, host, error))
            return false;
    return true;
}
