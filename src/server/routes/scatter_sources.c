#include "server/routes/scatter_sources.h"

static const char *const channels[] = {"r", "g", "b", "a", NULL};
static const char *const planes[] = {"xz", "xy", "yz", "zx", "yx", "zy", NULL};

void scatter_sources_finish(scatter_sources *sources) {
    const server_call *call = sources->query->call;
    for (size_t i = 0; i < sources->count; i++)
        catalog_release(call->catalog, sources->entries[i]);
    octray_free(call->host, sources->entries);
}

/* A place for one more entry, which holds NULL. */
static catalog_entry **next_entry(scatter_sources *sources, octray_error *error) {
    if (!octray_grow(sources->query->call->host, &sources->entries, &sources->capacity,
                     sources->count + 1, sizeof(catalog_entry *), error))
        return NULL;
    sources->entries[sources->count] = NULL;
    return &sources->entries[sources->count++];
}

/* Gives the place in `keys` of the one that the object has, or -1 if it has none. */
static bool choose_one(const wire_object *object, const char *const *keys, int *choice,
                       octray_error *error) {
    *choice = -1;
    for (int i = 0; keys[i]; i++) {
        wire_value value = wire_get(object, keys[i]);
        if (*choice >= 0 && !wire_not_both(wire_get(object, keys[*choice]), value, error))
            return false;
        *choice = wire_given(value) ? i : *choice;
    }
    return true;
}

