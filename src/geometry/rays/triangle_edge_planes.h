/* The triangle filter for rays that share an origin, in double precision. For kernels only.
 *
 * The rays that meet a triangle lie within three planes through the origin, one for each edge, so
 * a triangle that is set up once costs each ray three dot products. Like the float32 filter, it
 * says no, yes, or that only the watertight test can tell. */
#ifndef GEOMETRY_RAYS_TRIANGLE_EDGE_PLANES_H
#define GEOMETRY_RAYS_TRIANGLE_EDGE_PLANES_H

#include "geometry/rays/fan_frame.h"
#include "math/triangle.h"
#include "simd/doubles.h"

/* No ray that reaches this far ends before a triangle does. */
#define FAN_UNLIMITED 1e100

/* Each plane is scaled by its own error bound. So a ray's least signed distance, its score, is 1 or
 * more if it surely hits, and below -1 if it surely misses. */
typedef struct edge_planes {
    vec3 normals[3]; /* which point inward */
    /* With a finite reach, a fourth plane has the directions that are long enough on its inside. */
    vec3 far_normal;
    double far_offset;
    bool is_never_sure; /* the origin may lie in the triangle's plane, or it may have holes */
} edge_planes;

ALWAYS_INLINE void edge_planes_init(edge_planes *planes, const fan_frame *frame,
                                    uint32_t triangle) {
    const double float_rounding = 0x1p-22; /* of a direction */
    triangle3 t = mesh_triangle(frame->in.mesh, triangle);
    vec3 corners[3] = {vec3_sub(t.a, frame->origin), vec3_sub(t.b, frame->origin),
                       vec3_sub(t.c, frame->origin)};
    double sizes[3] = {vec3_max_abs(corners[0]), vec3_max_abs(corners[1]),
                       vec3_max_abs(corners[2])};
    double size = max_double(max_double(sizes[0], sizes[1]), sizes[2]);
    double error_bound = frame->origin_error + FAN_EDGE_ERROR * size;
    vec3 base = vec3_sub(t.b, t.a), side = vec3_sub(t.c, t.a), normal = vec3_cross(base, side);
    double height = vec3_dot(corners[0], normal), area = vec3_max_abs(normal);
    double length = max_double(vec3_max_abs(base), vec3_max_abs(side));
    double height_error = 2 * error_bound * area + 0x1p-49 * sizes[0] * length * length;
    double scale = copysign(frame->shrink, height);
    planes->is_never_sure = !(fabs(height) > height_error);
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        size_t next = (k + 1) % 3;
        vec3 inward = vec3_cross(corners[k], corners[next]);
        double error = frame->origin_error * (sizes[k] + sizes[next]) +
                       2 * FAN_EDGE_ERROR * sizes[k] * sizes[next];
        planes->normals[k] = vec3_scale(
            inward, scale / (4 * error + 2 * float_rounding * vec3_max_abs(inward) + 0x1p-900));
    }
    double reach = frame->fan->max_distance;
    if (reach < FAN_UNLIMITED) {
        double error = height_error + reach / frame->shrink *
                                          (16 * error_bound * length + 2 * float_rounding * area);
        planes->far_normal = vec3_scale(normal, copysign(reach, height) / error);
        planes->far_offset = fabs(height) / error;
    }
}

/* False if the triangle blocks no ray. A hit on a cut-out is left to the exact test. */
ALWAYS_INLINE bool edge_planes_filter(edge_planes *planes, const fan_frame *frame,
                                      uint32_t triangle) {
    const hit_filter *filter = &frame->in.filter;
    if (__builtin_expect(!hit_filter_is_active(filter), 1))
        return true;
    planes->is_never_sure |= hit_filter_needs_place(filter, triangle);
    return !hit_filter_skips(filter, triangle);
}

ALWAYS_INLINE doubles edge_planes_score(const edge_planes *planes, doubles3 directions,
                                        bool is_limited) {
    doubles a = doubles3_dot(directions, doubles3_splat(planes->normals[0]));
    doubles b = doubles3_dot(directions, doubles3_splat(planes->normals[1]));
    doubles c = doubles3_dot(directions, doubles3_splat(planes->normals[2]));
    doubles score = doubles_min(doubles_min(a, b), c);
    if (planes->is_never_sure)
        return doubles_min(doubles_max(score, -doubles_max(doubles_max(a, b), c)),
                           doubles_splat(0));
    if (!is_limited)
        return score;
    return doubles_min(score, doubles3_dot(directions, doubles3_splat(planes->far_normal)) -
                                  planes->far_offset);
}

/* `lanes` has a bit for each score that counts. The first is that of `ray`. */
ALWAYS_INLINE void fan_record(ray_fan *fan, size_t ray, doubles scores, unsigned lanes) {
    size_t tile = ray / RAY_LANES, lane = ray % RAY_LANES;
    fan->open[tile] &= ~((doubles_less_equal(doubles_splat(1), scores) & lanes) << lane);
    fan->doubtful[tile] |= (doubles_less_equal(doubles_splat(-1), scores) & lanes) << lane;
}

ALWAYS_INLINE void edge_planes_block_ray(const edge_planes *planes, const fan_frame *frame,
                                         size_t ray) {
    const double(*rows)[FAN_RAYS] = frame->directions;
    doubles3 direction = doubles3_splat((vec3){rows[0][ray], rows[1][ray], rows[2][ray]});
    fan_record(frame->fan, ray,
               edge_planes_score(planes, direction, frame->fan->max_distance < FAN_UNLIMITED), 1);
}

ALWAYS_INLINE void edge_planes_block_tile(const edge_planes *planes, size_t count,
                                          const fan_frame *frame, size_t tile) {
    const double(*rows)[FAN_RAYS] = frame->directions;
    bool is_limited = frame->fan->max_distance < FAN_UNLIMITED;
    doubles best[RAY_LANES / DOUBLES_LANES];
    for (size_t part = 0; part < RAY_LANES / DOUBLES_LANES; part++)
        best[part] = doubles_splat(-INFINITY);
    for (size_t i = 0; i < count; i++)
        for (size_t part = 0; part < RAY_LANES / DOUBLES_LANES; part++) {
            size_t ray = tile * RAY_LANES + part * DOUBLES_LANES;
            doubles3 directions = {doubles_load(rows[0] + ray), doubles_load(rows[1] + ray),
                                   doubles_load(rows[2] + ray)};
            best[part] =
                doubles_max(edge_planes_score(&planes[i], directions, is_limited), best[part]);
        }
    for (size_t part = 0; part < RAY_LANES / DOUBLES_LANES; part++)
        fan_record(frame->fan, tile * RAY_LANES + part * DOUBLES_LANES, best[part],
                   wide_first(DOUBLES_LANES));
}

#endif
