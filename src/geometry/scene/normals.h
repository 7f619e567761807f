/* Normals at a mesh's vertices, in object space. */
#ifndef GEOMETRY_SCENE_NORMALS_H
#define GEOMETRY_SCENE_NORMALS_H

#include "geometry/scene/view.h"
#include "math/trig.h"

/* The file's normal there, made unit; false if it is missing or has no direction. */
static inline bool corner_normal(const octray_mesh *mesh, size_t triangle, size_t corner,
                                 vec3 *normal) {
    const float *values = octray_corner_values(mesh, &mesh->normals, 3, triangle, corner);
    if (!values)
        return false;
    *normal = vec3_normalize((vec3){values[0], values[1], values[2]});
    return vec3_dot(*normal, *normal) > 0.5;
}

/* In radians. */
static inline double corner_angle(triangle3 triangle, double twice_area, size_t corner) {
    const vec3 points[3] = {triangle.a, triangle.b, triangle.c};
    return trig_angle(twice_area, vec3_dot(vec3_sub(points[(corner + 1) % 3], points[corner]),
                                           vec3_sub(points[(corner + 2) % 3], points[corner])));
}

/* A unit normal per vertex, or zero for one that no triangle with an area uses. Needs
 * `octray_surface_prepare_smooth`. */
static inline const vec3 *model_vertex_normals(const octray_model *model) {
    return model_peek_table(model, MODEL_SMOOTH_NORMALS);
}

/* The corners' normals, blended by their weights; not of unit length, and maybe zero. Needs
 * `octray_surface_prepare_smooth`. */
static inline vec3 smooth_normal_at(const octray_model *model, size_t triangle, vec3 weights) {
    double shares[3];
    vec3_store(shares, weights);
    vec3 sum = {0, 0, 0}, normal;
    for (size_t corner = 0; corner < 3; corner++) {
        if (!corner_normal(&model->mesh, triangle, corner, &normal))
            normal = model_vertex_normals(model)[model->mesh.triangles[triangle][corner]];
        sum = vec3_mul_add(sum, normal, shares[corner]);
    }
    return sum;
}

#endif
