/* The options of /raycast that describe a sensor: a camera, a lidar, and its poses. What they
 * allocate is kept until the input is closed. */
#ifndef SERVER_ROUTES_SENSORS_H
#define SERVER_ROUTES_SENSORS_H

#include "octray/camera.h"
#include "octray/lidar.h"
#include "server/query/query.h"

bool sensor_read_camera(const query_state *query, wire_value value, octray_camera *camera,
                        octray_error *error);

const octray_lidar *sensor_read_lidar(query_state *query, wire_value value, size_t *rows,
                                      size_t *columns, octray_error *error);

const octray_transform *sensor_read_poses(query_state *query, wire_value value, size_t *count,
                                          octray_error *error);

#endif
