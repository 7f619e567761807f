/* Which way a ray goes: the axis that it follows most, and its direction's signs. */
#ifndef GEOMETRY_RAYS_HEADING_H
#define GEOMETRY_RAYS_HEADING_H

#include "math/vec3.h"
#include "simd/dispatch.h"

enum {
    HEADING_COUNT = 3 * 8
};

typedef struct ray_heading {
    _Alignas(16) uint8_t axes[3]; /* the x, y and z of its `sheared_ray` */
    uint8_t octant;               /* the direction's sign bits; x is bit 0 */
    /* On those axes, the planes that it meets first and last: byte offsets into a node. */
    uint8_t near_planes[3], far_planes[3];
    float sign; /* depth = sign * z */
} ray_heading;

extern const ray_heading ray_headings[HEADING_COUNT];

/* `v` on the axes of a ray along `direction`. Like the next, it has no branch. */
ALWAYS_INLINE vec3 on_axes_of(vec3 direction, vec3 v) {
    vec3 size = vec3_abs(direction);
    bool y = size.y > size.x, z = size.z > max_double(size.x, size.y);
    vec3 turned = {y ? v.z : v.y, y ? v.x : v.z, y ? v.y : v.x};
    return (vec3){z ? v.x : turned.x, z ? v.y : turned.y, z ? v.z : turned.z};
}

/* In `ray_headings`. */
ALWAYS_INLINE int32_t heading_index(vec3 direction) {
    double octant =
        3.5 - copysign(0.5, direction.x) - copysign(1, direction.y) - copysign(2, direction.z);
    return (int32_t)(on_axes_of(direction, (vec3){0, 8, 16}).z + octant);
}

#endif
