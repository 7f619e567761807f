/* Axis-aligned boxes in double precision. */
#ifndef MATH_BOX_H
#define MATH_BOX_H

#include "math/vec3.h"
#include "octray/model.h"

static inline octray_box box_empty(void) {
    return (octray_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline bool box_is_empty(octray_box box) {
    return !(box.min[0] <= box.max[0] && box.min[1] <= box.max[1] && box.min[2] <= box.max[2]);
}

static inline octray_box box_between(vec3 min, vec3 max) {
    return (octray_box){{min.x, min.y, min.z}, {max.x, max.y, max.z}};
}

static inline octray_box box_union(octray_box a, octray_box b) {
    return box_between(vec3_min(vec3_load(a.min), vec3_load(b.min)),
                       vec3_max(vec3_load(a.max), vec3_load(b.max)));
}

/* Empty if they do not meet. */
static inline octray_box box_intersection(octray_box a, octray_box b) {
    return box_between(vec3_max(vec3_load(a.min), vec3_load(b.min)),
                       vec3_min(vec3_load(a.max), vec3_load(b.max)));
}

static inline bool box_holds(octray_box outer, octray_box inner) {
    for (int axis = 0; axis < 3; axis++)
        if (!(outer.min[axis] <= inner.min[axis] && inner.max[axis] <= outer.max[axis]))
            return false;
    return true;
}

/* Bit 0 of `corner` chooses the high side in x, bit 1 in y and bit 2 in z. */
static inline vec3 box_corner(octray_box box, unsigned corner) {
    return (vec3){(corner & 1 ? box.max : box.min)[0], (corner & 2 ? box.max : box.min)[1],
                  (corner & 4 ? box.max : box.min)[2]};
}

static inline octray_box box_with(octray_box box, vec3 point) {
    return box_union(box, box_between(point, point));
}

/* A negative margin shrinks it. */
static inline octray_box box_grown(octray_box box, double margin) {
    vec3 step = {margin, margin, margin};
    return box_between(vec3_sub(vec3_load(box.min), step), vec3_add(vec3_load(box.max), step));
}

static inline vec3 box_size(octray_box box) {
    return vec3_sub(vec3_load(box.max), vec3_load(box.min));
}

static inline vec3 box_centre(octray_box box) {
    return vec3_scale(vec3_add(vec3_load(box.min), vec3_load(box.max)), 0.5);
}

static inline double box_max_abs(octray_box box) {
    return max_double(vec3_max_abs(vec3_load(box.min)), vec3_max_abs(vec3_load(box.max)));
}

/* How far it reaches from `centre`, along any one axis. */
static inline double box_radius_about(octray_box box, vec3 centre) {
    return max_double(vec3_max_abs(vec3_sub(vec3_load(box.min), centre)),
                      vec3_max_abs(vec3_sub(vec3_load(box.max), centre)));
}

/* The box around a transformed box (Arvo 1990). */
static inline octray_box box_to_world(const octray_transform *transform, octray_box box) {
    octray_box moved;
    for (int row = 0; row < 3; row++) {
        double low = 0, high = 0;
        for (int column = 0; column < 3; column++) {
            double a = transform->linear[row][column] * box.min[column];
            double b = transform->linear[row][column] * box.max[column];
            low += min_double(a, b);
            high += max_double(a, b);
        }
        moved.min[row] = low + transform->position[row];
        moved.max[row] = high + transform->position[row];
    }
    return moved;
}

#endif
