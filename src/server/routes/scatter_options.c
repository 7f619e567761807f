#include "server/routes/scatter_options.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_LAYER_NAME = 64 /* in bytes; all of them may go into one header */
};

static const char *const range_keys[] = {"min", "max", NULL};

/* A count or a density replaces either. */
static bool read_amount(const wire_object *object, octray_scatter_options *options,
                        octray_error *error) {
    static const char *const distributions[] = {"random", "even", NULL};
    wire_value count = wire_get(object, "count"), density = wire_get(object, "density");
    int distribution = options->even;
    if (!wire_not_both(count, density, error) ||
        !wire_read_size(count, 0, &options->count, error) ||
        !wire_read_number(density, &wire_not_negative, &options->density, error) ||
        !wire_read_number(wire_get(object, "min_distance"), &wire_not_negative,
                          &options->min_distance, error) ||
        !wire_read_choice(wire_get(object, "distribution"), distributions, &distribution, error))
        return false;
    options->even = distribution == 1;
    options->amount = wire_given(count)     ? OCTRAY_BY_COUNT
                      : wire_given(density) ? OCTRAY_BY_DENSITY
                                            : options->amount;
    return true;
}

/* {"min": a, "max": b} with either left out, or [a, b]. */
static bool read_range(wire_value value, octray_range *range, octray_error *error) {
    if (wire_kind(value) == JSON_ARRAY) {
        double ends[2];
        if (!wire_read_vector(value, 2, ends, error))
            return false;
        *range = (octray_range){ends[0], ends[1]};
        return true;
    }
    wire_object ends;
    return wire_read_object(value, range_keys, &ends, error) &&
           wire_read_number(wire_get(&ends, "min"), &wire_finite, &range->min, error) &&
           wire_read_number(wire_get(&ends, "max"), &wire_finite, &range->max, error);
}

static bool read_range_or_number(wire_value value, octray_range *range, octray_error *error) {
    if (wire_kind(value) != JSON_NUMBER)
        return read_range(value, range, error);
    bool ok = wire_read_number(value, &wire_finite, &range->min, error);
    range->max = range->min;
    return ok;
}

static bool read_region(query_state *query, octray_scatter_options *options, octray_error *error) {
    wire_value value = query_option(query, "region");
    if (!wire_given(value))
        return true;
    wire_object corners;
    octray_box *region = arena_allocate(&query->input.arena, 1, sizeof *region, error);
    options->region = region;
    return region && wire_read_object(value, range_keys, &corners, error) &&
           scatter_read_corners(&corners, 3, region->min, region->max, error);
}

static bool read_groups(query_state *query, wire_value list, octray_scatter_options *options,
                        octray_error *error) {
    wire_value *items;
    if (!wire_given(list))
        return true;
    if (!wire_read_items(list, &items, &options->group_count, error))
        return false;
    const char **names =
        arena_allocate(&query->input.arena, options->group_count, sizeof *names, error);
    options->groups = names;
    for (size_t i = 0; names && i < options->group_count; i++)
        if (!wire_read_text(items[i], &names[i], error))
            return false;
    return names != NULL;
}

static bool read_orient(wire_value value, octray_scatter_options *options, octray_error *error) {
    static const char *const keys[] = {"align", "yaw", "scale", "tilt", "sink", NULL};
    wire_object orient;
    return wire_read_object(value, keys, &orient, error) &&
           wire_read_number(wire_get(&orient, "align"), &wire_finite, &options->align, error) &&
           read_range_or_number(wire_get(&orient, "yaw"), &options->yaw, error) &&
           read_range_or_number(wire_get(&orient, "scale"), &options->scale, error) &&
           read_range_or_number(wire_get(&orient, "tilt"), &options->tilt, error) &&
           read_range_or_number(wire_get(&orient, "sink"), &options->sink, error);
}

/* The library takes 0 for none, so the least number stands in for a given 0. */
static bool read_tolerance(wire_value value, double *tolerance, octray_error *error) {
    bool ok = wire_read_number(value, &wire_not_negative, tolerance, error);
    if (wire_given(value) && *tolerance == 0)
        *tolerance = DBL_MIN;
    return ok;
}

