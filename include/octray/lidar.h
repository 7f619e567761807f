/* A spinning sensor's rays: a row for each elevation, from the origin, with x forward and z up, and
 * turning toward y. Any number of threads may use one at once. */
#ifndef OCTRAY_LIDAR_H
#define OCTRAY_LIDAR_H

#include "octray/rays.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct octray_lidar octray_lidar;

/* Angles are in degrees, and finite. With NULL for `azimuths`, they start at 0 and divide the
 * circle. Neither count may be 0. The lidar is one block, for `octray_free`. */
octray_lidar *octray_lidar_create(const double *elevations, size_t elevation_count,
                                  const double *azimuths, size_t azimuth_count,
                                  const octray_host *host, octray_error *error);

/* Writes `count` rays from ray `first`, as seen from `pose`, which may be NULL. Each runs from 0 to
 * infinity. */
void octray_lidar_rays(const octray_lidar *lidar, const octray_transform *pose, size_t first,
                       size_t count, octray_ray *rays);

#ifdef __cplusplus
}
#endif
#endif
