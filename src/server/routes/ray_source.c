#include "server/routes/ray_source.h"

#include <math.h>

#include "math/vec3.h"

/* A row as the shapes below read it. What it lacks is NaN. */
typedef struct ray_row {
    double origin[3], direction[3], target[3];
    double min_distance, max_distance;
} ray_row;

/* A plain row ends in a direction, unless `targets` has taken its place. The points of a reply are
 * the end of the rays that the options leave open. */
static wire_shape shape_of_rays(bool has_origins, bool has_directions, bool has_targets) {
    return (wire_shape){
        .option = "rays",
        .parts = {{"origin", "origins", 3, &wire_finite, .plain = true},
                  {"direction", "directions", 3, &wire_finite, !has_targets, .optional = true},
                  {"target", "targets", 3, &wire_finite, has_targets, .optional = true},
                  {"min_distance", "min_distance", 1, &wire_not_negative, .optional = true},
                  {"max_distance", "max_distance", 1, &wire_distance, .optional = true}},
        .takes_replies = has_origins || has_directions || has_targets,
        .point_as = has_origins ? "target" : "origin",
        .takes_void = true,
    };
}

static const double default_fov = 60;

/* `usual_up` may be NULL. */
static bool read_camera(wire_value value, const double *usual_up, octray_camera *camera,
                        octray_error *error) {
    static const char *const keys[] = {"position", "target", "up",           "width",
                                       "height",   "fov",    "ortho_height", NULL};
    wire_object object;
    if (!wire_read_object(value, keys, &object, error))
        return false;
    wire_value position = wire_get(&object, "position"), target = wire_get(&object, "target");
    wire_value width = wire_get(&object, "width"), height = wire_get(&object, "height");
    wire_value fov = wire_get(&object, "fov"), ortho_height = wire_get(&object, "ortho_height");
    wire_value up = wire_get(&object, "up");
    octray_camera_settings settings = {.fov = default_fov};
    if (!wire_require(position, error) || !wire_require(target, error) ||
        !wire_require(width, error) || !wire_require(height, error) ||
        !wire_not_both(fov, ortho_height, error) ||
        !wire_read_vector(position, 3, settings.position, error) ||
        !wire_read_vector(target, 3, settings.target, error) ||
        !wire_read_vector(up, 3, settings.up, error) ||
        !wire_read_size(width, 1, &settings.width, error) ||
        !wire_read_size(height, 1, &settings.height, error) ||
        !wire_read_number(fov, &wire_finite, &settings.fov, error) ||
        !wire_read_number(ortho_height, &wire_positive, &settings.ortho_height, error))
        return false;
    if (wire_given(up) && vec3_max_abs(vec3_load(settings.up)) == 0)
        return wire_fail(up, error, "must not be zero");
    if (usual_up && !wire_given(up)) {
        octray_camera_settings upright = settings;
        vec3_store(upright.up, vec3_load(usual_up));
        /* A camera that looks along it falls back on the library's choice. */
        if (octray_camera_init(camera, &upright, error))
            return true;
    }
    return octray_camera_init(camera, &settings, error) || wire_fail_at(value, error);
}

static bool open_camera(ray_source *source, query_state *query, wire_value camera,
                        octray_error *error) {
    static const char *const rivals[] = {"rays", "origins", "directions", "targets"};
    for (size_t i = 0; i < sizeof rivals / sizeof *rivals; i++)
        if (!wire_not_both(camera, query_option(query, rivals[i]), error))
            return false;
    if (query->input.kind != WIRE_BODY_OPTIONS)
        return wire_fail(camera, error, "cannot be given together with a body of rows");
    if (!read_camera(camera, query_default_up(query), &source->camera, error))
        return false;
    if (__builtin_mul_overflow(source->camera.width, source->camera.height, &source->count))
        source->count = SIZE_MAX;
    return true;
}

