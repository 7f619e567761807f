#include "geometry/scene.h"

void octray_view_init(octray_view *view, const octray_scene *scene) {
    *view = (octray_view){
        .scene = scene,
        .transform = octray_transform_identity(),
        .isa = octray_isa_best(),
    };
}

void octray_view_finish(octray_view *view, const octray_host *host) {
    for (size_t m = 0; view->hidden_parts && m < view->scene->facts.model_count; m++)
        octray_free(host, view->hidden_parts[m]);
    octray_free(host, view->hidden_parts);
    octray_free(host, view->hidden_instances);
    view->hidden_parts = NULL;
    view->hidden_instances = NULL;
}

static bool need_flags(bool **flags, size_t count, const octray_host *host, octray_error *error) {
    if (!*flags)
        *flags = octray_allocate_zeroed(host, count, sizeof(bool), error);
    return *flags != NULL;
}

bool octray_view_hide_instance(octray_view *view, size_t instance, const octray_host *host,
                               octray_error *error) {
    size_t count = view->scene->facts.instance_count;
    if (instance >= count)
        return octray_fail(error, OCTRAY_INVALID, "there is no instance %zu: there are %zu, from 0",
                           instance, count);
    if (!need_flags(&view->hidden_instances, count, host, error))
        return false;
    view->hidden_instances[instance] = true;
    return true;
}

bool octray_view_hide_group(octray_view *view, const char *name, const octray_host *host,
                            octray_error *error) {
    const octray_scene_facts *scene = &view->scene->facts;
    if (!view->hidden_parts)
        view->hidden_parts =
            octray_allocate_zeroed(host, scene->model_count, sizeof(bool *), error);
    if (!view->hidden_parts)
        return false;
    bool found = false;
    for (size_t m = 0; m < scene->model_count; m++) {
        const octray_mesh *mesh = &scene->models[m]->mesh;
        if (!mesh->groups.triangle_parts)
            continue;
        if (!need_flags(&view->hidden_parts[m], mesh->groups.part_count, host, error))
            return false;
        found |= octray_mesh_mark_group(mesh, name, view->hidden_parts[m]);
    }
    return found ||
           octray_fail(error, OCTRAY_INVALID,
                       "there is no group \"%.200s\"; a mesh's summary lists its groups", name);
}