static bool read_anchor(wire_value value, octray_scatter_options *options, octray_error *error) {
    static const char *const anchors[] = {"index", "position", NULL};
    int anchor = (int)options->anchor;
    bool ok = wire_read_choice(value, anchors, &anchor, error);
    options->anchor = (octray_anchor)anchor;
    return ok;
}

/* A key replaces its default whole, and takes none of that one's members. */
static void forget_replaced(const wire_object *object, octray_scatter_options *options) {
    octray_scatter_options plain = octray_scatter_defaults();
    if (wire_given(wire_get(object, "slope")))
        options->slope = plain.slope;
    if (wire_given(wire_get(object, "height")))
        options->height = plain.height;
    if (!wire_given(wire_get(object, "orient")))
        return;
    options->align = plain.align;
    options->yaw = plain.yaw;
    options->scale = plain.scale;
    options->tilt = plain.tilt;
    options->sink = plain.sink;
}

/* Reads the request's keys or a layer's, over what the options hold. */
static bool read_point_keys(scatter_sources *sources, const wire_object *object,
                            octray_scatter_options *options, octray_error *error) {
    forget_replaced(object, options);
    return read_amount(object, options, error) &&
           wire_read_seed(wire_get(object, "seed"), &options->seed, error) &&
           wire_read_vector(wire_get(object, "up"), 3, options->up, error) &&
           read_range(wire_get(object, "slope"), &options->slope, error) &&
           read_range(wire_get(object, "height"), &options->height, error) &&
           read_groups(sources->query, wire_get(object, "groups"), options, error) &&
           scatter_read_weights(sources, wire_get(object, "weights"), options, error) &&
           scatter_read_avoid(sources, wire_get(object, "avoid"), options, error) &&
           wire_read_flag(wire_get(object, "exposed"), &options->exposed, error) &&
           read_tolerance(wire_get(object, "tolerance"), &options->tolerance, error) &&
           read_anchor(wire_get(object, "anchor"), options, error) &&
           read_orient(wire_get(object, "orient"), options, error);
}

/* The object's own value, or else the request's. */
static wire_value inherited(const query_state *query, const wire_object *object, const char *key) {
    wire_value own = wire_get(object, key);
    return wire_given(own) ? own : query_option(query, key);
}

static bool check_point_keys(const query_state *query, const wire_object *object,
                             const octray_scatter_options *options, octray_error *error) {
    if (options->amount == OCTRAY_BY_FILLING &&
        !wire_given(inherited(query, object, "min_distance")) &&
        !wire_given(inherited(query, object, "radius")))
        return wire_fail(wire_get(object, "count"), error,
                         "is missing: give a count, a density or a min_distance");
    wire_value tolerance = wire_get(object, "tolerance");
    return !wire_given(tolerance) || options->exposed ||
           wire_fail(tolerance, error, "needs \"exposed\"");
}

static bool read_name(wire_value value, const char **name, octray_error *error) {
    return wire_require(value, error) && wire_read_text(value, name, error) &&
           (((*name)[0] && strlen(*name) <= LONGEST_LAYER_NAME) ||
            wire_fail(value, error, "must have from 1 to %d bytes", LONGEST_LAYER_NAME));
}

static bool read_near(wire_value value, octray_layer *layers, size_t index, octray_error *error) {
    static const char *const keys[] = {"layer", "max", NULL};
    wire_object near;
    const char *name = "";
    if (!wire_given(value))
        return true;
    if (!wire_read_object(value, keys, &near, error))
        return false;
    wire_value named = wire_get(&near, "layer"), max = wire_get(&near, "max");
    octray_layer *layer = &layers[index];
    if (!wire_require(named, error) || !wire_read_text(named, &name, error) ||
        !wire_require(max, error) ||
        !wire_read_number(max, &wire_positive, &layer->near_distance, error))
        return false;
    while (layer->near_layer < index && strcmp(layers[layer->near_layer].name, name) != 0)
        layer->near_layer++;
    return layer->near_layer < index ||
           wire_fail(named, error, "is \"%.64s\", but no earlier layer has that name", name);
}

