/* The one pass over a mesh's triangles that checks and measures them. */
#ifndef GEOMETRY_SURVEY_H
#define GEOMETRY_SURVEY_H

#include "math/vec3.h"
#include "octray/model.h"
#include "simd/dispatch.h"

typedef struct survey_part {
    octray_box bounds, flat_bounds; /* of the triangles that have an area, and of the others */
    size_t flat_count;
    double cone_volume; /* signed, of the tetrahedra that join them to the apex */
    size_t first_fault; /* a triangle with a corner past the last vertex, or SIZE_MAX for none */
} survey_part;

/* Of the triangles from `first` up to `end`. Sets their entries in `areas`. */
typedef survey_part survey_kernel(const octray_mesh *mesh, size_t first, size_t end, vec3 apex,
                                  double *areas);
survey_kernel KERNEL_COPIES(survey_triangles);

static inline uint32_t highest_corner(const uint32_t corners[3]) {
    uint32_t highest = corners[0] > corners[1] ? corners[0] : corners[1];
    return highest > corners[2] ? highest : corners[2];
}

#endif
