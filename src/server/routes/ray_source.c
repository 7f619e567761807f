#include "server/routes/ray_source.h"

#include <math.h>
#include <string.h>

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

/* `sensor` is a camera or a lidar. */
static bool open_sensor(ray_source *source, query_state *query, wire_value sensor,
                        octray_error *error) {
    static const char *const rivals[] = {"rays", "origins", "directions", "targets"};
    for (size_t i = 0; i < sizeof rivals / sizeof *rivals; i++)
        if (!wire_not_both(sensor, query_option(query, rivals[i]), error))
            return false;
    if (query->input.kind != WIRE_BODY_OPTIONS)
        return wire_fail(sensor, error, "cannot be given together with a body of rows");
    size_t rows;
    if (source->from_camera) {
        if (!sensor_read_camera(query, sensor, &source->camera, error))
            return false;
        rows = source->camera.height;
        source->row_length = source->camera.width;
    } else {
        source->lidar = sensor_read_lidar(query, sensor, &rows, &source->row_length, error);
        if (!source->lidar)
            return false;
    }
    source->count = query_count_product(rows, source->row_length);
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
                         "is missing: give rays, origins with directions or targets, a camera, a "
                         "lidar, or a body of rows");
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
    if (source->row_length == 0 && (is_for_each_ray(near) || is_for_each_ray(far)))
        return true;
    return wire_read_number(near, &wire_not_negative, &source->min_distance, error) &&
           wire_read_number(far, &wire_distance, &source->max_distance, error) &&
           (source->min_distance <= source->max_distance ||
            wire_fail(near, error, "must not be above max_distance"));
}

static bool open_poses(ray_source *source, query_state *query, octray_error *error) {
    wire_value poses = query_option(query, "poses");
    size_t pose_count;
    source->count_per_pose = source->count;
    if (!wire_given(poses))
        return true;
    source->poses = sensor_read_poses(query, poses, &pose_count, error);
    if (!source->poses)
        return false;
    source->count = query_count_product(source->count, pose_count);
    if (source->row_length > 0 || source->count == 0)
        return true;
    if (query_check_size(query, source->count, 1, error))
        source->loaded = wire_rows_load(&source->rows, error);
    source->void_count = source->rows.void_count * pose_count;
    return source->loaded != NULL;
}

bool ray_source_open(ray_source *source, query_state *query, octray_error *error) {
    wire_value camera = query_option(query, "camera"), lidar = query_option(query, "lidar");
    wire_value sensor = wire_given(camera) ? camera : lidar;
    /* Clearing the table too would be a good part of the time of a request for one ray. */
    memset(source, 0, offsetof(ray_source, shape));
    source->from_camera = wire_given(camera);
    return wire_not_both(camera, lidar, error) &&
           (wire_given(sensor) ? open_sensor(source, query, sensor, error)
                               : open_table(source, query, error)) &&
           read_limits(source, query, error) && open_poses(source, query, error);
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

static bool fill_from_rows(const ray_source *source, const ray_row *rows, size_t first,
                           size_t count, octray_ray *rays, bool *has_target, bool *has_any_target,
                           octray_error *error) {
    for (size_t i = 0; i < count; i++) {
        const ray_row *row = &rows[i];
        vec3 origin = vec3_load(row->origin), direction = vec3_load(row->direction);
        has_target[i] = !isnan(row->target[0]);
        /* A void row is all NaN, and such a ray misses. */
        if ((has_target[i] != !!isnan(direction.x) && !isnan(origin.x)) ||
            (direction.x == 0 && direction.y == 0 && direction.z == 0))
            return refuse_row(&source->rows, first + i, row, error);
        if (has_target[i]) {
            direction = vec3_sub(vec3_load(row->target), origin);
            *has_any_target = true;
        }
        vec3_store(rays[i].origin, origin);
        vec3_store(rays[i].direction, direction);
        rays[i].min_distance = isnan(row->min_distance) ? 0 : row->min_distance;
        rays[i].max_distance = isnan(row->max_distance) ? INFINITY : row->max_distance;
    }
    return true;
}

static void generate(const ray_source *source, const octray_transform *pose, size_t first,
                     size_t count, octray_ray *rays) {
    if (source->from_camera)
        octray_camera_rays(&source->camera, first, count, rays);
    else
        octray_lidar_rays(source->lidar, pose, first, count, rays);
    if (source->min_distance == 0 && source->max_distance == INFINITY)
        return;
    for (size_t i = 0; i < count; i++) {
        rays[i].min_distance = source->min_distance;
        rays[i].max_distance = source->max_distance;
    }
}

bool ray_source_fill(const ray_source *source, const query_chunk *chunk, octray_ray *rays,
                     bool *has_target, octray_batch *batch, octray_error *error) {
    bool has_any_target = false;
    for (size_t done = 0, count; done < chunk->count; done += count) {
        const octray_transform *pose =
            source->poses ? &source->poses[(chunk->first + done) / source->count_per_pose] : NULL;
        size_t first = (chunk->first + done) % source->count_per_pose;
        count = source->count_per_pose - first;
        count = count < chunk->count - done ? count : chunk->count - done;
        const ray_row *rows = source->loaded ? (const ray_row *)source->loaded + first
                                             : (const ray_row *)chunk->input;
        if (source->row_length > 0)
            generate(source, pose, first, count, rays + done);
        else if (!fill_from_rows(source, rows, first, count, rays + done, has_target + done,
                                 &has_any_target, error))
            return false;
        if (pose && !source->lidar)
            octray_pose_rays(pose, rays + done, count);
    }
    batch->rays = rays;
    batch->count = chunk->count;
    batch->has_target = has_any_target ? has_target : NULL;
    batch->row_length = source->row_length;
    return true;
}
