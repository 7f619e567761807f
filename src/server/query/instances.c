#include "server/query/instances.h"

#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "octray/scatter.h"
#include "wire/request/rows.h"

enum {
    INSTANCES_PER_TASK = 512
};

typedef struct listing {
    wire_value *items;
    const char *mesh;
    catalog_instance *instances;
    catalog_id *ids;
    bool takes_vertices; /* each item is then replaced with its "vertices" */
} listing;

static bool check_count(size_t count, size_t limit, octray_error *error) {
    return count <= limit ||
           octray_fail_limit(error, "instances", "there are %zu instances; the limit is %zu", count,
                             limit);
}

static bool read_listed(void *argument, size_t first, size_t end, octray_error *error) {
    static const char *const keys[] = {"vertices", "mesh", "transform", NULL};
    const listing *all = argument;
    for (size_t i = first; i < end; i++) {
        wire_object object;
        if (!wire_read_object(all->items[i], keys + !all->takes_vertices, &object, error))
            return false;
        all->items[i] = wire_get(&object, "vertices");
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

static catalog_instance *read_list(wire_value list, listing *all, size_t limit, size_t *count,
                                   octray_error *error) {
    memory_arena *arena = list.document->arena;
    bool ok = (wire_kind(list) == JSON_ARRAY || wire_fail_kind(list, "a list", error)) &&
              check_count(wire_count(list), limit, error) &&
              wire_read_items(list, &all->items, count, error) &&
              (all->instances = arena_allocate(arena, *count, sizeof *all->instances, error)) &&
              (all->ids = arena_allocate(arena, *count, sizeof *all->ids, error)) &&
              parallel_try_ranges(arena->host, *count, INSTANCES_PER_TASK, read_listed, all, error);
    return ok ? all->instances : NULL;
}

catalog_instance *query_read_instances(wire_value list, const char *mesh, size_t limit,
                                       size_t *count, octray_error *error) {
    return read_list(list, &(listing){.mesh = mesh}, limit, count, error);
}

catalog_instance *query_read_deforming(wire_value list, size_t limit, size_t *count,
                                       wire_value **vertices, octray_error *error) {
    listing all = {.takes_vertices = true};
    catalog_instance *instances = read_list(list, &all, limit, count, error);
    *vertices = all.items;
    return instances;
}

/* A scatter's row, as `placements` reads it. */
typedef struct placement {
    double point[3], rotation[4], scale, layer;
} placement;

static const wire_shape placements = {
    .option = "points",
    .parts = {{.key = "point", .width = 3, .range = &wire_finite, .plain = true},
              {.key = "rotation", .width = 4, .range = &wire_finite, .optional = true},
              {.key = "scale", .width = 1, .range = &wire_finite, .optional = true},
              {.key = "layer", .width = 1, .range = &wire_index, .optional = true}},
    .takes_replies = true,
    .takes_void = true,
};

typedef struct placed_layer {
    const char *mesh; /* or NULL */
    size_t end;       /* of its rows, by the layers' counts */
    wire_value place;
} placed_layer;

typedef struct placing {
    wire_rows rows;
    const char *mesh;
    placed_layer *layers; /* or NULL */
    size_t layer_count;
    catalog_instance *instances;
} placing;

/* A row that does not say its layer has that of its place in the list. */
static bool choose_mesh(const placing *all, size_t row, double given, octray_error *error) {
    size_t layer = isnan(given) ? 0 : (size_t)given;
    if (isnan(given) && all->layer_count > 1) {
        if (all->layers[all->layer_count - 1].end != all->rows.count)
            return wire_rows_fail(&all->rows, row, "layer", error,
                                  "is missing, and the layers' counts do not add up to the rows");
        while (all->layers[layer].end <= row)
            layer++;
    }
    if (layer >= all->layer_count)
        return wire_rows_fail(&all->rows, row, "layer", error, "is %zu, but there are %zu layers",
                              layer, all->layer_count);
    all->instances[row].mesh = all->layers[layer].mesh;
    return all->layers[layer].mesh ||
           wire_fail(all->layers[layer].place, error,
                     "is missing: give the layer a mesh, or ?mesh=ID for all that have none");
}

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
        if (all->layers && !choose_mesh(all, i, row->layer, error))
            return false;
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

static bool read_layers(wire_value list, placing *all, octray_error *error) {
    static const char *const keys[] = {"name", "place", "count", NULL};
    memory_arena *arena = list.document->arena;
    wire_value *items;
    if (wire_count(list) > OCTRAY_MAX_LAYERS)
        return wire_fail(list, error, "has %zu items; the most is %d", wire_count(list),
                         OCTRAY_MAX_LAYERS);
    if (!wire_read_items(list, &items, &all->layer_count, error) ||
        !(all->layers = arena_allocate(arena, all->layer_count, sizeof *all->layers, error)))
        return false;
    for (size_t i = 0, end = 0; i < all->layer_count; i++) {
        wire_object object;
        const char *name;
        double count = 0;
        if (!wire_read_object(items[i], keys, &object, error) ||
            !wire_read_text(wire_get(&object, "name"), &name, error) ||
            !wire_read_number(wire_get(&object, "count"), &wire_index, &count, error))
            return false;
        end += (size_t)count;
        all->layers[i] = (placed_layer){all->mesh, end, wire_get(&object, "place")};
        if (!wire_read_text(all->layers[i].place, &all->layers[i].mesh, error))
            return false;
    }
    return true;
}

/* Gives the listed instances, and then one for each row. */
static catalog_instance *place_on_points(wire_input *input, placing *all, size_t limit,
                                         size_t *count, octray_error *error) {
    wire_value list = wire_get(&input->options, "instances"),
               layers = wire_get(&input->options, "layers");
    const catalog_instance *listed = NULL;
    size_t first = 0;
    bool ok = wire_given(layers) ? read_layers(layers, all, error)
              : wire_given(list)
                  ? wire_fail(list, error, "cannot be given together with points")
                  : all->mesh ||
                        wire_fail(wire_get(&input->options, "mesh"), error,
                                  "is missing: give ?mesh=ID for the thing to put on the points");
    if (!ok || (wire_given(list) &&
                !(listed = query_read_instances(list, all->mesh, limit, &first, error))))
        return NULL;
    *count = first + all->rows.count;
    catalog_instance *instances =
        check_count(*count, limit, error)
            ? arena_allocate(&input->arena, *count, sizeof *instances, error)
            : NULL;
    if (!instances)
        return NULL;
    if (listed)
        memcpy(instances, listed, first * sizeof *instances);
    all->instances = instances + first;
    return parallel_try_ranges(input->host, all->rows.count, INSTANCES_PER_TASK, read_placed, all,
                               error)
               ? instances
               : NULL;
}

catalog_instance *query_read_scene(wire_input *input, size_t limit, size_t *count,
                                   octray_error *error) {
    wire_value list = wire_get(&input->options, "instances");
    placing all = {0};
    if (!wire_read_text(wire_get(&input->options, "mesh"), &all.mesh, error) ||
        !skip_summary(&input->options, error) ||
        !wire_rows_open(&all.rows, input, &placements, error))
        return NULL;
    if (all.rows.given)
        return place_on_points(input, &all, limit, count, error);
    wire_value layers = wire_get(&input->options, "layers");
    bool ok = wire_require(list, error) &&
              (!wire_given(layers) || wire_fail(layers, error, "needs \"points\""));
    return ok ? query_read_instances(list, all.mesh, limit, count, error) : NULL;
}
