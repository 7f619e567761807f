/* Consecutive rays that run side by side, a ray in each lane. The loops over the lanes have no
 * branches, so that the compiler makes vector code of them, and they use the functions that a lone
 * ray does, so that they give the same bits. */
#ifndef GEOMETRY_RAYS_PACKET_H
#define GEOMETRY_RAYS_PACKET_H

#include "geometry/rays/cast.h"
#include "geometry/rays/local_ray.h"
#include "geometry/rays/slabs.h"

enum {
    PACKET_BUNDLES = 4, /* a bundle is the rays in one wide */
    PACKET_RAYS = PACKET_BUNDLES * RAY_LANES,
};

/* Left whole, the loop is vectorised; unrolled first, it would stay scalar. */
#define EACH_LANE(i) _Pragma("GCC unroll 1") for (size_t i = 0; (i) < PACKET_RAYS; (i)++)

typedef double double_lanes[PACKET_RAYS];
typedef float float_lanes[PACKET_RAYS];

typedef struct packet {
    /* The parts of each ray's `sheared_ray` and `ray_interval` that place a hit. */
    _Alignas(64) double_lanes origins[3];
    double_lanes line_slopes[2], starts, rates, mins, maxes;
    /* Each ray's `local_ray`. Its base error is infinite if it does not follow the packet's axis.
     */
    float_lanes min_depths, max_depths, places[2], slopes[2], base_errors;
    size_t first;    /* in the batch */
    uint8_t axes[3]; /* these three are the first ray's */
    ray_octant signs;
    float sign; /* depth = sign * z */
} packet;

typedef struct packet_source {
    _Alignas(64) double_lanes origins[3];
    double_lanes directions[3], lengths, reaches;
} packet_source;

ALWAYS_INLINE vec3 lane_on_axes(const double_lanes *rows, const size_t axes[3], size_t lane) {
    return (vec3){rows[axes[0]][lane], rows[axes[1]][lane], rows[axes[2]][lane]};
}

ALWAYS_INLINE vec3 lane_get(const double_lanes *rows, size_t lane) {
    return (vec3){rows[0][lane], rows[1][lane], rows[2][lane]};
}

ALWAYS_INLINE void lane_set(double_lanes *rows, size_t lane, vec3 v) {
    rows[0][lane] = v.x;
    rows[1][lane] = v.y;
    rows[2][lane] = v.z;
}

/* Reads the rays into the mesh's space. */
ALWAYS_INLINE void packet_read(packet *restrict self, packet_source *restrict rays,
                               const cast *job) {
    const octray_ray *restrict given = job->batch->rays + self->first;
    EACH_LANE(i) {
        vec3 origin = vec3_load(given[i].origin), direction = vec3_load(given[i].direction);
        lane_set(rays->origins, i, origin);
        lane_set(rays->directions, i, direction);
        rays->lengths[i] = vec3_length(direction);
        rays->reaches[i] = vec3_max_abs(origin);
        self->mins[i] = given[i].min_distance;
        self->maxes[i] = given[i].max_distance;
    }
    for (size_t i = 0; job->batch->has_target && i < PACKET_RAYS; i++)
        if (job->batch->has_target[self->first + i])
            self->maxes[i] = min_double(self->maxes[i], rays->lengths[i]);
    if (job->view->transform.identity)
        return;
    octray_transform transform = job->view->transform;
    EACH_LANE(i) {
        space_ray ray = ray_to_object(
            &transform, (space_ray){lane_get(rays->origins, i), lane_get(rays->directions, i)});
        lane_set(rays->origins, i, ray.origin);
        lane_set(rays->directions, i, ray.direction);
    }
}

/* Takes the batch's rays from `first` on. */
ALWAYS_INLINE void packet_init(packet *restrict self, const cast *job, const octree tree,
                               size_t first) {
    packet_source rays;
    self->first = first;
    packet_read(self, &rays, job);
    size_t axes[3];
    choose_axes(lane_get(rays.directions, 0), axes);
    for (size_t i = 0; i < 3; i++)
        self->axes[i] = axes[i];
    self->signs = ray_octant_of(lane_get(rays.directions, 0));
    double sign = copysign(1, rays.directions[axes[2]][0]);
    self->sign = (float)sign;

    vec3 centre = on_axes(tree.origin, axes);
    EACH_LANE(i) {
        space_ray ray = {lane_on_axes(rays.origins, axes, i),
                         lane_on_axes(rays.directions, axes, i)};
        ray_interval interval = {rays.lengths[i], rays.reaches[i], self->mins[i], self->maxes[i]};
        sheared_ray line;
        depth_scale scale;
        local_ray local = local_ray_init(&tree, centre, ray, interval, &line, &scale);
        double onward = sign * ray.direction.z;
        bool fits = is_ordinary_length(interval.length) & (onward < INFINITY) &
                    (onward > fabs(ray.direction.x)) & (onward > fabs(ray.direction.y));
        lane_set(self->origins, i, line.origin);
        self->starts[i] = line.start;
        self->rates[i] = line.rate;
        self->min_depths[i] = local.min_depth;
        self->max_depths[i] = local.max_depth;
        self->base_errors[i] = local.base_error + (float)(fits ? 0.0 : INFINITY);
#pragma GCC unroll 2
        for (size_t side = 0; side < 2; side++) {
            self->line_slopes[side][i] = line.slopes[side];
            self->places[side][i] = local.places[side];
            self->slopes[side][i] = local.slopes[side];
        }
    }
}

/* Writes the first `count` rays' closest hits, given each ray's triangle, or -1 for a miss. */
ALWAYS_INLINE void packet_refine_hits(const packet *self, const cast *job, const octray_mesh *mesh,
                                      const int32_t triangles[PACKET_RAYS], size_t count) {
    _Alignas(64) double_lanes corners[3][3], u, v, distances;
    for (size_t i = 0; i < PACKET_RAYS; i++) {
        const uint32_t *vertices = mesh->triangles[triangles[i] < 0 ? 0 : triangles[i]];
#pragma GCC unroll 3
        for (size_t k = 0; k < 3; k++)
            lane_set(corners[k], i, vertex_on_axes(mesh, vertices[k], self->axes));
    }
    EACH_LANE(i) {
        sheared_ray line = {.origin = lane_get(self->origins, i),
                            .slopes = {self->line_slopes[0][i], self->line_slopes[1][i]},
                            .start = self->starts[i],
                            .rate = self->rates[i]};
        sheared_triangle sheared = {{shear_point(&line, lane_get(corners[0], i)),
                                     shear_point(&line, lane_get(corners[1], i)),
                                     shear_point(&line, lane_get(corners[2], i))}};
        triangle_hit at = hit_from_weights(&line, &sheared, edge_weights(&sheared));
        double distance = clamp(line.start + at.offset, self->mins[i], self->maxes[i]);
        u[i] = triangles[i] < 0 ? NAN : at.u;
        v[i] = triangles[i] < 0 ? NAN : at.v;
        distances[i] = triangles[i] < 0 ? INFINITY : distance;
    }
    octray_spot *restrict spots = job->spots + self->first;
    double *restrict out = job->distances + self->first;
    for (size_t i = 0; i < count; i++) {
        spots[i] = (octray_spot){-(triangles[i] < 0), triangles[i], u[i], v[i]};
        out[i] = distances[i];
    }
}

#endif
