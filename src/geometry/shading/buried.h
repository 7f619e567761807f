/* Vertices that lie inside another part, as the foot of a wall lies in the floor slab. Such a
 * vertex sees no sky, yet its value colours all of its triangles, most of which may be in plain
 * view.
 */
#ifndef GEOMETRY_SHADING_BURIED_H
#define GEOMETRY_SHADING_BURIED_H

#include "octray/occlusion.h"

/* A run of one scene's vertices, and what `octray_occlude` found for them. */
typedef struct vertex_bake {
    const octray_view *view;
    const octray_sky *sky;
    size_t first, count;
    const octray_sensor *sensors;
    const int32_t *instances;
    double *occlusion;
    double (*bent_normals)[3]; /* may be NULL */
} vertex_bake;

/* Gives each buried vertex the mean over the visible surface of its triangles, if they have any. */
bool rebake_buried_vertices(const vertex_bake *bake, const octray_host *host, octray_error *error);

#endif
