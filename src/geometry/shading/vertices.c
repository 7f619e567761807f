/* A scene's vertices as sensors, and their bake. */
#include "base/parallel.h"
#include "geometry/shading/buried.h"
#include "geometry/surface/normals.h"
#include "math/vec3.h"
#include "octray/occlusion.h"
#include "octray/surface.h"

enum {
    VERTICES_PER_POLL = 4096
};

size_t octray_count_vertices(const octray_scene *scene) {
    size_t count = 0;
    for (size_t i = 0; i < scene->facts.instance_count; i++)
        count += scene->facts.instances[i].model->mesh.vertex_count;
    return count;
}

static void sense_instance(const octray_view *view, size_t instance, size_t first, size_t count,
                           octray_sensor *sensors) {
    const octray_model *model = view_model(view, instance);
    const vec3 *normals = model_vertex_normals(model);
    octray_transform to_world = view_transform(view, instance);
    for (size_t i = 0; i < count; i++) {
        vec3 point = vec3_load(model->mesh.positions[first + i]), normal = normals[first + i];
        if (!to_world.identity) {
            point = point_to_world(&to_world, point);
            normal = vec3_direction(normal_to_world(&to_world, normal));
        }
        vec3_store(sensors[i].point, point);
        vec3_store(sensors[i].normal, normal);
    }
}

bool octray_sense_vertices(const octray_view *view, size_t first, size_t count,
                           octray_sensor *sensors, int32_t *instances, const octray_host *host,
                           octray_error *error) {
    if (!octray_surface_prepare_smooth(view, host, error))
        return false;
    size_t done = 0;
    for (size_t i = 0; done < count; i++) {
        if (i == view->scene->facts.instance_count)
            return octray_fail(error, OCTRAY_INVALID, "the scene has only %zu vertices",
                               octray_count_vertices(view->scene));
        if (!keep_going_at(i, host, error))
            return false;
        size_t available = view_model(view, i)->mesh.vertex_count;
        if (first >= available) {
            first -= available;
            continue;
        }
        size_t taken = available - first < count - done ? available - first : count - done;
        for (size_t k = 0; k < taken; k += VERTICES_PER_POLL) {
            if (!octray_keep_going(host, error))
                return false;
            sense_instance(view, i, first + k,
                           taken - k < VERTICES_PER_POLL ? taken - k : VERTICES_PER_POLL,
                           sensors + done + k);
        }
        for (size_t k = 0; instances && k < taken; k++)
            instances[done + k] = (int32_t)i;
        done += taken;
        first = 0;
    }
    return true;
}

bool octray_occlude_vertices(const octray_view *view, const octray_sky *sky, size_t first,
                             size_t count, double *occlusion, double (*bent_normals)[3],
                             const octray_host *host, octray_error *error) {
    octray_sensor *sensors = octray_allocate(host, count, sizeof *sensors, error);
    int32_t *instances = sensors ? octray_allocate(host, count, sizeof *instances, error) : NULL;
    vertex_bake bake = {view, sky, first, count, sensors, instances, occlusion, bent_normals};
    bool ok = instances &&
              octray_sense_vertices(view, first, count, sensors, instances, host, error) &&
              octray_occlude(view, sky, sensors, count, occlusion, bent_normals, host, error) &&
              rebake_buried_vertices(&bake, host, error);
    octray_free(host, sensors);
    octray_free(host, instances);
    return ok;
}
