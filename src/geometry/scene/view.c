#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "geometry/scene/view.h"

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

typedef struct wanted_group {
    const char *name;
    bool is_found;
} wanted_group;

typedef struct wanted_list {
    wanted_group *groups; /* in order of name */
    size_t count;
} wanted_list;

static int compare_wanted(const void *a, const void *b) {
    return strcmp(((const wanted_group *)a)->name, ((const wanted_group *)b)->name);
}

static int order_wanted(const void *a, const void *b, void *unused) {
    (void)unused;
    return compare_wanted(a, b);
}

/* Of equal names, it always gives the same. */
static wanted_group *find_wanted(const wanted_list *list, const char *name) {
    return bsearch(&(wanted_group){.name = name}, list->groups, list->count, sizeof(wanted_group),
                   compare_wanted);
}

static bool hide_parts(const octray_groups *groups, const wanted_list *list, bool *parts,
                       const octray_host *host, octray_error *error) {
    bool *is_hidden = octray_allocate(host, groups->name_count, sizeof *is_hidden, error);
    bool ok = is_hidden != NULL;
    for (size_t i = 0; ok && i < groups->name_count; i++) {
        wanted_group *wanted = find_wanted(list, groups->names[i]);
        is_hidden[i] = wanted != NULL;
        if (wanted)
            wanted->is_found = true;
        ok = octray_keep_going(host, error);
    }
    for (size_t part = 0; ok && part < groups->part_count; part++)
        for (size_t i = groups->part_starts[part]; i < groups->part_starts[part + 1]; i++)
            parts[part] |= is_hidden[groups->members[i]];
    octray_free(host, is_hidden);
    return ok;
}

static bool hide_wanted(octray_view *view, const wanted_list *list, const octray_host *host,
                        octray_error *error) {
    const octray_scene_facts *scene = &view->scene->facts;
    if (!view->hidden_parts)
        view->hidden_parts =
            octray_allocate_zeroed(host, scene->model_count, sizeof(bool *), error);
    bool ok = view->hidden_parts != NULL;
    for (size_t m = 0; ok && m < scene->model_count; m++) {
        const octray_groups *groups = &scene->models[m]->mesh.groups;
        ok = !groups->triangle_parts ||
             (need_flags(&view->hidden_parts[m], groups->part_count, host, error) &&
              hide_parts(groups, list, view->hidden_parts[m], host, error));
        /* A model with nothing hidden gets no filter. */
        if (view->hidden_parts[m] && !memchr(view->hidden_parts[m], true, groups->part_count)) {
            octray_free(host, view->hidden_parts[m]);
            view->hidden_parts[m] = NULL;
        }
    }
    return ok;
}

bool octray_view_hide_groups(octray_view *view, const char *const *names, size_t count,
                             const octray_host *host, octray_error *error) {
    if (count == 0)
        return true;
    wanted_list list = {octray_allocate(host, count, sizeof(wanted_group), error), count};
    if (!list.groups)
        return false;
    for (size_t i = 0; i < count; i++)
        list.groups[i] = (wanted_group){.name = names[i]};
    sort_until_stopped(list.groups, count, sizeof(wanted_group), order_wanted, NULL, host);
    bool ok = octray_keep_going(host, error) && hide_wanted(view, &list, host, error);
    for (size_t i = 0; ok && i < count; i++) {
        const wanted_group *wanted = find_wanted(&list, names[i]);
        if (wanted && wanted->is_found) {
            ok = octray_keep_going(host, error);
            continue;
        }
        ok = octray_fail(error, OCTRAY_INVALID,
                         "there is no group \"%.200s\"; a mesh's summary lists its groups",
                         names[i]);
        octray_error_point_at(error, "/%zu", i);
    }
    octray_free(host, list.groups);
    return ok;
}

bool octray_view_hide_group(octray_view *view, const char *name, const octray_host *host,
                            octray_error *error) {
    bool ok = octray_view_hide_groups(view, &name, 1, host, error);
    if (!ok)
        error->pointer[0] = '\0';
    return ok;
}
