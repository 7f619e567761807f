/* Axis-aligned boxes in double precision. */
#ifndef GEOMETRY_BOX_H
#define GEOMETRY_BOX_H

#include "geometry/vector.h"
#include "octray/model.h"

static inline octray_box box_empty(void) {
    return (octray_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline octray_box box_between(vec3 min, vec3 max) {
    return (octray_box){{min.x, min.y, min.z}, {max.x, max.y, max.z}};
}

static inline octray_box box_union(octray_box a, octray_box b) {
    return box_between(vec3_min(vec3_load(a.min), vec3_load(b.min)),
                       vec3_max(vec3_load(a.max), vec3_load(b.max)));
}

static inline octray_box box_with(octray_box box, vec3 point) {
    return box_union(box, box_between(point, point));
}

static inline vec3 box_size(octray_box box) {
    return vec3_sub(vec3_load(box.max), vec3_load(box.min));
}

static inline vec3 box_centre(octray_box box) {
    return vec3_scale(vec3_add(vec3_load(box.min), vec3_load(box.max)), 0.5);
}

static inline double box_magnitude(octray_box box) {
    return greater(vec3_magnitude(vec3_load(box.min)), vec3_magnitude(vec3_load(box.max)));
}

/* The box around a transformed box (Arvo 1990). */
static inline octray_box box_to_world(const octray_transform *transform, octray_box box) {
    octray_box moved;
    for (int row = 0; row < 3; row++) {
        double low = 0, high = 0;
        for (int column = 0; column < 3; column++) {
            double a = transform->linear[row][column] * box.min[column];
            double b = transform->linear[row][column] * box.max[column];
            low += lesser(a, b);
            high += greater(a, b);
        }
        moved.min[row] = low + transform->position[row];
        moved.max[row] = high + transform->position[row];
    }
    return moved;
}

#endif
