#include "geometry/solid/solid.h"

#include "geometry/solid/lone_shell.h"
#include "geometry/solid/nesting.h"
#include "geometry/solid/signs.h"
#include "math/triangle.h"

static bool is_as_wound(const shell_set *shells) {
    bool as_wound = !shells->has_disagreements;
    for (size_t i = 0; as_wound && i < shells->count; i++)
        as_wound = shells->items[i].sign == 1;
    return as_wound;
}

static bool has_area(const octray_mesh *mesh, size_t triangle) {
    return vec3_max_abs(triangle_cross(mesh_triangle(mesh, triangle))) > 0;
}

/* A wall between two solids is there twice, once for each, and that is no fault. */
static bool write_signs(const shell_set *shells, solid_table *table, const octray_host *host,
                        octray_error *error) {
    for (size_t t = 0; t < shells->edges.mesh->triangle_count; t++) {
        if (!keep_going_at(t, host, error))
            return false;
        const triangle_state *state = &shells->states[t];
        shell_side side = shells_find(shells, t);
        table->signs[t] = side.shell ? side.sign * side.shell->sign : !state->is_repeat;
        if ((table->signs[t] >= 0 && state->repeats == 0) || !has_area(shells->edges.mesh, t))
            continue;
        table->facts.reversed_count += table->signs[t] < 0;
        if (side.shell && !(side.shell->is_partition && state->is_tied))
            table->facts.repeated_count += state->repeats;
    }
    return true;
}

static solid_table *tabulate(const shell_set *shells, const octray_host *host,
                             octray_error *error) {
    bool has_signs = !is_as_wound(shells);
    size_t size = sizeof(solid_table) + (has_signs ? shells->edges.mesh->triangle_count : 0);
    solid_table *table = octray_allocate(host, 1, size, error);
    if (!table)
        return NULL;
    *table = (solid_table){{.closed = shells_are_closed(shells), .volume = shells_volume(shells)},
                           has_signs};
    if (has_signs && !write_signs(shells, table, host, error)) {
        octray_free(host, table);
        return NULL;
    }
    table->facts.oriented =
        table->facts.reversed_count + table->facts.repeated_count == 0 && !shells->has_twists;
    return table;
}

static solid_table *match_edges(const octray_model *model, const octray_host *host,
                                octray_error *error) {
    shell_set shells;
    bool ok = shells_init(&shells, &model->mesh, &model->tree.median, host, error) &&
              shells_choose_signs(&shells, host, error) &&
              shells_face_outward(&shells, model, host, error);
    solid_table *table = ok ? tabulate(&shells, host, error) : NULL;
    shells_finish(&shells, host);
    return table;
}

static void *build_solid(const octray_model *model, const octray_host *host, octray_error *error) {
    bool is_lone;
    if (!check_lone_shell(model, &is_lone, host, error))
        return NULL;
    if (!is_lone)
        return match_edges(model, host, error);
    solid_table *table = octray_allocate_zeroed(host, 1, sizeof *table, error);
    if (table)
        table->facts =
            (octray_solid_facts){.closed = true, .oriented = true, .volume = model->cone_volume};
    return table;
}

const solid_table *model_need_solid(const octray_model *model, const octray_host *host,
                                    octray_error *error) {
    return model_need_table(model, MODEL_SOLID, build_solid, host, error);
}

const octray_solid_facts *octray_model_describe_solid(const octray_model *model,
                                                      const octray_host *host,
                                                      octray_error *error) {
    const solid_table *table = model_need_solid(model, host, error);
    return table ? &table->facts : NULL;
}

bool octray_mesh_is_closed(const octray_mesh *mesh, bool *closed, const octray_host *host,
                           octray_error *error) {
    median_scale median = median_scale_of_mesh(mesh);
    shell_set shells;
    bool ok = shells_init(&shells, mesh, &median, host, error) &&
              shells_choose_signs(&shells, host, error);
    *closed = ok && shells_are_closed(&shells);
    shells_finish(&shells, host);
    return ok;
}
