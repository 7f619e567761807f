/* Opening a query: its target, what it leaves out, and the fields of its reply. */
#include "server/query/query.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "math/vec3.h"
#include "server/query/frame.h"
#include "text/names.h"

static bool check_may_block(const server_call *call, octray_error *error) {
    return call->may_block || octray_fail(error, OCTRAY_STOPPED, "the request needs the store");
}

void query_end_phase(query_state *query, call_phase phase) {
    double now = clock_seconds();
    query->call->seconds[phase] += now - query->clock;
    query->clock = now;
}

/* Leaves the message as it is. */
static void point_at(wire_value value, octray_error *error) {
    octray_error placed;
    wire_error_set(value, &placed, "is wrong");
    octray_error_point_at(error, "%s", placed.pointer);
}

bool query_acquire_stored(query_state *query, catalog_kind kind, wire_value name,
                          catalog_entry **entry, octray_error *error) {
    server_call *call = query->call;
    catalog_id id;
    if (!wire_read_word(name, id.text, sizeof id.text, error))
        return false;
    *entry = catalog_acquire_cached(call->catalog, kind, id.text);
    if (*entry)
        return true;
    if (!check_may_block(call, error))
        return false;
    query_end_phase(query, PHASE_DECODE);
    *entry = catalog_acquire(call->catalog, kind, id.text, call->host, error);
    query_end_phase(query, PHASE_COMPUTE);
    if (!*entry && (error->kind == OCTRAY_NOT_FOUND || error->kind == OCTRAY_INVALID))
        point_at(name, error);
    return *entry != NULL;
}

/* `scene` may be absent. */
static bool compose(query_state *query, wire_value scene, wire_value list, catalog_entry **entry,
                    octray_error *error) {
    server_call *call = query->call;
    catalog_frame frame = {0};
    *entry = NULL;
    if (!check_may_block(call, error) ||
        !query_read_frame(list, call->limits->instances, &frame, error) ||
        (wire_given(scene) &&
         !query_acquire_stored(query, CATALOG_SCENE, scene, &frame.base, error)))
        return false;
    query_end_phase(query, PHASE_DECODE);
    *entry = catalog_compose_frame(call->catalog, &frame, call->host, error);
    catalog_release(call->catalog, frame.base);
    query_end_phase(query, PHASE_COMPUTE);
    return *entry != NULL;
}

bool query_acquire(query_state *query, const wire_object *target, catalog_entry **entry,
                   octray_error *error) {
    wire_value mesh = wire_get(target, "mesh"), scene = wire_get(target, "scene");
    wire_value instances = wire_get(target, "instances");
    if (!wire_not_both(mesh, scene, error) || !wire_not_both(mesh, instances, error))
        return false;
    if (wire_given(mesh))
        return query_acquire_stored(query, CATALOG_MESH, mesh, entry, error);
    if (wire_given(instances))
        return compose(query, scene, instances, entry, error);
    if (wire_given(scene))
        return query_acquire_stored(query, CATALOG_SCENE, scene, entry, error);
    return wire_fail(mesh, error, "is missing: give the ID of a mesh or a scene, or instances");
}

bool query_hide_groups(query_state *query, octray_view *view, wire_value list,
                       octray_error *error) {
    const octray_host *host = query->call->host;
    wire_value *items;
    size_t count;
    if (!wire_read_items(list, &items, &count, error))
        return false;
    const char **names = arena_allocate(&query->input.arena, count, sizeof *names, error);
    if (!names)
        return false;
    for (size_t i = 0; i < count; i++) {
        names[i] = "";
        if (!octray_keep_going(host, error) || !wire_read_text(items[i], &names[i], error))
            return false;
    }
    if (octray_view_hide_groups(view, names, count, host, error))
        return true;
    size_t unknown = error->kind == OCTRAY_INVALID ? strtoul(error->pointer + 1, NULL, 10) : 0;
    error->pointer[0] = '\0';
    return wire_fail_at(items[unknown], error);
}

