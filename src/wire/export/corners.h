/* A mesh's values at a corner, made fit for a file. A corner is three times a triangle, plus 0, 1
 * or 2. */
#ifndef WIRE_EXPORT_CORNERS_H
#define WIRE_EXPORT_CORNERS_H

#include "math/srgb.h"
#include "math/vec3.h"
#include "wire/export/export.h"

/* Not of unit length. */
static inline vec3 corner_face_normal(const octray_mesh *mesh, uint32_t corner) {
    const uint32_t *vertices = mesh->triangles[corner / 3];
    vec3 first = vec3_load(mesh->positions[vertices[0]]);
    return vec3_cross(vec3_sub(vec3_load(mesh->positions[vertices[1]]), first),
                      vec3_sub(vec3_load(mesh->positions[vertices[2]]), first));
}

static inline bool is_direction(vec3 v) {
    return vec3_is_finite(v) && vec3_max_abs(v) > 0;
}

/* Not of unit length, and no direction if the file gave none. */
static inline vec3 corner_own_normal(const octray_mesh *mesh, uint32_t corner) {
    const float *own = octray_corner_values(mesh, &mesh->normals, 3, corner / 3, corner % 3);
    return own ? (vec3){own[0], own[1], own[2]} : (vec3){0, 0, 0};
}

/* Always of unit length: the file's, or else the triangle's, or else any. */
static inline vec3 corner_normal(const octray_mesh *mesh, uint32_t corner) {
    vec3 normal = corner_own_normal(mesh, corner);
    if (!is_direction(normal))
        normal = corner_face_normal(mesh, corner);
    return is_direction(normal) ? vec3_direction(normal) : (vec3){0, 1, 0};
}

/* False, with zeros, if the corner has no finite UV in that set. */
static inline bool corner_uv(const octray_mesh *mesh, uint32_t set, uint32_t corner, bool v_down,
                             double uv[2]) {
    const float *own =
        octray_corner_values(mesh, set ? &mesh->uvs1 : &mesh->uvs, 2, corner / 3, corner % 3);
    bool is_given = own && isfinite(own[0]) && isfinite(own[1]);
    uv[0] = is_given ? own[0] : 0;
    uv[1] = !is_given ? 0 : v_down == mesh->v_runs_down ? own[1] : 1.0 - own[1];
    return is_given;
}

static inline bool bake_has_corners(const export_bake *bake) {
    return bake && bake->corners;
}

/* Linear, from 0 to 1, and white if there is none. `bake` may be NULL. */
static inline void corner_color(const octray_mesh *mesh, const export_bake *bake, uint32_t corner,
                                double color[4]) {
    const float *own = octray_corner_values(mesh, &mesh->colors, 4, corner / 3, corner % 3);
    for (size_t i = 0; i < 4; i++)
        color[i] = own ? max_double(min_double(own[i], 1), 0) : 1;
    for (size_t i = 0; i < 3; i++) {
        if (own && !mesh->colors_are_linear)
            color[i] = min_double(srgb_to_linear(color[i]), 1);
        if (bake_has_corners(bake))
            color[i] = (bake->is_light ? color[i] : 1) * clamp(bake->corners[corner][i], 0, 1);
    }
}

#endif
