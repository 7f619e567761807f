#include "geometry/scatter/weights.h"

#include "geometry/scene/normals.h"

/* A cell over more of a map than this is not worth reading, since its halves will be. */
enum {
    MAX_VALUES_READ = 256
};

static bool check_length(const octray_weights *given, const octray_scene_facts *scene,
                         octray_error *error) {
    bool per_vertex = given->kind == OCTRAY_WEIGHTS_VERTEX;
    const char *name = per_vertex ? "vertex" : "triangle";
    if (scene->model_count > 1)
        return octray_fail(
            error, OCTRAY_INVALID,
            "weights by %s fit one mesh, but the scene has %zu; use a map or a color", name,
            scene->model_count);
    if (scene->model_count == 0)
        return true;
    const octray_mesh *mesh = &scene->models[0]->mesh;
    size_t needed = per_vertex ? mesh->vertex_count : mesh->triangle_count;
    return given->count == needed ||
           octray_fail(error, OCTRAY_INVALID,
                       "there are %zu weights, but the mesh needs %zu: one for each %s",
                       given->count, needed, name);
}

static bool check_map(const octray_weights *map, octray_error *error) {
    if (map->count == 0 || map->columns == 0 || map->count % map->columns != 0)
        return octray_fail(error, OCTRAY_INVALID, "a map needs rows of values, all of one length");
    if (map->axes[0] > 2 || map->axes[1] > 2 || map->axes[0] == map->axes[1])
        return octray_fail(error, OCTRAY_INVALID, "a map needs two different axes");
    for (size_t i = 0; i < 2; i++)
        if (!(map->min[i] < map->max[i] && isfinite(map->max[i] - map->min[i])))
            return octray_fail(error, OCTRAY_INVALID,
                               "a map's min must be below its max, but they are %g and %g",
                               map->min[i], map->max[i]);
    return true;
}

static bool check_colors(const octray_weights *given, const octray_scene_facts *scene,
                         octray_error *error) {
    if (given->channel > 3)
        return octray_fail(error, OCTRAY_INVALID, "a color has no channel %zu", given->channel);
    for (size_t m = 0; m < scene->model_count; m++)
        if (!scene->models[m]->mesh.colors.values)
            return octray_fail(error, OCTRAY_INVALID,
                               "weights by color need colors, but %s has none",
                               scene->model_count > 1 ? "a mesh in the scene" : "the mesh");
    return true;
}

static bool find_most(weight_field *field, octray_error *error) {
    double most = 0;
    for (size_t i = 0; i < field->given.count; i++) {
        double value = field->given.values[i];
        if (!(value >= 0 && isfinite(value)))
            return octray_fail(error, OCTRAY_INVALID,
                               "weight %zu is %g, but must be finite and not negative", i, value);
        most = max_double(most, value);
    }
    field->most = most > 0 ? most : 1;
    return true;
}

bool weights_init(weight_field *field, const octray_weights *given, const octray_scene *scene,
                  bool mask, octray_error *error) {
    static const char *const names[] = {"", "vertex", "triangle", "color", "map"};
    *field = (weight_field){*given, 1, mask};
    bool ok = true;
    if (given->kind == OCTRAY_WEIGHTS_COLOR)
        ok = check_colors(given, &scene->facts, error);
    else if (given->kind == OCTRAY_WEIGHTS_MAP)
        ok = check_map(given, error) && find_most(field, error);
    else if (given->kind != OCTRAY_WEIGHTS_NONE)
        ok = check_length(given, &scene->facts, error) && find_most(field, error);
    if (!ok)
        octray_error_point_at(error, "/weights/%s", names[given->kind]);
    return ok;
}

static double share_of(const weight_field *field, double weight) {
    return field->mask ? weight > 0 : clamp(weight / field->most, 0, 1);
}

