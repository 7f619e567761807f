/* One triangle of a mesh, in double precision. */
#ifndef MATH_TRIANGLE_H
#define MATH_TRIANGLE_H

#include "math/box.h"
#include "octray/mesh.h"

typedef struct triangle3 {
    vec3 a, b, c;
} triangle3;

static inline triangle3 mesh_triangle(const octray_mesh *mesh, size_t index) {
    const uint32_t *corners = mesh->triangles[index];
    return (triangle3){vec3_load(mesh->positions[corners[0]]),
                       vec3_load(mesh->positions[corners[1]]),
                       vec3_load(mesh->positions[corners[2]])};
}

static inline triangle3 triangle_to_world(const octray_transform *transform, triangle3 t) {
    return (triangle3){point_to_world(transform, t.a), point_to_world(transform, t.b),
                       point_to_world(transform, t.c)};
}

/* By the right-hand rule; twice the area long. */
static inline vec3 triangle_cross(triangle3 t) {
    return vec3_cross(vec3_sub(t.b, t.a), vec3_sub(t.c, t.a));
}

static inline vec3 triangle_point(triangle3 t, double u, double v) {
    return vec3_mul_add(vec3_mul_add(t.a, vec3_sub(t.b, t.a), u), vec3_sub(t.c, t.a), v);
}

static inline octray_box triangle_box(triangle3 t) {
    return box_with(box_with(box_between(t.a, t.a), t.b), t.c);
}

static inline double triangle_max_abs(triangle3 t) {
    return max_double(max_double(vec3_max_abs(t.a), vec3_max_abs(t.b)), vec3_max_abs(t.c));
}

/* Exactly 0 when a corner is NaN, or the corners are in line as far as their own rounding can tell.
 * Such a triangle is in no octree, and is never hit or sampled. */
static inline double triangle_area(triangle3 t) {
    double twice = vec3_length(triangle_cross(t));
    double side = max_double(vec3_max_abs(vec3_sub(t.b, t.a)), vec3_max_abs(vec3_sub(t.c, t.a)));
    return twice > 0x1p-50 * triangle_max_abs(t) * side ? twice / 2 : 0;
}

#endif
