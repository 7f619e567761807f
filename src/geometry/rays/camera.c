#include "octray/camera.h"

#include "math/trig.h"
#include "math/vec3.h"

/* The sine below which `up` is taken to lie along the axis: rounding would choose the roll. */
static const double least_tilt = 1e-9;

static bool refuse(octray_error *error, const char *setting, const char *fault) {
    octray_error_set(error, OCTRAY_INVALID, "the camera's %s %s", setting, fault);
    octray_error_point_at(error, "/%s", setting);
    return false;
}

static bool check_size(size_t width, size_t height, octray_error *error) {
    return (width > 0 || refuse(error, "width", "must be at least 1")) &&
           (height > 0 || refuse(error, "height", "must be at least 1"));
}

static bool check_settings(const octray_camera_settings *settings, octray_error *error) {
    if (!check_size(settings->width, settings->height, error))
        return false;
    if (!(settings->ortho_height >= 0 && isfinite(settings->ortho_height)))
        return refuse(error, "ortho_height", "must be above 0");
    if (settings->ortho_height == 0 && !(settings->fov > 0 && settings->fov < 180))
        return refuse(error, "fov", "must be above 0 and below 180 degrees");
    return true;
}

/* Of the picture: at the camera if it is orthographic, or else one unit ahead. */
static double picture_height(const octray_camera_settings *settings) {
    if (settings->ortho_height > 0)
        return settings->ortho_height;
    trig_pair half = trig_of_degrees(settings->fov / 2);
    return 2 * half.sine / half.cosine;
}

bool octray_camera_init(octray_camera *camera, const octray_camera_settings *settings,
                        octray_error *error) {
    if (!check_settings(settings, error))
        return false;
    vec3 position = vec3_load(settings->position);
    vec3 forward = vec3_direction(vec3_sub(vec3_load(settings->target), position));
    if (!vec3_is_finite(forward) || vec3_max_abs(forward) == 0)
        return refuse(error, "target", "must differ from its position");

    vec3 up = vec3_direction(vec3_load(settings->up));
    if (vec3_max_abs(up) == 0) {
        bool along_y = max_double(fabs(forward.x), fabs(forward.z)) <= least_tilt;
        up = along_y ? (vec3){0, 0, -1} : (vec3){0, 1, 0};
    }
    vec3 right = vec3_cross(forward, up);
    if (!(vec3_length(right) > least_tilt))
        return refuse(error, "up", "must not lie along the line from its position to its target");
    right = vec3_normalize(right);

    *camera = (octray_camera){.width = settings->width,
                              .height = settings->height,
                              .orthographic = settings->ortho_height > 0};
    double pixel = picture_height(settings) / (double)settings->height;
    vec3_store(camera->position, position);
    vec3_store(camera->forward, forward);
    vec3_store(camera->right, vec3_scale(right, pixel));
    vec3_store(camera->down, vec3_scale(vec3_cross(forward, right), pixel));
    return true;
}

/* Keeps the squares of directions finite. */
static const double steepest_ray = 1e100;

bool octray_camera_calibrate(octray_camera *camera, const octray_calibration *calibration,
                             octray_error *error) {
    const double(*k)[3] = calibration->intrinsics;
    const octray_transform *to_camera = &calibration->extrinsics;
    if (!check_size(calibration->width, calibration->height, error))
        return false;
    if (k[1][0] != 0 || k[2][0] != 0 || k[2][1] != 0 || k[2][2] != 1)
        return refuse(error, "intrinsics", "must be the rows [fx,skew,cx], [0,fy,cy] and [0,0,1]");
    if (!octray_pose_check(to_camera, error)) {
        octray_error_point_at(error, "/extrinsics");
        return false;
    }
    double y = ((double)(calibration->height - 1) / 2 - k[1][2]) / k[1][1];
    double x = ((double)(calibration->width - 1) / 2 - k[0][2] - k[0][1] * y) / k[0][0];
    vec3 right = {1 / k[0][0], 0, 0}, down = {-k[0][1] / k[1][1] / k[0][0], 1 / k[1][1], 0};
    if (!(k[0][0] > 0 && k[1][1] > 0 &&
          fabs(x) + fabs(y) + right.x + fabs(down.x) + down.y < steepest_ray))
        return refuse(error, "intrinsics", "must have focal lengths above 0");

    *camera = (octray_camera){.width = calibration->width, .height = calibration->height};
    vec3_store(camera->position, point_to_object(to_camera, (vec3){0, 0, 0}));
    vec3_store(camera->forward, matrix_apply(to_camera->inverse, (vec3){x, y, 1}));
    vec3_store(camera->right, matrix_apply(to_camera->inverse, right));
    vec3_store(camera->down, matrix_apply(to_camera->inverse, down));
    return true;
}

void octray_camera_rays(const octray_camera *camera, size_t first, size_t count, octray_ray *rays) {
    vec3 position = vec3_load(camera->position), forward = vec3_load(camera->forward);
    vec3 right = vec3_load(camera->right), down = vec3_load(camera->down);
    double middle_column = (double)(camera->width - 1) / 2;
    double middle_row = (double)(camera->height - 1) / 2;
    size_t column = first % camera->width, row = first / camera->width;
    for (octray_ray *ray = rays; ray < rays + count; ray++) {
        vec3 offset = vec3_mul_add(vec3_scale(down, (double)row - middle_row), right,
                                   (double)column - middle_column);
        vec3_store(ray->origin, camera->orthographic ? vec3_add(position, offset) : position);
        vec3_store(ray->direction, camera->orthographic ? forward : vec3_add(forward, offset));
        ray->min_distance = 0;
        ray->max_distance = INFINITY;
        if (++column == camera->width) {
            column = 0;
            row++;
        }
    }
}

double octray_camera_depth(const octray_ray *ray, double distance) {
    /* Every direction reaches exactly one unit along the axis. */
    return distance / vec3_length(vec3_load(ray->direction));
}
