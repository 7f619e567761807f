/* A ray through the centre of each pixel, row by row from the top left, in a right-handed world.
 * Cameras are plain values: they own nothing, and any thread may use them. */
#ifndef OCTRAY_CAMERA_H
#define OCTRAY_CAMERA_H

#include "octray/rays.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct octray_camera_settings {
    double position[3], target[3];
    double up[3]; /* all zeros: +y, or -z for a camera that looks along y */
    size_t width, height;
    double fov;          /* vertical, in degrees */
    double ortho_height; /* unless 0, rays are parallel and `fov` is ignored */
} octray_camera_settings;

typedef struct octray_camera {
    double position[3];
    double forward[3];        /* to the picture's middle, one unit along the axis */
    double right[3], down[3]; /* from one pixel to the next */
    size_t width, height;
    bool orthographic;
} octray_camera;

/* An invalid setting's error points at its name, such as "/fov". */
bool octray_camera_init(octray_camera *camera, const octray_camera_settings *settings,
                        octray_error *error);

/* As OpenCV has it: x right, y down, z forward, and pixel centres at whole numbers. */
typedef struct octray_calibration {
    double intrinsics[3][3];     /* K, as rows */
    octray_transform extrinsics; /* from the world to the camera; rigid */
    size_t width, height;
} octray_calibration;

/* An error points as that of `octray_camera_init` does. */
bool octray_camera_calibrate(octray_camera *camera, const octray_calibration *calibration,
                             octray_error *error);

/* Writes the rays of `count` pixels, from pixel `first`. Each runs from 0 to infinity. */
void octray_camera_rays(const octray_camera *camera, size_t first, size_t count, octray_ray *rays);

/* How far along the camera's axis a hit lies, `distance` along one of its rays. */
double octray_camera_depth(const octray_ray *ray, double distance);

#ifdef __cplusplus
}
#endif
#endif
