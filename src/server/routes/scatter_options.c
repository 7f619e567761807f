#include "server/routes/scatter_options.h"

#include <string.h>

static const char *const range_keys[] = {"min", "max", NULL};

static bool read_amount(query_state *query, octray_scatter_options *options, octray_error *error) {
    static const char *const distributions[] = {"random", "even", NULL};
    wire_value count = query_option(query, "count"), density = query_option(query, "density");
    wire_value min_distance = query_option(query, "min_distance");
    int distribution = 0;
    if (!wire_not_both(count, density, error) ||
        !wire_read_size(count, 0, &options->count, error) ||
        !wire_read_number(density, &wire_not_negative, &options->density, error) ||
        !wire_read_number(min_distance, &wire_not_negative, &options->min_distance, error) ||
        !wire_read_choice(query_option(query, "distribution"), distributions, &distribution, error))
        return false;
    options->even = distribution == 1;
    options->amount = wire_given(count)     ? OCTRAY_BY_COUNT
                      : wire_given(density) ? OCTRAY_BY_DENSITY
                                            : OCTRAY_BY_FILLING;
    return options->amount != OCTRAY_BY_FILLING || wire_given(min_distance) ||
           wire_fail(count, error, "is missing: give a count, a density or a min_distance");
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

static bool read_corners(const wire_object *object, size_t width, double *min, double *max,
                         octray_error *error) {
    wire_value low = wire_get(object, "min"), high = wire_get(object, "max");
    return wire_require(low, error) && wire_require(high, error) &&
           wire_read_vector(low, width, min, error) && wire_read_vector(high, width, max, error);
}

static bool read_region(query_state *query, octray_scatter_options *options, octray_error *error) {
    wire_value value = query_option(query, "region");
    if (!wire_given(value))
        return true;
    wire_object corners;
    octray_box *region = arena_allocate(&query->input.arena, 1, sizeof *region, error);
    options->region = region;
    return region && wire_read_object(value, range_keys, &corners, error) &&
           read_corners(&corners, 3, region->min, region->max, error);
}

static bool read_groups(query_state *query, octray_scatter_options *options, octray_error *error) {
    wire_value list = query_option(query, "groups"), *items;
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

static bool read_map_values(query_state *query, wire_value values, octray_weights *map,
                            octray_error *error) {
    wire_value *rows;
    size_t row_count;
    if (!wire_require(values, error) || !wire_read_items(values, &rows, &row_count, error))
        return false;
    /* Every row's length is checked first, since the room asked for is their product. */
    for (size_t row = 0; row < row_count; row++) {
        if (wire_kind(rows[row]) != JSON_ARRAY)
            return wire_fail_kind(rows[row], "a row of numbers", error);
        size_t length = wire_count(rows[row]);
        if (row > 0 && length != map->columns)
            return wire_fail(rows[row], error, "has %zu values, but the first row has %zu", length,
                             map->columns);
        map->columns = length;
    }
    map->count = row_count * map->columns;
    double *numbers = arena_allocate(&query->input.arena, map->count, sizeof *numbers, error);
    map->values = numbers;
    for (size_t row = 0; numbers && row < row_count; row++) {
        json_scanner scanner = wire_scanner(rows[row], error);
        if (!octray_keep_going(query->call->host, error) ||
            !wire_scan_numbers(values.document, &scanner, map->columns, &wire_not_negative,
                               numbers + row * map->columns))
            return false;
    }
    return numbers != NULL;
}

static bool read_map(query_state *query, wire_value value, octray_weights *map,
                     octray_error *error) {
    static const char *const keys[] = {"axes", "min", "max", "values", NULL};
    static const char *const planes[] = {"xz", "xy", "yz", "zx", "yx", "zy", NULL};
    wire_object object;
    int plane = 0;
    if (!wire_read_object(value, keys, &object, error) ||
        !wire_read_choice(wire_get(&object, "axes"), planes, &plane, error))
        return false;
    map->axes[0] = (size_t)(planes[plane][0] - 'x');
    map->axes[1] = (size_t)(planes[plane][1] - 'x');
    return read_corners(&object, 2, map->min, map->max, error) &&
           read_map_values(query, wire_get(&object, "values"), map, error);
}

static bool read_weights(query_state *query, octray_weights *weights, octray_error *error) {
    /* In the order of `octray_weights_kind`. */
    static const char *const kinds[] = {"vertex", "triangle", "color", "map", NULL};
    static const char *const channels[] = {"r", "g", "b", "a", NULL};
    wire_value all = query_option(query, "weights"), chosen = {0};
    wire_object object;
    if (!wire_read_object(all, kinds, &object, error))
        return false;
    for (size_t i = 0; kinds[i]; i++) {
        wire_value value = wire_get(&object, kinds[i]);
        if (!wire_given(value))
            continue;
        if (!wire_not_both(chosen, value, error))
            return false;
        chosen = value;
        weights->kind = (octray_weights_kind)(OCTRAY_WEIGHTS_VERTEX + i);
    }
    if (weights->kind == OCTRAY_WEIGHTS_MAP)
        return read_map(query, chosen, weights, error);
    int channel = 0;
    double *values = NULL;
    bool ok =
        weights->kind == OCTRAY_WEIGHTS_COLOR
            ? wire_read_choice(chosen, channels, &channel, error)
            : wire_read_numbers(chosen, 1, &wire_not_negative, &values, &weights->count, error);
    weights->channel = (size_t)channel;
    weights->values = values;
    return ok;
}

typedef struct capsule_list {
    octray_capsule *items;
    size_t count, capacity;
} capsule_list;

/* A ball is a path of one point. */
static bool add_capsules(query_state *query, wire_value item, capsule_list *list,
                         octray_error *error) {
    static const char *const keys[] = {"point", "path", "radius", NULL};
    wire_object object;
    if (!wire_read_object(item, keys, &object, error))
        return false;
    wire_value point = wire_get(&object, "point"), path = wire_get(&object, "path");
    if (!wire_given(point) && !wire_given(path))
        return wire_fail(item, error, "needs a \"point\" or a \"path\"");
    double radius = 0, centre[3] = {0}, *stops = centre;
    size_t count = 1;
    if (!wire_not_both(point, path, error) || !wire_require(wire_get(&object, "radius"), error) ||
        !wire_read_number(wire_get(&object, "radius"), &wire_not_negative, &radius, error) ||
        !(wire_given(point) ? wire_read_vector(point, 3, centre, error)
                            : wire_read_numbers(path, 3, &wire_finite, &stops, &count, error)) ||
        !query_check_size(query, list->count + count, 1, error) ||
        !octray_grow(query->call->host, &list->items, &list->capacity, list->count + count,
                     sizeof(octray_capsule), error))
        return false;
    for (size_t to = count > 1; to < count; to++) {
        octray_capsule *capsule = &list->items[list->count++];
        memcpy(capsule->from, stops + 3 * (to - (count > 1)), sizeof capsule->from);
        memcpy(capsule->to, stops + 3 * to, sizeof capsule->to);
        capsule->radius = radius;
    }
    return true;
}

static bool read_avoid(query_state *query, octray_scatter_options *options, octray_error *error) {
    const octray_host *host = query->call->host;
    wire_value *items;
    size_t count = 0;
    capsule_list list = {0};
    bool ok = wire_read_items(query_option(query, "avoid"), &items, &count, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = octray_keep_going(host, error) && add_capsules(query, items[i], &list, error);
    if (!ok || !list.items) {
        octray_free(host, list.items);
        return ok;
    }
    options->avoid = arena_keep(&query->input.arena, list.items, error);
    options->avoid_count = list.count;
    return options->avoid != NULL;
}

static bool read_orient(query_state *query, octray_scatter_options *options, octray_error *error) {
    static const char *const keys[] = {"align", "yaw", "scale", NULL};
    wire_object orient;
    return wire_read_object(query_option(query, "orient"), keys, &orient, error) &&
           wire_read_number(wire_get(&orient, "align"), &wire_finite, &options->align, error) &&
           read_range_or_number(wire_get(&orient, "yaw"), &options->yaw, error) &&
           read_range_or_number(wire_get(&orient, "scale"), &options->scale, error);
}

static bool read_exposed(const query_state *query, octray_scatter_options *options,
                         octray_error *error) {
    return wire_read_flag(query_option(query, "exposed"), &options->exposed, error) &&
           query_read_tolerance(query, &options->tolerance, error) &&
           (options->tolerance == 0 || options->exposed ||
            wire_fail(query_option(query, "tolerance"), error, "needs \"exposed\""));
}

bool scatter_read_options(query_state *query, octray_scatter_options *options,
                          octray_error *error) {
    *options = octray_scatter_defaults();
    const double *up = query_default_up(query);
    if (up)
        memcpy(options->up, up, sizeof options->up);
    options->max_points = query->call->limits->rows;
    options->max_work = query->call->limits->work;
    return read_amount(query, options, error) &&
           wire_read_seed(query_option(query, "seed"), &options->seed, error) &&
           wire_read_vector(query_option(query, "up"), 3, options->up, error) &&
           read_range(query_option(query, "slope"), &options->slope, error) &&
           read_range(query_option(query, "height"), &options->height, error) &&
           read_groups(query, options, error) && read_weights(query, &options->weights, error) &&
           read_avoid(query, options, error) && read_exposed(query, options, error) &&
           read_region(query, options, error) && read_orient(query, options, error);
}