static bool hide_instances(query_state *query, wire_value list, octray_error *error) {
    double *indices;
    size_t count;
    if (!wire_read_numbers(list, 1, &wire_index, &indices, &count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!octray_view_hide_instance(&query->view, (size_t)indices[i], query->call->host,
                                       error)) {
            if (error->kind == OCTRAY_INVALID && wire_kind(list) == JSON_ARRAY)
                octray_error_point_at(error, "/%zu", i);
            return wire_fail_at(list, error);
        }
    return true;
}

bool query_open_view(query_state *query, const octray_scene *scene, octray_error *error) {
    static const char *const keys[] = {"groups", "instances", NULL};
    octray_view_init(&query->view, scene);
    query->view.isa = query->call->isa;
    query->alpha = true;
    if (!wire_read_transform(query_option(query, "transform"), &query->view.transform, error) ||
        !wire_read_flag(query_option(query, "alpha"), &query->alpha, error))
        return false;
    wire_value exclude = query_option(query, "exclude");
    wire_object lists;
    return !wire_given(exclude) ||
           (wire_read_object(exclude, keys, &lists, error) &&
            query_hide_groups(query, &query->view, wire_get(&lists, "groups"), error) &&
            hide_instances(query, wire_get(&lists, "instances"), error));
}

bool query_serve(server_call *call, const query_route *route, octray_error *error) {
    query_state query = {.call = call, .casts_rays = route->casts_rays, .clock = clock_seconds()};
    bool ok =
        wire_input_open(&query.input, &call->request, route->keys, call->host, error) &&
        wire_read_reply_format(&query.input.options, call->request.accept, &query.layout, error) &&
        query_acquire(&query, &query.input.options, &query.entry, error) &&
        query_open_view(&query, catalog_entry_scene(query.entry), error);
    query.on_scene = ok && !catalog_entry_model(query.entry);
    ok = ok && route->answer(&query, error);
    octray_view_finish(&query.view, call->host);
    catalog_release(call->catalog, query.entry);
    wire_input_close(&query.input, ok ? NULL : error);
    query_end_phase(&query, ok ? PHASE_ENCODE : PHASE_DECODE);
    return ok;
}

const double *query_declared_up(const catalog_entry *entry) {
    const octray_model *model = catalog_entry_model(entry);
    const double *up = model ? octray_model_mesh(model)->up : NULL;
    return up && vec3_max_abs(vec3_load(up)) > 0 ? up : NULL;
}

const double *query_default_up(const query_state *query) {
    return wire_given(query_option(query, "transform")) ? NULL : query_declared_up(query->entry);
}

bool query_prepare_textures(server_call *call, catalog_entry *entry, octray_view *view,
                            texture_needs needs, wire_input *input, octray_error *error) {
    texture_faults faults;
    if (!catalog_prepare_textures(call->catalog, entry, view, needs, call->may_block, &faults,
                                  call->host, error))
        return false;
    for (size_t i = 0; i < faults.count; i++)
        if (!wire_input_warn(input, error, "the picture '%.200s' is left out: %s",
                             faults.items[i].picture->name, faults.items[i].reason))
            return false;
    return !faults.has_more || wire_input_warn(input, error, "more pictures are left out");
}

bool query_has_attribute(const query_state *query, size_t member) {
    const octray_scene_facts *scene = octray_scene_describe(query->view.scene);
    for (size_t i = 0; i < scene->model_count; i++) {
        const char *mesh = (const char *)octray_model_mesh(scene->models[i]);
        if (((const octray_attribute *)(mesh + member))->values)
            return true;
    }
    return false;
}

/* In a scene one mesh that has the attribute is enough; the others give NaN. */
static bool check_attribute(const query_state *query, const char *field, size_t member,
                            octray_error *error) {
    if (!reply_format_has(&query->layout, field) || query_has_attribute(query, member))
        return true;
    return wire_fail(query_option(query, "fields"), error, "names \"%s\", but %s", field,
                     query->on_scene ? "no mesh of the scene has any" : "the mesh has none");
}

static bool prepare_surface(query_state *query, octray_error *error) {
    texture_needs needs = {query->casts_rays && query->alpha,
                           reply_format_has(&query->layout, "albedo")};
    bool is_smooth = reply_format_has(&query->layout, "smooth_normal");
    if (!needs.alpha && !needs.albedo && !is_smooth)
        return true;
    query_end_phase(query, PHASE_DECODE);
    bool ok = query_prepare_textures(query->call, query->entry, &query->view, needs, &query->input,
                                     error) &&
              (!is_smooth || octray_surface_prepare_smooth(&query->view, query->call->host, error));
    query_end_phase(query, PHASE_COMPUTE);
    return ok;
}

bool query_choose_fields(query_state *query, const query_fields *fields, octray_error *error) {
    reply_format *layout = &query->layout;
    wire_value chosen = query_option(query, "fields");
    layout->can_miss = fields->can_miss;
    for (const char *const *name = fields->defaults; *name && !wire_given(chosen); name++) {
        reply_format_add(layout, *name);
        if (query->on_scene && strcmp(*name, "triangle") == 0)
            reply_format_add(layout, "instance");
    }
    if (!wire_read_fields(chosen, fields->offered, layout, error))
        return false;
    /* A query that offers no surface fields means something of its own by "color". */
    return (names_find(fields->offered, "uv") < 0 ||
            (check_attribute(query, "uv", offsetof(octray_mesh, uvs), error) &&
             check_attribute(query, "uv1", offsetof(octray_mesh, uvs1), error) &&
             check_attribute(query, "color", offsetof(octray_mesh, colors), error))) &&
           prepare_surface(query, error);
}

bool query_read_tolerance(const query_state *query, double *tolerance, octray_error *error) {
    wire_value given = query_option(query, "tolerance");
    *tolerance = 0;
    if (!wire_read_number(given, &wire_not_negative, tolerance, error))
        return false;
    if (wire_given(given) && *tolerance == 0)
        *tolerance = DBL_MIN;
    return true;
}

bool query_read_range(const query_state *query, const char *things, size_t *first, size_t *count,
                      octray_error *error) {
    wire_value range = query_option(query, "range");
    double *numbers;
    size_t given;
    if (!wire_given(range))
        return true;
    if (!wire_read_numbers(range, 1, &(wire_range){0, 0x1p53, .whole = true}, &numbers, &given,
                           error))
        return false;
    if (given != 2)
        return wire_fail(range, error, "must be [first, count]");
    if (numbers[0] + numbers[1] > (double)*count)
        return wire_fail(range, error, "ends after %.0f %s, but there are %zu",
                         numbers[0] + numbers[1], things, *count);
    *first = (size_t)numbers[0];
    *count = (size_t)numbers[1];
    return true;
}

bool query_check_size(const query_state *query, size_t rows, size_t samples, octray_error *error) {
    const server_limits *limits = query->call->limits;
    if (rows > limits->rows)
        return octray_fail_limit(error, "rows", "the request has %zu rows; the limit is %zu", rows,
                                 limits->rows);
    if (rows > 0 && (samples > 1 ? samples : 1) > limits->work / rows)
        return octray_fail_limit(
            error, "work", "the request has %zu rows of %zu rays each; the limit is %zu in all",
            rows, samples > 1 ? samples : 1, limits->work);
    return true;
}
