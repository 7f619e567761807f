/* The directions in which a triangle blocks a fan, in double precision. For kernels only.
 *
 * They lie within three planes through the fan's origin, one for each edge. Two triangles compute
 * the plane of the edge that they share with the same bits, so no ray slips between them. */
#ifndef GEOMETRY_SHADING_SHADOW_H
#define GEOMETRY_SHADING_SHADOW_H

#include "geometry/shading/fan_frame.h"
#include "math/triangle.h"
#include "simd/doubles.h"

typedef struct shadow {
    vec3 sides[3]; /* the planes' normals, which point inward */
    vec3 normal;   /* a ray meets the triangle's plane at depth / dot(direction, normal) */
    double depth;  /* NaN if the triangle is seen edge-on */
} shadow;

ALWAYS_INLINE shadow shadow_of(const fan_frame *frame, uint32_t triangle) {
    triangle3 t = mesh_triangle(frame->mesh, triangle);
    vec3 a = vec3_sub(t.a, frame->origin), b = vec3_sub(t.b, frame->origin);
    vec3 c = vec3_sub(t.c, frame->origin), base = vec3_sub(t.b, t.a), side = vec3_sub(t.c, t.a);
    vec3 normal = vec3_cross(base, side);
    double depth = vec3_dot(a, normal), sign = copysign(1, depth);
    double noise = 0x1p-49 * vec3_max_abs(a) * vec3_max_abs(base) * vec3_max_abs(side);
    return (shadow){{vec3_scale(vec3_cross(a, b), sign), vec3_scale(vec3_cross(b, c), sign),
                     vec3_scale(vec3_cross(c, a), sign)},
                    vec3_scale(normal, sign),
                    fabs(depth) > noise ? fabs(depth) : NAN};
}

ALWAYS_INLINE bool shadow_covers_ray(const shadow *cast, const fan_frame *frame, size_t ray) {
    const double(*rows)[FAN_RAYS] = frame->directions;
    vec3 direction = {rows[0][ray], rows[1][ray], rows[2][ray]};
    bool covered = cast->depth <= vec3_dot(direction, cast->normal) * frame->fan->max_distance;
    for (size_t edge = 0; edge < 3; edge++)
        covered &= 0 <= vec3_dot(direction, cast->sides[edge]);
    return covered;
}

/* The same, as a bit for each ray of a tile. */
ALWAYS_INLINE unsigned shadow_covers_tile(const shadow *cast, const fan_frame *frame, size_t tile) {
    const double(*rows)[FAN_RAYS] = frame->directions;
    unsigned covered = 0;
    for (size_t lane = 0; lane < FAN_TILE; lane += DOUBLES_LANES) {
        size_t ray = tile * FAN_TILE + lane;
        doubles3 direction = {doubles_load(rows[0] + ray), doubles_load(rows[1] + ray),
                              doubles_load(rows[2] + ray)};
        doubles approach = doubles3_dot(direction, doubles3_splat(cast->normal));
        unsigned bits =
            doubles_less_equal(doubles_splat(cast->depth), approach * frame->fan->max_distance);
        for (size_t edge = 0; edge < 3; edge++)
            bits &= doubles_less_equal(doubles_splat(0),
                                       doubles3_dot(direction, doubles3_splat(cast->sides[edge])));
        covered |= bits << lane;
    }
    return covered;
}

#endif
