#include "server/query/instances.h"

#include <math.h>

#include "base/parallel.h"
#include "wire/request/rows.h"

enum {
    INSTANCES_PER_TASK = 512
};

typedef struct listing {
    wire_value *items;
    const char *mesh;
    catalog_instance *instances;
    catalog_id *ids;
} listing;

static bool check_count(size_t count, size_t limit, octray_error *error) {
    return count <= limit ||
           octray_fail_limit(error, "instances", "there are %zu instances; the limit is %zu", count,
                             limit);
}

static bool read_listed(void *argument, size_t first, size_t end, octray_error *error) {
    static const char *const keys[] = {"mesh", "transform", NULL};
    const listing *all = argument;
    for (size_t i = first; i < end; i++) {
        wire_object object;
        if (!wire_read_object(all->items[i], keys, &object, error))
            return false;
        wire_value mesh = wire_get(&object, "mesh");
        catalog_instance *instance = &all->instances[i];
        *instance = (catalog_instance){wire_given(mesh) ? all->ids[i].text : all->mesh,
                                       octray_transform_identity()};
        if ((!all->mesh && !wire_require(mesh, error)) ||
            !wire_read_word(mesh, all->ids[i].text, sizeof all->ids[i].text, error) ||
            !wire_read_placement(wire_get(&object, "transform"), &instance->transform, error))
            return false;
    }
    return true;
}

catalog_instance *query_read_instances(wire_value list, const char *mesh, size_t limit,
                                       size_t *count, octray_error *error) {
    memory_arena *arena = list.document->arena;
    listing all = {.mesh = mesh};
    bool ok =
        (wire_kind(list) == JSON_ARRAY || wire_fail_kind(list, "a list", error)) &&
        check_count(wire_count(list), limit, error) &&
        wire_read_items(list, &all.items, count, error) &&
        (all.instances = arena_allocate(arena, *count, sizeof *all.instances, error)) &&
        (all.ids = arena_allocate(arena, *count, sizeof *all.ids, error)) &&
        parallel_try_ranges(arena->host, *count, INSTANCES_PER_TASK, read_listed, &all, error);
    return ok ? all.instances : NULL;
}

/* A scatter's row, as `placements` reads it. */
typedef struct placement {
    double point[3], rotation[4], scale;
} placement;

static const wire_shape placements = {
    .option = "points",
    .parts = {{.key = "point", .width = 3, .range = &wire_finite, .plain = true},
              {.key = "rotation", .width = 4, .range = &wire_finite, .optional = true},
              {.key = "scale", .width = 1, .range = &wire_finite, .optional = true}},
    .takes_replies = true,
    .takes_void = true,
};

typedef struct placing {
    wire_rows rows;
    const char *mesh;
    catalog_instance *instances;
} placing;

static bool read_placed(void *argument, size_t first, size_t end, octray_error *error) {
    static const double unturned[4] = {0, 0, 0, 1};
    placing *all = argument;
    placement rows[INSTANCES_PER_TASK];
    if (!wire_rows_read(&all->rows, first, end - first, (double *)rows, error))
        return false;
    for (size_t i = first; i < end; i++) {
        /* A row with no value keeps its index, as an instance of no size. */
        static const placement nowhere = {.rotation = {0, 0, 0, 1}};
        const placement *row = isnan(rows[i - first].point[0]) ? &nowhere : &rows[i - first];
        double scale = isnan(row->scale) ? 1 : row->scale;
        all->instances[i].mesh = all->mesh;
        if (!octray_placement_from_parts(
                &all->instances[i].transform, (double[]){scale, scale, scale},
                isnan(row->rotation[0]) ? unturned : row->rotation, row->point, error))
            return wire_rows_fail(&all->rows, i, "point", error, "cannot place an instance: %s",
                                  error->message);
    }
    return true;
}

/* What a scatter says about itself is not needed, but must be JSON like the rest. */
static bool skip_summary(const wire_object *options, octray_error *error) {
    static const char *const keys[] = {"count", "area", "warnings"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        wire_value value = wire_get(options, keys[i]);
        json_scanner scanner = wire_scanner(value, error);
        if (wire_given(value) && !json_skip(&scanner))
            return false;
    }
    return true;
}

static bool place_on_points(wire_input *input, placing *all, size_t limit, octray_error *error) {
    if (!all->mesh)
        return wire_fail(wire_get(&input->options, "mesh"), error,
                         "is missing: give ?mesh=ID for the thing to put on the points");
    if (!check_count(all->rows.count, limit, error))
        return false;
    all->instances = arena_allocate(&input->arena, all->rows.count, sizeof *all->instances, error);
    return all->instances && parallel_try_ranges(input->host, all->rows.count, INSTANCES_PER_TASK,
                                                 read_placed, all, error);
}

catalog_instance *query_read_scene(wire_input *input, size_t limit, size_t *count,
                                   octray_error *error) {
    wire_value list = wire_get(&input->options, "instances");
    placing all = {0};
    if (!wire_read_text(wire_get(&input->options, "mesh"), &all.mesh, error) ||
        !skip_summary(&input->options, error) ||
        !wire_rows_open(&all.rows, input, &placements, error))
        return NULL;
    if (!all.rows.given)
        return wire_require(list, error) ? query_read_instances(list, all.mesh, limit, count, error)
                                         : NULL;
    if (wire_given(list)) {
        wire_error_set(list, error, "cannot be given together with points");
        return NULL;
    }
    *count = all.rows.count;
    return place_on_points(input, &all, limit, error) ? all.instances : NULL;
}
