#include "geometry/rays/cast.h"

#include "geometry/box.h"
#include "geometry/rays/self.h"
#include "geometry/scene.h"

static bool is_self(const cast *job, size_t index, size_t instance, size_t triangle) {
    const octray_view *view = job->view;
    const octray_scene_facts *scene = &view->scene->facts;
    const octray_instance *placed = &scene->instances[instance];
    triangle3 corners = mesh_triangle(&placed->model->mesh, triangle);
    octray_box bounds = scene->bounds;
    if (!placed->transform.identity)
        corners = triangle_to_world(&placed->transform, corners);
    if (!view->transform.identity) {
        corners = triangle_to_world(&view->transform, corners);
        bounds = box_to_world(&view->transform, bounds);
    }
    double size = vec3_magnitude(box_size(bounds));
    const octray_ray *ray = &job->batch->rays[index];
    vec3 origin = vec3_load(ray->origin);
    return lies_in_plane(origin, corners, size) ||
           (job->batch->has_target && job->batch->has_target[index] &&
            lies_in_plane(vec3_add(origin, vec3_load(ray->direction)), corners, size));
}

bool cast_allows(const cast *job, size_t ray, size_t instance, size_t triangle, bool front) {
    return job->batch->cull != (front ? OCTRAY_CULL_FRONT : OCTRAY_CULL_BACK) &&
           !view_hides_triangle(job->view, instance, triangle) &&
           !(job->batch->skip_self && is_self(job, ray, instance, triangle));
}

void octray_cast_closest(const octray_view *view, const octray_batch *batch, octray_spot *spots,
                         double *distances) {
    cast job = {view, batch, CAST_CLOSEST, .spots = spots, .distances = distances};
    KERNEL_FOR(view->isa, cast_rays)(&job);
}

void octray_cast_any(const octray_view *view, const octray_batch *batch, bool *hits) {
    cast job = {view, batch, CAST_ANY, .hits = hits};
    KERNEL_FOR(view->isa, cast_rays)(&job);
}

void octray_cast_count(const octray_view *view, const octray_batch *batch, int32_t *counts) {
    cast job = {view, batch, CAST_COUNT, .counts = counts};
    KERNEL_FOR(view->isa, cast_rays)(&job);
}