static bool open_table(ray_source *source, query_state *query, octray_error *error) {
    wire_value rays = query_option(query, "rays");
    wire_value directions = query_option(query, "directions");
    wire_value targets = query_option(query, "targets");
    source->shape = shape_of_rays(wire_given(query_option(query, "origins")),
                                  wire_given(directions), wire_given(targets));
    if (!wire_not_both(directions, targets, error) ||
        !wire_rows_open(&source->rows, &query->input, &source->shape, error))
        return false;
    source->count = source->rows.count;
    if (!source->rows.given)
        return wire_fail(rays, error,
                         "is missing: give rays, origins with directions or targets, a camera, or "
                         "a body of rows");
    return wire_given(rays) || query->input.kind != WIRE_BODY_OPTIONS || wire_given(directions) ||
           wire_given(targets) ||
           wire_fail(directions, error, "is missing: origins need directions or targets");
}

static bool is_for_each_ray(wire_value limit) {
    return wire_kind(limit) == JSON_ARRAY || wire_names_form_part(limit);
}

/* The limits that all rays share. A ray's own may cross, as computed ones do; it then misses. */
static bool read_limits(ray_source *source, query_state *query, octray_error *error) {
    wire_value near = query_option(query, "min_distance"),
               far = query_option(query, "max_distance");
    source->min_distance = 0;
    source->max_distance = INFINITY;
    if (!source->from_camera && (is_for_each_ray(near) || is_for_each_ray(far)))
        return true;
    return wire_read_number(near, &wire_not_negative, &source->min_distance, error) &&
           wire_read_number(far, &wire_distance, &source->max_distance, error) &&
           (source->min_distance <= source->max_distance ||
            wire_fail(near, error, "must not be above max_distance"));
}

bool ray_source_open(ray_source *source, query_state *query, octray_error *error) {
    wire_value camera = query_option(query, "camera");
    source->from_camera = wire_given(camera);
    return (source->from_camera ? open_camera(source, query, camera, error)
                                : open_table(source, query, error)) &&
           read_limits(source, query, error);
}

static bool refuse_row(const wire_rows *rows, size_t index, const ray_row *row,
                       octray_error *error) {
    if (isnan(row->direction[0]))
        return wire_rows_fail(rows, index, "direction", error,
                              "is missing: a ray needs a direction or a target");
    if (!isnan(row->target[0]))
        return wire_rows_fail(rows, index, "target", error,
                              "cannot be given together with a direction");
    return wire_rows_fail(rows, index, "direction", error, "must not be zero");
}

static bool fill_from_rows(const ray_source *source, const query_chunk *chunk, octray_ray *rays,
                           bool *has_target, octray_batch *batch, octray_error *error) {
    const ray_row *rows = (const ray_row *)chunk->input;
    for (size_t i = 0; i < chunk->count; i++) {
        const ray_row *row = &rows[i];
        vec3 origin = vec3_load(row->origin), direction = vec3_load(row->direction);
        has_target[i] = !isnan(row->target[0]);
        /* A void row is all NaN, and such a ray misses. */
        if ((has_target[i] != !!isnan(direction.x) && !isnan(origin.x)) ||
            (direction.x == 0 && direction.y == 0 && direction.z == 0))
            return refuse_row(&source->rows, chunk->first + i, row, error);
        if (has_target[i]) {
            direction = vec3_sub(vec3_load(row->target), origin);
            batch->has_target = has_target;
        }
        vec3_store(rays[i].origin, origin);
        vec3_store(rays[i].direction, direction);
        rays[i].min_distance = isnan(row->min_distance) ? 0 : row->min_distance;
        rays[i].max_distance = isnan(row->max_distance) ? INFINITY : row->max_distance;
    }
    return true;
}

bool ray_source_fill(const ray_source *source, const query_chunk *chunk, octray_ray *rays,
                     bool *has_target, octray_batch *batch, octray_error *error) {
    batch->rays = rays;
    batch->count = chunk->count;
    batch->has_target = NULL;
    if (!source->from_camera)
        return fill_from_rows(source, chunk, rays, has_target, batch, error);
    octray_camera_rays(&source->camera, chunk->first, chunk->count, rays);
    for (size_t i = 0; i < chunk->count; i++) {
        rays[i].min_distance = source->min_distance;
        rays[i].max_distance = source->max_distance;
    }
    return true;
}
