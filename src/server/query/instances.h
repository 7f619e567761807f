/* Reading instances, for a scene or for a query that brings its own. They are kept until the input
 * is closed, and more than `limit` of them passes the limit "instances". */
#ifndef SERVER_QUERY_INSTANCES_H
#define SERVER_QUERY_INSTANCES_H

#include "catalog/catalog.h"
#include "wire/request/input.h"

/* A list of {"mesh", "transform"}. `mesh` is NULL, or the ID for instances that name none. */
catalog_instance *query_read_instances(wire_value list, const char *mesh, size_t limit,
                                       size_t *count, octray_error *error);

/* The same for a query, where each may have "vertices" too. Gives those unread. */
catalog_instance *query_read_deforming(wire_value list, size_t limit, size_t *count,
                                       wire_value **vertices, octray_error *error);

/* The keys that `query_read_scene` reads. */
#define SCENE_KEYS "instances", "mesh", "points", "count", "area", "warnings", "layers", "input"

/* Either `instances`, or rows such as a scatter's reply, with the `mesh` to put on its points or
 * `layers` that each name their own. Layers may come with `instances`, which go first. */
catalog_instance *query_read_scene(wire_input *input, size_t limit, size_t *count,
                                   octray_error *error);

#endif