bool scatter_read_corners(const wire_object *object, size_t width, double *min, double *max,
                          octray_error *error) {
    wire_value low = wire_get(object, "min"), high = wire_get(object, "max");
    return wire_require(low, error) && wire_require(high, error) &&
           wire_read_vector(low, width, min, error) && wire_read_vector(high, width, max, error);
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

static bool read_layout(const wire_object *object, const char *plane, octray_weights *map,
                        octray_error *error) {
    map->axes[0] = (size_t)(plane[0] - 'x');
    map->axes[1] = (size_t)(plane[1] - 'x');
    return scatter_read_corners(object, 2, map->min, map->max, error);
}

static bool read_map(query_state *query, wire_value value, octray_weights *map,
                     octray_error *error) {
    static const char *const keys[] = {"axes", "min", "max", "values", NULL};
    wire_object object;
    int plane = 0;
    return wire_read_object(value, keys, &object, error) &&
           wire_read_choice(wire_get(&object, "axes"), planes, &plane, error) &&
           read_layout(&object, planes[plane], map, error) &&
           read_map_values(query, wire_get(&object, "values"), map, error);
}

static bool read_channel(wire_value value, octray_weights *weights, octray_error *error) {
    int channel = 0;
    bool ok = wire_read_choice(value, channels, &channel, error);
    weights->channel = (size_t)channel;
    return ok;
}

static bool read_image(scatter_sources *sources, const wire_object *object, octray_weights *image,
                       octray_error *error) {
    static const char *const layouts[] = {"uv", "xz", "xy", "yz", "zx", "yx", "zy", NULL};
    wire_value min = wire_get(object, "min"),
               corner = wire_given(min) ? min : wire_get(object, "max");
    int layout = wire_given(corner);
    if (!wire_read_choice(wire_get(object, "axes"), layouts, &layout, error) ||
        !read_channel(wire_get(object, "channel"), image, error))
        return false;
    if (layout == 0 && wire_given(corner))
        return wire_fail(corner, error, "is for an image on the map, but axes is \"uv\"");
    image->kind = layout == 0 ? OCTRAY_WEIGHTS_UV_MASK : OCTRAY_WEIGHTS_MASK;
    catalog_entry **entry = next_entry(sources, error);
    if (!entry || (layout > 0 && !read_layout(object, layouts[layout], image, error)) ||
        !query_acquire_stored(sources->query, CATALOG_IMAGE, wire_get(object, "image"), entry,
                              error))
        return false;
    image->mask = catalog_entry_mask(*entry);
    return true;
}

static bool read_noise(wire_value value, octray_weights *noise, octray_error *error) {
    static const char *const keys[] = {"size", "seed", NULL};
    wire_object object;
    if (!wire_read_object(value, keys, &object, error))
        return false;
    noise->has_seed = wire_given(wire_get(&object, "seed"));
    return wire_require(wire_get(&object, "size"), error) &&
           wire_read_number(wire_get(&object, "size"), &wire_positive, &noise->size, error) &&
           wire_read_seed(wire_get(&object, "seed"), &noise->seed, error);
}

#define WEIGHT_KINDS "vertex", "triangle", "color", "map", "image", "noise"
#define IMAGE_KEYS "channel", "axes", "min", "max"

static bool read_factor(scatter_sources *sources, wire_value item, octray_weights *weights,
                        octray_error *error) {
    static const char *const keys[] = {WEIGHT_KINDS, IMAGE_KEYS, NULL};
    static const char *const names[] = {WEIGHT_KINDS, NULL}, *const image_keys[] = {IMAGE_KEYS,
                                                                                    NULL};
    static const octray_weights_kind kinds[] = {OCTRAY_WEIGHTS_VERTEX, OCTRAY_WEIGHTS_TRIANGLE,
                                                OCTRAY_WEIGHTS_COLOR,  OCTRAY_WEIGHTS_MAP,
                                                OCTRAY_WEIGHTS_MASK,   OCTRAY_WEIGHTS_NOISE};
    wire_object object;
    int choice;
    if (!wire_read_object(item, keys, &object, error) ||
        !choose_one(&object, names, &choice, error))
        return false;
    *weights = (octray_weights){.kind = choice < 0 ? OCTRAY_WEIGHTS_NONE : kinds[choice]};
    if (weights->kind == OCTRAY_WEIGHTS_MASK)
        return read_image(sources, &object, weights, error);
    for (const char *const *key = image_keys; *key; key++)
        if (wire_given(wire_get(&object, *key)))
            return wire_fail(wire_get(&object, *key), error, "needs \"image\"");
    if (choice < 0)
        return true;
    wire_value value = wire_get(&object, names[choice]);
    if (weights->kind == OCTRAY_WEIGHTS_MAP)
        return read_map(sources->query, value, weights, error);
    if (weights->kind == OCTRAY_WEIGHTS_NOISE)
        return read_noise(value, weights, error);
    if (weights->kind == OCTRAY_WEIGHTS_COLOR)
        return read_channel(value, weights, error);
    double *values = NULL;
    bool ok = wire_read_numbers(value, 1, &wire_not_negative, &values, &weights->count, error);
    weights->values = values;
    return ok;
}

bool scatter_read_weights(scatter_sources *sources, wire_value value,
                          octray_scatter_options *options, octray_error *error) {
    if (!wire_given(value))
        return true;
    options->weights = (octray_weights){0};
    options->more_weight_count = 0;
    if (wire_kind(value) != JSON_ARRAY)
        return read_factor(sources, value, &options->weights, error);
    wire_value *items;
    size_t count = wire_count(value);
    if (count > OCTRAY_MAX_WEIGHTS)
        return wire_fail(value, error, "has %zu items; the most is %d", count, OCTRAY_MAX_WEIGHTS);
    octray_weights *factors =
        arena_allocate(&sources->query->input.arena, count, sizeof *factors, error);
    options->more_weights = factors;
    bool ok = factors && wire_read_items(value, &items, &options->more_weight_count, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_factor(sources, items[i], &factors[i], error);
    return ok;
}

/* Whether a point, or the first of a list of them, has two numbers. A flat list is in space. */
static bool is_on_map(wire_value points) {
    octray_error ignored;
    double pair[2];
    json_scanner scanner = wire_scanner(points, &ignored);
    wire_value first;
    if (wire_kind(points) != JSON_ARRAY || !json_take(&scanner, '[') ||
        !wire_scan_value(points.document, &scanner, &first))
        return false;
    wire_value point = wire_kind(first) == JSON_NUMBER ? points : first;
    return wire_kind(point) == JSON_ARRAY && wire_read_vector(point, 2, pair, &ignored);
}

static bool read_model(scatter_sources *sources, const wire_object *object,
                       octray_obstacle *obstacle, octray_error *error) {
    query_state *query = sources->query;
    catalog_entry **entry = next_entry(sources, error);
    octray_view *view = entry ? arena_allocate(&query->input.arena, 1, sizeof *view, error) : NULL;
    if (!view || !query_acquire(query, object, entry, error))
        return false;
    octray_view_init(view, catalog_entry_scene(*entry));
    obstacle->kind = OCTRAY_OBSTACLE_VIEW;
    obstacle->view = view;
    return wire_read_transform(wire_get(object, "transform"), &view->transform, error);
}

typedef enum shape_key {
    SHAPE_POINT,
    SHAPE_PATH,
    SHAPE_POLYGON,
    SHAPE_MESH,
    SHAPE_SCENE
} shape_key;

#define SHAPE_KEYS "point", "path", "polygon", "mesh", "scene"

static bool read_points(query_state *query, shape_key key, wire_value value,
                        octray_obstacle *obstacle, octray_error *error) {
    obstacle->kind = key == SHAPE_POLYGON ? OCTRAY_OBSTACLE_POLYGON
                     : is_on_map(value)   ? OCTRAY_OBSTACLE_MAP_PATH
                                          : OCTRAY_OBSTACLE_PATH;
    size_t width = obstacle->kind == OCTRAY_OBSTACLE_PATH ? 3 : 2;
    double *points = NULL;
    obstacle->count = 1;
    bool ok = key == SHAPE_POINT
                  ? (points = arena_allocate(&query->input.arena, width, sizeof *points, error)) &&
                        wire_read_vector(value, width, points, error)
                  : wire_read_numbers(value, width, &wire_finite, &points, &obstacle->count, error);
    obstacle->points = points;
    return ok;
}

static bool read_obstacle(scatter_sources *sources, wire_value item, octray_obstacle *obstacle,
                          octray_error *error) {
    static const char *const keys[] = {SHAPE_KEYS, "transform", "radius", "falloff", NULL};
    static const char *const shapes[] = {SHAPE_KEYS, NULL};
    wire_object object;
    int shape;
    *obstacle = (octray_obstacle){0};
    if (!wire_read_object(item, keys, &object, error) ||
        !choose_one(&object, shapes, &shape, error))
        return false;
    if (shape < 0)
        return wire_fail(
            item, error,
            "needs a \"point\" or a \"path\", or else a \"polygon\", a \"mesh\" or a \"scene\"");
    wire_value radius = wire_get(&object, "radius"), falloff = wire_get(&object, "falloff");
    wire_value transform = wire_get(&object, "transform");
    if ((shape < SHAPE_POLYGON && !wire_given(falloff) && !wire_require(radius, error)) ||
        !wire_read_number(radius, &wire_not_negative, &obstacle->radius, error) ||
        !wire_read_number(falloff, &wire_not_negative, &obstacle->falloff, error))
        return false;
    if (shape >= SHAPE_MESH)
        return read_model(sources, &object, obstacle, error);
    if (wire_given(transform))
        return wire_fail(transform, error, "needs \"mesh\" or \"scene\"");
    return read_points(sources->query, (shape_key)shape, wire_get(&object, shapes[shape]), obstacle,
                       error);
}

bool scatter_read_avoid(scatter_sources *sources, wire_value list, octray_scatter_options *options,
                        octray_error *error) {
    query_state *query = sources->query;
    wire_value *items;
    if (!wire_given(list))
        return true;
    if (!wire_read_items(list, &items, &options->obstacle_count, error))
        return false;
    octray_obstacle *obstacles =
        arena_allocate(&query->input.arena, options->obstacle_count, sizeof *obstacles, error);
    options->obstacles = obstacles;
    for (size_t i = 0, points = 0, models = 0; obstacles && i < options->obstacle_count; i++) {
        if (!octray_keep_going(query->call->host, error) ||
            !read_obstacle(sources, items[i], &obstacles[i], error) ||
            !query_check_size(query, points += obstacles[i].count, 1, error))
            return false;
        if (obstacles[i].view && ++models > SCATTER_MAX_AVOIDED_MODELS)
            return wire_fail(list, error,
                             "has more than %d meshes and scenes; make one scene of them",
                             SCATTER_MAX_AVOIDED_MODELS);
    }
    return obstacles != NULL;
}