static bool read_place(query_state *query, wire_value value, const char **place,
                       octray_error *error) {
    catalog_entry *entry = NULL;
    *place = NULL;
    if (!wire_given(value))
        return true;
    catalog_id *id = arena_allocate(&query->input.arena, 1, sizeof *id, error);
    if (!id || !query_acquire_stored(query, CATALOG_MESH, value, &entry, error))
        return false;
    *id = catalog_entry_id(entry);
    *place = id->text;
    catalog_release(query->call->catalog, entry);
    return true;
}

static bool read_layer(scatter_sources *sources, wire_value item, scatter_request *request,
                       size_t index, octray_error *error) {
    static const char *const keys[] = {SCATTER_POINT_KEYS, "name", "near", NULL};
    query_state *query = sources->query;
    wire_object *object = &request->objects[index];
    octray_layer *layer = &request->layers[index];
    *layer = (octray_layer){.options = request->options};
    layer->options.region = NULL;
    if (!wire_read_object(item, keys, object, error) ||
        !read_name(wire_get(object, "name"), &layer->name, error) ||
        !read_point_keys(sources, object, &layer->options, error) ||
        !check_point_keys(query, object, &layer->options, error))
        return false;
    request->is_oriented |= wire_given(wire_get(object, "orient"));
    request->casts_rays |= layer->options.exposed;
    return wire_read_number(inherited(query, object, "radius"), &wire_not_negative, &layer->radius,
                            error) &&
           read_near(wire_get(object, "near"), request->layers, index, error) &&
           read_place(query, inherited(query, object, "place"), &request->places[index], error);
}

static bool read_layers(scatter_sources *sources, wire_value list, scatter_request *request,
                        octray_error *error) {
    memory_arena *arena = &sources->query->input.arena;
    size_t count = wire_count(list);
    wire_value *items;
    if (count == 0 || count > OCTRAY_MAX_LAYERS)
        return wire_fail(list, error, "has %zu items, but needs 1 to %d", count, OCTRAY_MAX_LAYERS);
    bool ok = wire_read_items(list, &items, &request->layer_count, error) &&
              (request->layers = arena_allocate(arena, count, sizeof(octray_layer), error)) &&
              (request->places = arena_allocate(arena, count, sizeof(const char *), error)) &&
              (request->objects = arena_allocate(arena, count, sizeof(wire_object), error));
    for (size_t i = 0; ok && i < count; i++)
        ok = read_layer(sources, items[i], request, i, error);
    return ok;
}

bool scatter_read_request(scatter_sources *sources, scatter_request *request, octray_error *error) {
    static const char *const layer_keys[] = {"radius", "place", NULL};
    query_state *query = sources->query;
    wire_value layers = query_option(query, "layers");
    *request = (scatter_request){octray_scatter_defaults(), .is_layered = wire_given(layers),
                                 .is_oriented = wire_given(query_option(query, "orient"))};
    octray_scatter_options *options = &request->options;
    const double *up = query_default_up(query);
    if (up)
        memcpy(options->up, up, sizeof options->up);
    options->amount = OCTRAY_BY_FILLING;
    options->max_points = query->call->limits->rows;
    options->max_work = query->call->limits->work;
    if (!read_point_keys(sources, &query->input.options, options, error) ||
        !read_region(query, options, error))
        return false;
    if (request->is_layered)
        return read_layers(sources, layers, request, error);
    for (const char *const *key = layer_keys; *key; key++)
        if (wire_given(query_option(query, *key)))
            return wire_fail(query_option(query, *key), error, "needs \"layers\"");
    request->casts_rays = options->exposed;
    return check_point_keys(query, &query->input.options, options, error);
}

void scatter_place_error(const query_state *query, const scatter_request *request,
                         octray_error *error) {
    static const char prefix[] = "/layers/";
    if (strncmp(error->pointer, prefix, strlen(prefix)) != 0)
        return;
    char *rest, key[JSON_MAX_KEY];
    size_t index = strtoul(error->pointer + strlen(prefix), &rest, 10);
    if (!*rest)
        return;
    snprintf(key, sizeof key, "%.*s", (int)strcspn(rest + 1, "/"), rest + 1);
    if (!wire_given(wire_get(&request->objects[index], key)) &&
        wire_given(query_option(query, key)))
        memmove(error->pointer, rest, strlen(rest) + 1);
}
