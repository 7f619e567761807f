/* The one pass over a mesh's triangles that checks and measures them. */
#ifndef GEOMETRY_SCENE_MESH_STATS_H
#define GEOMETRY_SCENE_MESH_STATS_H

#include "math/vec3.h"
#include "octray/model.h"
#include "simd/dispatch.h"

typedef struct triangle_stats {
    octray_box bounds,
        degenerate_bounds; /* of the triangles that have an area, and of the others */
    size_t degenerate_count;
    double cone_volume; /* signed, of the tetrahedra that join them to the apex */
    size_t first_fault; /* a triangle with a corner past the last vertex, or SIZE_MAX for none */
} triangle_stats;

/* Of the triangles from `first` up to `end`. Sets their entries in `areas`. */
typedef triangle_stats mesh_stats_kernel(const octray_mesh *mesh, size_t first, size_t end,
                                         vec3 apex, double *areas);
mesh_stats_kernel KERNEL_COPIES(measure_triangles);

static inline uint32_t highest_corner(const uint32_t corners[3]) {
    uint32_t highest = corners[0] > corners[1] ? corners[0] : corners[1];
    return highest > corners[2] ? highest : corners[2];
}

#endif
