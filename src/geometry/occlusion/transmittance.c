/* Most rays are settled by two fans: one through the opaque groups alone, and one through all. Only
 * a ray that passes the first and not the second has its crossings listed. */
#include "geometry/occlusion/transmittance.h"

#include <string.h>

typedef struct part_glazing {
    double share;
    bool from_alpha;
} part_glazing;

struct octray_transmittance {
    const octray_view *view;
    octray_view opaque;    /* borrows the view's hidden instances */
    part_glazing *parts[]; /* for each distinct model: NULL, or one for each of its parts */
};

static bool hide_translucent(octray_view *opaque, const octray_translucent_group *groups,
                             size_t count, const octray_host *host, octray_error *error) {
    const char **names = octray_allocate(host, count, sizeof *names, error);
    for (size_t i = 0; names && i < count; i++)
        names[i] = groups[i].name;
    bool ok = names && octray_view_hide_groups(opaque, names, count, host, error);
    octray_free(host, (void *)names);
    return ok;
}

static part_glazing *glaze_parts(const octray_mesh *mesh, const octray_translucent_group *groups,
                                 size_t count, const octray_host *host, octray_error *error) {
    size_t part_count = mesh->groups.part_count;
    part_glazing *parts = octray_allocate(host, part_count, sizeof *parts + sizeof(bool), error);
    if (!parts)
        return NULL;
    bool *is_member = (bool *)(parts + part_count);
    for (size_t p = 0; p < part_count; p++)
        parts[p] = (part_glazing){1, false};
    for (const octray_translucent_group *group = groups; group < groups + count; group++) {
        if (!octray_keep_going(host, error)) {
            octray_free(host, parts);
            return NULL;
        }
        memset(is_member, 0, part_count);
        octray_mesh_mark_group(mesh, group->name, is_member);
        for (size_t p = 0; p < part_count; p++)
            if (is_member[p] && group->from_alpha)
                parts[p].from_alpha = true;
            else if (is_member[p])
                parts[p].share = min_double(parts[p].share, group->share);
    }
    return parts;
}

/* The opaque view must also lack what the view itself hides. */
static bool hide_excluded(octray_transmittance *self, size_t model, const octray_host *host,
                          octray_error *error) {
    const bool *excluded = self->view->hidden_parts ? self->view->hidden_parts[model] : NULL;
    size_t count = self->view->scene->facts.models[model]->mesh.groups.part_count;
    bool **hidden = &self->opaque.hidden_parts[model];
    if (!excluded)
        return true;
    if (!*hidden)
        *hidden = octray_allocate_zeroed(host, count, sizeof(bool), error);
    for (size_t p = 0; *hidden && p < count; p++)
        (*hidden)[p] |= excluded[p];
    return *hidden != NULL;
}

octray_transmittance *octray_transmittance_create(const octray_view *view,
                                                  const octray_translucent_group *groups,
                                                  size_t count, const octray_host *host,
                                                  octray_error *error) {
    const octray_scene_facts *scene = &view->scene->facts;
    octray_transmittance *self =
        octray_allocate_zeroed(host, 1, sizeof *self + scene->model_count * sizeof(void *), error);
    if (!self)
        return NULL;
    self->view = view;
    self->opaque = *view;
    self->opaque.hidden_parts =
        octray_allocate_zeroed(host, scene->model_count, sizeof(bool *), error);
    bool ok =
        self->opaque.hidden_parts && hide_translucent(&self->opaque, groups, count, host, error);
    for (size_t m = 0; ok && m < scene->model_count; m++) {
        if (self->opaque.hidden_parts[m]) {
            self->parts[m] = glaze_parts(&scene->models[m]->mesh, groups, count, host, error);
            ok = self->parts[m] != NULL;
        }
        ok = ok && hide_excluded(self, m, host, error);
    }
    if (ok)
        return self;
    octray_transmittance_destroy(self, host);
    return NULL;
}

void octray_transmittance_destroy(octray_transmittance *transmittance, const octray_host *host) {
    if (!transmittance)
        return;
    for (size_t m = 0; m < transmittance->view->scene->facts.model_count; m++)
        octray_free(host, transmittance->parts[m]);
    transmittance->opaque.hidden_instances = NULL;
    octray_view_finish(&transmittance->opaque, host);
    octray_free(host, transmittance);
}

static double share_at(const octray_transmittance *self, const octray_spot *spot) {
    const octray_model *model = view_model(self->view, (size_t)spot->instance);
    size_t index = self->view->scene->model_indices[spot->instance];
    if (!self->parts[index])
        return 0;
    uint32_t part = model->mesh.groups.triangle_parts[spot->triangle];
    if (!self->opaque.hidden_parts[index][part])
        return 0;
    part_glazing glazing = self->parts[index][part];
    if (!glazing.from_alpha)
        return glazing.share;
    double albedo[4];
    albedo_at(&model->materials, spot, albedo);
    return min_double(glazing.share, 1 - albedo[3]);
}

bool fan_transmit(const octray_transmittance *transmittance, ray_fan *fan, fan_exact exact,
                  double shares[FAN_RAYS], const octray_host *host, octray_error *error) {
    fan_trace(&transmittance->opaque, fan, exact, host);
    for (size_t ray = 0; ray < FAN_RAYS; ray++)
        shares[ray] = fan_is_open(fan, ray);
    fan_trace(transmittance->view, fan, exact, host);

    octray_ray rays[FAN_RAYS];
    uint8_t indices[FAN_RAYS];
    size_t count = 0;
    for (size_t ray = 0; ray < FAN_RAYS; ray++)
        if (shares[ray] > 0 && !fan_is_open(fan, ray)) {
            indices[count] = (uint8_t)ray;
            rays[count++] = fan_ray(fan, exact, ray);
        }
    octray_crossings crossings = {0};
    bool ok = octray_cast_all(transmittance->view, &(octray_batch){rays, count, .host = host},
                              SIZE_MAX, &crossings, error);
    /* Nearest first, so that the product rounds alike on every kernel. */
    for (size_t i = 0; ok && i < crossings.count; i++)
        shares[indices[crossings.items[i].ray]] *=
            share_at(transmittance, &crossings.items[i].spot);
    octray_free(host, crossings.items);
    for (size_t i = 0; i < count; i++)
        fan->open[indices[i] / RAY_LANES] |= (shares[indices[i]] > 0) << indices[i] % RAY_LANES;
    return ok;
}
