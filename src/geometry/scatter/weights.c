#include "geometry/scatter/weights.h"

#include <float.h>

#include "geometry/scatter/mask.h"
#include "geometry/scatter/noise.h"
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

static bool check_layout(const octray_weights *map, octray_error *error) {
    if (map->axes[0] > 2 || map->axes[1] > 2 || map->axes[0] == map->axes[1])
        return octray_fail(error, OCTRAY_INVALID, "a map needs two different axes");
    for (size_t i = 0; i < 2; i++)
        if (!(map->min[i] < map->max[i] && isfinite(map->max[i] - map->min[i])))
            return octray_fail(error, OCTRAY_INVALID,
                               "a map's min must be below its max, but they are %g and %g",
                               map->min[i], map->max[i]);
    return true;
}

static bool check_colors(const octray_scene_facts *scene, octray_error *error) {
    for (size_t m = 0; m < scene->model_count; m++)
        if (!scene->models[m]->mesh.colors.values)
            return octray_fail(error, OCTRAY_INVALID,
                               "weights by color need colors, but %s has none",
                               scene->model_count > 1 ? "a mesh in the scene" : "the mesh");
    return true;
}

static bool check_uvs(const octray_scene_facts *scene, octray_error *error) {
    for (size_t m = 0; m < scene->model_count; m++)
        if (!scene->models[m]->mesh.uvs.values)
            return octray_fail(error, OCTRAY_INVALID,
                               "%s has no UVs; lay the image on the map with axes, min and max",
                               scene->model_count > 1 ? "a mesh in the scene" : "the mesh");
    return true;
}

static bool find_most(weight_factor *field, octray_error *error) {
    double most = 0;
    for (size_t i = 0; i < field->given->count; i++) {
        double value = field->given->values[i];
        if (!(value >= 0 && isfinite(value)))
            return octray_fail(error, OCTRAY_INVALID,
                               "weight %zu is %g, but must be finite and not negative", i, value);
        most = max_double(most, value);
    }
    field->most = most > 0 ? most : 1;
    return true;
}

static bool check_factor(weight_factor *factor, const octray_scene_facts *scene,
                         octray_error *error) {
    const octray_weights *given = factor->given;
    if (given->channel > 3)
        return octray_fail(error, OCTRAY_INVALID, "a color has no channel %zu", given->channel);
    switch (given->kind) {
    case OCTRAY_WEIGHTS_COLOR:
        return check_colors(scene, error);
    case OCTRAY_WEIGHTS_MAP:
        if (given->count == 0 || given->columns == 0 || given->count % given->columns != 0)
            return octray_fail(error, OCTRAY_INVALID,
                               "a map needs rows of values, all of one length");
        return check_layout(given, error) && find_most(factor, error);
    case OCTRAY_WEIGHTS_MASK:
        return check_layout(given, error);
    case OCTRAY_WEIGHTS_UV_MASK:
        return check_uvs(scene, error);
    case OCTRAY_WEIGHTS_NOISE:
        return (given->size >= 1 / MAX_COORDINATE && given->size <= MAX_COORDINATE) ||
               octray_fail(error, OCTRAY_INVALID,
                           "the noise's size is %g, but must be from %g to %g", given->size,
                           1 / MAX_COORDINATE, MAX_COORDINATE);
    default:
        return check_length(given, scene, error) && find_most(factor, error);
    }
}

static bool add_factor(weight_field *field, const octray_weights *given, uint64_t seed,
                       const octray_scene *scene, octray_error *error) {
    static const char *const names[] = {"",    "vertex", "triangle", "color",
                                        "map", "image",  "image",    "noise"};
    if (given->kind == OCTRAY_WEIGHTS_NONE)
        return true;
    weight_factor factor = {given, 1,
                            stream_key(given->has_seed ? given->seed : seed, STREAM_NOISE)};
    if (field->count == OCTRAY_MAX_WEIGHTS)
        return octray_fail(error, OCTRAY_INVALID, "at most %d weights can multiply",
                           OCTRAY_MAX_WEIGHTS);
    if (!check_factor(&factor, &scene->facts, error)) {
        octray_error_point_at(error, "/%s", names[given->kind]);
        return false;
    }
    field->factors[field->count++] = factor;
    field->most = min_double(field->most * factor.most, DBL_MAX);
    return true;
}

