#include "octray/lidar.h"

#include "base/parallel.h"
#include "math/trig.h"
#include "math/vec3.h"

struct octray_lidar {
    size_t columns;
    trig_pair angles[]; /* the azimuths, and then the elevations */
};

octray_lidar *octray_lidar_create(const double *elevations, size_t elevation_count,
                                  const double *azimuths, size_t azimuth_count,
                                  const octray_host *host, octray_error *error) {
    _Static_assert(sizeof(octray_lidar) <= sizeof(trig_pair), "one more angle holds the head");
    if (elevation_count == 0 || azimuth_count == 0 || elevation_count >= SIZE_MAX - azimuth_count) {
        octray_error_set(error, OCTRAY_INVALID,
                         "a lidar cannot have %zu elevations and %zu azimuths", elevation_count,
                         azimuth_count);
        return NULL;
    }
    size_t count = azimuth_count + elevation_count;
    octray_lidar *lidar = octray_allocate(host, 1 + count, sizeof(trig_pair), error);
    if (!lidar)
        return NULL;
    lidar->columns = azimuth_count;
    for (size_t i = 0; i < count; i++) {
        if (!keep_going_at(i, host, error)) {
            octray_free(host, lidar);
            return NULL;
        }
        lidar->angles[i] = i >= azimuth_count ? trig_of_degrees(elevations[i - azimuth_count])
                           : azimuths         ? trig_of_degrees(azimuths[i])
                                              : trig_of_turns((double)i / (double)azimuth_count);
    }
    return lidar;
}

void octray_lidar_rays(const octray_lidar *lidar, const octray_transform *pose, size_t first,
                       size_t count, octray_ray *rays) {
    const octray_transform own = pose ? *pose : octray_transform_identity();
    for (size_t end = first + count; first < end;) {
        size_t row = first / lidar->columns, column = first % lidar->columns;
        trig_pair elevation = lidar->angles[lidar->columns + row];
        vec3 forward = matrix_apply(own.linear, (vec3){elevation.cosine, 0, 0});
        vec3 left = matrix_apply(own.linear, (vec3){0, elevation.cosine, 0});
        vec3 rise = matrix_apply(own.linear, (vec3){0, 0, elevation.sine});
        for (; column < lidar->columns && first < end; column++, first++, rays++) {
            trig_pair azimuth = lidar->angles[column];
            vec3_store(rays->origin, vec3_load(own.position));
            vec3_store(rays->direction, vec3_mul_add(vec3_mul_add(rise, forward, azimuth.cosine),
                                                     left, azimuth.sine));
            rays->min_distance = 0;
            rays->max_distance = INFINITY;
        }
    }
}
