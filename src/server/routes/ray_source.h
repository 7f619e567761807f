/* Where a request's rays come from: a table in any of its forms, a camera or a lidar; and from each
 * of its poses in turn. */
#ifndef SERVER_ROUTES_RAY_SOURCE_H
#define SERVER_ROUTES_RAY_SOURCE_H

#include "server/routes/sensors.h"

#define RAY_SOURCE_KEYS                                                                            \
    "rays", "origins", "directions", "targets", "camera", "lidar", "poses", "min_distance",        \
        "max_distance", "input"

typedef struct ray_source {
    size_t count, count_per_pose;
    size_t row_length; /* of a camera or a lidar, and 0 for a table */
    bool from_camera;
    octray_camera camera;
    const octray_lidar *lidar;
    double min_distance, max_distance; /* of their rays */
    const octray_transform *poses;     /* or NULL */
    const double *loaded;              /* with poses, the table, which is read only once */
    size_t void_count;                 /* of the rays made from that */
    wire_shape shape;
    wire_rows rows;
} ray_source;

bool ray_source_open(ray_source *source, query_state *query, octray_error *error);

/* Writes the chunk's rays and their flags, and puts them in `batch`. Runs as a task. */
bool ray_source_fill(const ray_source *source, const query_chunk *chunk, octray_ray *rays,
                     bool *has_target, octray_batch *batch, octray_error *error);

#endif