bool weights_init(weight_field *field, const octray_scatter_options *options,
                  const octray_scene *scene, octray_error *error) {
    *field = (weight_field){.most = 1, .binary = options->amount == OCTRAY_BY_FILLING};
    for (size_t i = 0; i <= options->more_weight_count; i++) {
        const octray_weights *given = i == 0 ? &options->weights : &options->more_weights[i - 1];
        if (add_factor(field, given, options->seed, scene, error))
            continue;
        octray_error cause = *error;
        if (i == 0)
            octray_error_point_at(error, "/weights%s", cause.pointer);
        else
            octray_error_point_at(error, "/weights/%zu%s", i - 1, cause.pointer);
        return false;
    }
    return true;
}

static double share_of(const weight_field *field, const weight_factor *factor, double weight) {
    return field->binary ? weight > 0 : clamp(weight / factor->most, 0, 1);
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
    if (map->kind != OCTRAY_WEIGHTS_MAP)
        return (double)(map->mask->levels->size[side] - 1);
    size_t count = side == 0 ? map->columns : map->count / map->columns;
    return (double)(count - 1);
}

static double map_weight(const octray_weights *map, vec3 position) {
    double p[3];
    vec3_store(p, position);
    double x = map_fraction(map, 0, p), y = map_fraction(map, 1, p);
    if (!(x >= 0 && x <= 1 && y >= 0 && y <= 1))
        return 0;
    double place[2] = {x * map_last(map, 0), y * map_last(map, 1)};
    return map->kind == OCTRAY_WEIGHTS_MAP ? map_value(map, place[0], place[1])
                                           : mask_at(map->mask, map->channel, place);
}

/* With v running down the picture. False if a corner has none. */
static bool uv_at(const world_triangle *f, vec2 at, double uv[2]) {
    const float *corners[3];
    for (size_t i = 0; i < 3; i++)
        if (!(corners[i] = octray_corner_values(f->mesh, &f->mesh->uvs, 2, (size_t)f->triangle, i)))
            return false;
    for (size_t side = 0; side < 2; side++) {
        double first = corners[0][side];
        uv[side] = first + (corners[1][side] - first) * at.u + (corners[2][side] - first) * at.v;
    }
    uv[1] = f->mesh->v_runs_down ? uv[1] : 1 - uv[1];
    return isfinite(uv[0] + uv[1]);
}

static double wrapped(double coordinate) {
    return coordinate >= 0 && coordinate <= 1 ? coordinate : coordinate - floor(coordinate);
}

/* A border is not blended with the opposite one, since a terrain's mask does not repeat. */
static double pixel_place(const octray_weights *image, size_t side, double coordinate) {
    double last = map_last(image, side);
    return clamp(coordinate * (last + 1) - 0.5, 0, last);
}

static double uv_weight(const octray_weights *image, const world_triangle *f, vec2 at) {
    double place[2];
    if (!uv_at(f, at, place))
        return 0;
    for (size_t side = 0; side < 2; side++)
        place[side] = pixel_place(image, side, wrapped(place[side]));
    return mask_at(image->mask, image->channel, place);
}

static double factor_at(const weight_factor *factor, const world_triangle *f, vec2 at,
                        vec3 position) {
    const octray_weights *given = factor->given;
    switch (given->kind) {
    case OCTRAY_WEIGHTS_MAP:
    case OCTRAY_WEIGHTS_MASK:
        return map_weight(given, position);
    case OCTRAY_WEIGHTS_UV_MASK:
        return uv_weight(given, f, at);
    case OCTRAY_WEIGHTS_NOISE:
        return noise_at(factor->key, vec3_scale(position, 1 / given->size));
    default:
        return mesh_weight(given, f, at);
    }
}

double weights_at(const weight_field *field, const world_triangle *f, vec2 at, vec3 position) {
    double product = 1;
    for (size_t i = 0; i < field->count && product > 0; i++)
        product *=
            share_of(field, &field->factors[i], factor_at(&field->factors[i], f, at, position));
    return product;
}