static double corner_weight(const octray_weights *given, const world_triangle *f, size_t corner) {
    size_t triangle = (size_t)f->triangle;
    if (given->kind == OCTRAY_WEIGHTS_TRIANGLE)
        return given->values[triangle];
    if (given->kind == OCTRAY_WEIGHTS_VERTEX)
        return given->values[f->mesh->triangles[triangle][corner]];
    const float *color = octray_corner_values(f->mesh, &f->mesh->colors, 4, triangle, corner);
    return color ? color[given->channel] : 0;
}

static double mesh_weight(const octray_weights *given, const world_triangle *f, vec2 at) {
    double first = corner_weight(given, f, 0);
    return first + (corner_weight(given, f, 1) - first) * at.u +
           (corner_weight(given, f, 2) - first) * at.v;
}

/* From 0 at the map's min to 1 at its max, along its first or second axis. */
static double map_fraction(const octray_weights *map, size_t side, const double position[3]) {
    return (position[map->axes[side]] - map->min[side]) / (map->max[side] - map->min[side]);
}

static double blend(double a, double b, double share) {
    return a + (b - a) * share;
}

/* Both coordinates count values, and lie within the map. */
static double map_value(const octray_weights *map, double x, double y) {
    int64_t column = (int64_t)x, row = (int64_t)y;
    double across = x - (double)column, down = y - (double)row;
    const double *above = &map->values[(size_t)row * map->columns + (size_t)column];
    const double *below = down > 0 ? above + map->columns : above;
    size_t right = across > 0;
    return blend(blend(above[0], above[right], across), blend(below[0], below[right], across),
                 down);
}

static double map_last(const octray_weights *map, size_t side) {
    size_t count = side == 0 ? map->columns : map->count / map->columns;
    return (double)(count - 1);
}

double weights_at(const weight_field *field, const world_triangle *f, vec2 at, vec3 position) {
    const octray_weights *given = &field->given;
    if (given->kind != OCTRAY_WEIGHTS_MAP)
        return share_of(field, mesh_weight(given, f, at));
    double p[3];
    vec3_store(p, position);
    double x = map_fraction(given, 0, p), y = map_fraction(given, 1, p);
    if (!(x >= 0 && x <= 1 && y >= 0 && y <= 1))
        return 0;
    return share_of(field, map_value(given, x * map_last(given, 0), y * map_last(given, 1)));
}

static octray_range range_with(octray_range range, double value) {
    return (octray_range){min_double(range.min, value), max_double(range.max, value)};
}

/* A bilinear function is largest and least at corners: of the box, or where values lie. */
static octray_range map_range(const weight_field *field, const octray_box *box) {
    const octray_weights *map = &field->given;
    octray_range range = {INFINITY, 0};
    double low[2], high[2];
    for (size_t side = 0; side < 2; side++) {
        double from = map_fraction(map, side, box->min), to = map_fraction(map, side, box->max);
        if (to < 0 || from > 1 || (from < to && (to == 0 || from == 1)))
            return (octray_range){0, 0};
        if (from < 0 || to > 1)
            range.min = 0;
        low[side] = max_double(from, 0) * map_last(map, side);
        high[side] = min_double(to, 1) * map_last(map, side);
    }
    if ((high[0] - low[0] + 2) * (high[1] - low[1] + 2) > MAX_VALUES_READ)
        return (octray_range){0, field->most};
    for (int64_t row = (int64_t)low[1]; (double)(row - 1) < high[1]; row++)
        for (int64_t column = (int64_t)low[0]; (double)(column - 1) < high[0]; column++)
            range = range_with(range, map_value(map, clamp((double)column, low[0], high[0]),
                                                clamp((double)row, low[1], high[1])));
    return range;
}

octray_range weights_over(const weight_field *field, const world_triangle *f,
                          const cell_corners *extent) {
    octray_range range = {INFINITY, 0};
    if (field->given.kind == OCTRAY_WEIGHTS_MAP)
        range = map_range(field, &extent->box);
    else
        for (size_t i = 0; i < 4; i++)
            range = range_with(range, mesh_weight(&field->given, f, extent->at[i]));
    return (octray_range){share_of(field, range.min), share_of(field, range.max)};
}
