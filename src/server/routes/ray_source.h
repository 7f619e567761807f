/* Where a request's rays come from: a table in any of its forms, or a camera. */
#ifndef SERVER_ROUTES_RAY_SOURCE_H
#define SERVER_ROUTES_RAY_SOURCE_H

#include "octray/camera.h"
#include "server/query/query.h"

#define RAY_SOURCE_KEYS                                                                            \
    "rays", "origins", "directions", "targets", "camera", "min_distance", "max_distance", "input"

typedef struct ray_source {
    size_t count;
    bool from_camera;
    wire_shape shape;
    wire_rows rows; /* unless the rays are a camera's */
    octray_camera camera;
    double min_distance, max_distance; /* of a camera's rays */
} ray_source;

bool ray_source_open(ray_source *source, query_state *query, octray_error *error);

/* Writes the chunk's rays and their flags, and puts them in `batch`. Runs as a task. */
bool ray_source_fill(const ray_source *source, const query_chunk *chunk, octray_ray *rays,
                     bool *has_target, octray_batch *batch, octray_error *error);

#endif