double weights_chance(const weight_field *field, const world_triangle *f, vec2 at, vec3 position) {
    double product = 1;
    for (const weight_factor *factor = field->factors; factor < field->factors + field->count;
         factor++)
        product *= clamp(factor_at(factor, f, at, position) / max_double(factor->most, 1), 0, 1);
    return product;
}

static octray_range range_with(octray_range range, double value) {
    return (octray_range){min_double(range.min, value), max_double(range.max, value)};
}

/* A bilinear function is largest and least at corners: of the box, or where values lie. */
static octray_range map_range(const weight_factor *field, const octray_box *box) {
    const octray_weights *map = field->given;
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
    if (map->kind == OCTRAY_WEIGHTS_MASK)
        return (octray_range){0, mask_most(map->mask, map->channel, low, high)};
    if ((high[0] - low[0] + 2) * (high[1] - low[1] + 2) > MAX_VALUES_READ)
        return (octray_range){0, field->most};
    for (int64_t row = (int64_t)low[1]; (double)(row - 1) < high[1]; row++)
        for (int64_t column = (int64_t)low[0]; (double)(column - 1) < high[0]; column++)
            range = range_with(range, map_value(map, clamp((double)column, low[0], high[0]),
                                                clamp((double)row, low[1], high[1])));
    return range;
}

/* The one or two stretches of the picture that a range of a coordinate wraps to. */
static size_t wrap_range(octray_range range, octray_range parts[2]) {
    /* A cell that ends on a border, give or take rounding, does not reach the opposite one. */
    double inset = 0x1p-30 * (range.max - range.min);
    double low = range.min + inset, high = range.max - inset;
    parts[0] = high - low < 1 ? (octray_range){wrapped(low), wrapped(high)} : (octray_range){0, 1};
    if (parts[0].min <= parts[0].max)
        return 1;
    parts[1] = (octray_range){0, parts[0].max};
    parts[0].max = 1;
    return 2;
}

static double uv_most(const octray_weights *image, const world_triangle *f,
                      const cell_corners *extent) {
    octray_range sides[2] = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}}, parts[2][2];
    for (size_t i = 0; i < 4; i++) {
        double uv[2];
        if (!uv_at(f, extent->at[i], uv))
            return 0;
        sides[0] = range_with(sides[0], uv[0]);
        sides[1] = range_with(sides[1], uv[1]);
    }
    size_t columns = wrap_range(sides[0], parts[0]), rows = wrap_range(sides[1], parts[1]);
    double most = 0;
    for (const octray_range *v = parts[1]; v < parts[1] + rows; v++)
        for (const octray_range *u = parts[0]; u < parts[0] + columns; u++) {
            double low[2] = {pixel_place(image, 0, u->min), pixel_place(image, 1, v->min)};
            double high[2] = {pixel_place(image, 0, u->max), pixel_place(image, 1, v->max)};
            most = max_double(most, mask_most(image->mask, image->channel, low, high));
        }
    return most;
}

static octray_range factor_over(const weight_factor *factor, const world_triangle *f,
                                const cell_corners *extent) {
    const octray_weights *given = factor->given;
    octray_range range = {INFINITY, 0};
    switch (given->kind) {
    case OCTRAY_WEIGHTS_MAP:
    case OCTRAY_WEIGHTS_MASK:
        return map_range(factor, &extent->box);
    case OCTRAY_WEIGHTS_UV_MASK:
        return (octray_range){0, uv_most(given, f, extent)};
    case OCTRAY_WEIGHTS_NOISE:
        return noise_around(factor->key, vec3_scale(box_centre(extent->box), 1 / given->size),
                            vec3_length(box_size(extent->box)) / 2 / given->size);
    default:
        for (size_t i = 0; i < 4; i++)
            range = range_with(range, mesh_weight(given, f, extent->at[i]));
        return range;
    }
}

octray_range weights_over(const weight_field *field, const world_triangle *f,
                          const cell_corners *extent) {
    octray_range product = {1, 1};
    for (size_t i = 0; i < field->count && product.max > 0; i++) {
        octray_range range = factor_over(&field->factors[i], f, extent);
        product.min *= share_of(field, &field->factors[i], range.min);
        product.max *= share_of(field, &field->factors[i], range.max);
    }
    return product;
}
