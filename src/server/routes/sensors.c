#include "server/routes/sensors.h"

#include <string.h>

#include "base/parallel.h"
#include "math/vec3.h"

static const double default_fov = 60;

/* `usual_up` may be NULL. */
static bool read_aimed(const wire_object *object, const double *usual_up, octray_camera *camera,
                       octray_error *error) {
    wire_value position = wire_get(object, "position"), target = wire_get(object, "target");
    wire_value width = wire_get(object, "width"), height = wire_get(object, "height");
    wire_value fov = wire_get(object, "fov"), ortho_height = wire_get(object, "ortho_height");
    wire_value up = wire_get(object, "up");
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
    return octray_camera_init(camera, &settings, error) || wire_fail_at(object->whole, error);
}

/* Gives the numbers of `side` rows of `side`. */
static const double *read_square(wire_value value, size_t side, octray_error *error) {
    double *numbers;
    size_t rows;
    if (!wire_read_numbers(value, side, &wire_finite, &numbers, &rows, error))
        return NULL;
    if (rows == side)
        return numbers;
    wire_error_set(value, error, "must have %zu rows of %zu numbers, not %zu", side, side, rows);
    return NULL;
}

static bool transform_of(const double rows[16], octray_transform *transform, octray_error *error) {
    if (!wire_matrix_is_affine(rows))
        return octray_fail(error, OCTRAY_INVALID,
                           "the matrix must have 0, 0, 0, 1 as its last row, not %g, %g, %g, %g",
                           rows[12], rows[13], rows[14], rows[15]);
    return octray_transform_from_rows(transform, rows, error);
}

static bool read_matrix(wire_value value, octray_transform *transform, octray_error *error) {
    const double *rows = read_square(value, 4, error);
    return rows && (transform_of(rows, transform, error) || wire_fail_at(value, error));
}

static bool read_calibrated(const wire_object *object, octray_camera *camera, octray_error *error) {
    static const char *const rivals[] = {"position", "target", "up", "fov", "ortho_height"};
    wire_value intrinsics = wire_get(object, "intrinsics"), width = wire_get(object, "width");
    wire_value extrinsics = wire_get(object, "extrinsics"), height = wire_get(object, "height");
    if (!wire_require(intrinsics, error))
        return false;
    for (size_t i = 0; i < sizeof rivals / sizeof *rivals; i++)
        if (!wire_not_both(intrinsics, wire_get(object, rivals[i]), error))
            return false;
    octray_calibration calibration = {.extrinsics = octray_transform_identity()};
    const double *k = read_square(intrinsics, 3, error);
    if (!k || !wire_require(width, error) || !wire_require(height, error) ||
        !wire_read_size(width, 1, &calibration.width, error) ||
        !wire_read_size(height, 1, &calibration.height, error) ||
        (wire_given(extrinsics) && !read_matrix(extrinsics, &calibration.extrinsics, error)))
        return false;
    memcpy(calibration.intrinsics, k, sizeof calibration.intrinsics);
    return octray_camera_calibrate(camera, &calibration, error) ||
           wire_fail_at(object->whole, error);
}

bool sensor_read_camera(const query_state *query, wire_value value, octray_camera *camera,
                        octray_error *error) {
    static const char *const keys[] = {"position",   "target", "up",           "width",
                                       "height",     "fov",    "ortho_height", "intrinsics",
                                       "extrinsics", NULL};
    wire_object object;
    if (!wire_read_object(value, keys, &object, error))
        return false;
    return wire_given(wire_get(&object, "intrinsics")) ||
                   wire_given(wire_get(&object, "extrinsics"))
               ? read_calibrated(&object, camera, error)
               : read_aimed(&object, query_default_up(query), camera, error);
}

static bool read_angles(wire_value value, const wire_range *range, double **angles, size_t *count,
                        octray_error *error) {
    return wire_require(value, error) && wire_read_numbers(value, 1, range, angles, count, error) &&
           (*count > 0 || wire_fail(value, error, "must hold at least one angle"));
}

const octray_lidar *sensor_read_lidar(query_state *query, wire_value value, size_t *rows,
                                      size_t *columns, octray_error *error) {
    static const char *const keys[] = {"elevations", "azimuths", NULL};
    static const wire_range pole_to_pole = {.min = -90, .max = 90};
    wire_object object;
    double *elevations, *azimuths = NULL;
    if (!wire_read_object(value, keys, &object, error) ||
        !read_angles(wire_get(&object, "elevations"), &pole_to_pole, &elevations, rows, error))
        return NULL;
    wire_value turn = wire_get(&object, "azimuths");
    if (!(wire_kind(turn) == JSON_NUMBER
              ? wire_read_size(turn, 1, columns, error)
              : read_angles(turn, &wire_finite, &azimuths, columns, error)) ||
        !query_check_size(query, query_count_product(*rows, *columns), 1, error))
        return NULL;
    return arena_keep(
        &query->input.arena,
        octray_lidar_create(elevations, *rows, azimuths, *columns, query->call->host, error),
        error);
}

static octray_transform *read_matrices(memory_arena *arena, wire_value part, size_t *count,
                                       octray_error *error) {
    double *numbers;
    size_t rows;
    if (!wire_read_numbers(part, 4, &wire_finite, &numbers, &rows, error))
        return NULL;
    if (rows % 4 != 0) {
        wire_error_set(part, error, "must hold 4 by 4 matrices, but has %zu rows of 4", rows);
        return NULL;
    }
    *count = rows / 4;
    octray_transform *poses = arena_allocate(arena, *count, sizeof *poses, error);
    for (size_t i = 0; poses && i < *count; i++) {
        if (!keep_going_at(i, arena->host, error))
            return NULL;
        if (!transform_of(numbers + 16 * i, &poses[i], error) ||
            !octray_pose_check(&poses[i], error)) {
            octray_error cause = *error;
            wire_error_set(part, error, "has a fault in pose %zu (from 0): %s", i, cause.message);
            return NULL;
        }
    }
    return poses;
}

static bool read_pose(wire_value value, octray_transform *pose, octray_error *error) {
    return (wire_kind(value) == JSON_ARRAY ? read_matrix(value, pose, error)
                                           : wire_read_transform(value, pose, error)) &&
           (octray_pose_check(pose, error) || wire_fail_at(value, error));
}

const octray_transform *sensor_read_poses(query_state *query, wire_value value, size_t *count,
                                          octray_error *error) {
    memory_arena *arena = &query->input.arena;
    if (wire_names_form_part(value))
        return read_matrices(arena, value, count, error);
    wire_value *items;
    if (!wire_read_items(value, &items, count, error))
        return NULL;
    octray_transform *poses = arena_allocate(arena, *count, sizeof *poses, error);
    for (size_t i = 0; poses && i < *count; i++)
        if (!octray_keep_going(arena->host, error) || !read_pose(items[i], &poses[i], error))
            return NULL;
    return poses;
}
