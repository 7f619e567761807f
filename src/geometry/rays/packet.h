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
    /* The parts of each ray's `sheared_ray` that place a hit. */
    _Alignas(64) double_lanes origins[3];
    double_lanes line_slopes[2], starts, rates;
    /* Each ray's `local_ray`. Its base error is infinite if it does not follow the packet's axis.
     */
    float_lanes min_depths, max_depths, places[2], slopes[2], base_errors;
    uint8_t axes[3]; /* these three are the first ray's */
    ray_octant signs;
    float sign; /* depth = sign * z */
} packet;

/* Each ray's `space_ray` and `ray_interval`. */
typedef struct packet_source {
    _Alignas(64) double_lanes origins[3];
    double_lanes directions[3], lengths, reaches, mins, maxes;
} packet_source;

/* For a miss, the triangle is -1 and the rest is as `cast_record_miss` has it. */
typedef struct packet_hits {
    _Alignas(64) double_lanes u, v, distances;
    int32_t triangles[PACKET_RAYS];
} packet_hits;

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

ALWAYS_INLINE space_ray packet_source_ray(const packet_source *rays, size_t lane) {
    return (space_ray){lane_get(rays->origins, lane), lane_get(rays->directions, lane)};
}

/* Moves the rays into the transform's object space. */
ALWAYS_INLINE void packet_source_move(packet_source *restrict rays, const octray_transform *by) {
    if (by->identity)
        return;
    octray_transform transform = *by;
    EACH_LANE(i) {
        space_ray ray = ray_to_object(&transform, packet_source_ray(rays, i));
        lane_set(rays->origins, i, ray.origin);
        lane_set(rays->directions, i, ray.direction);
    }
}

/* Reads the batch's rays from `first` on, into the space of the view's root. */
ALWAYS_INLINE void packet_source_read(packet_source *restrict rays, const cast *job, size_t first) {
    const octray_ray *restrict given = job->batch->rays + first;
    EACH_LANE(i) {
        vec3 origin = vec3_load(given[i].origin), direction = vec3_load(given[i].direction);
        lane_set(rays->origins, i, origin);
        lane_set(rays->directions, i, direction);
        rays->lengths[i] = vec3_length(direction);
        rays->reaches[i] = vec3_max_abs(origin);
        rays->mins[i] = given[i].min_distance;
        rays->maxes[i] = given[i].max_distance;
    }
    for (size_t i = 0; job->batch->has_target && i < PACKET_RAYS; i++)
        if (job->batch->has_target[first + i])
            rays->maxes[i] = min_double(rays->maxes[i], rays->lengths[i]);
    packet_source_move(rays, &job->view->transform);
}

ALWAYS_INLINE void packet_init(packet *restrict self, const packet_source *restrict rays,
                               const octree tree) {
    size_t axes[3];
    choose_axes(lane_get(rays->directions, 0), axes);
    for (size_t i = 0; i < 3; i++)
        self->axes[i] = axes[i];
    self->signs = ray_octant_of(lane_get(rays->directions, 0));
    double sign = copysign(1, rays->directions[axes[2]][0]);
    self->sign = (float)sign;

    vec3 centre = on_axes(tree.origin, axes);
    EACH_LANE(i) {
        space_ray ray = {lane_on_axes(rays->origins, axes, i),
                         lane_on_axes(rays->directions, axes, i)};
        ray_interval interval = {rays->lengths[i], rays->reaches[i], rays->mins[i], rays->maxes[i]};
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

/* Places the hits, whose triangles are given. */
ALWAYS_INLINE void packet_refine_hits(const packet *self, const packet_source *rays,
                                      const octray_mesh *mesh, packet_hits *restrict hits) {
    _Alignas(64) double_lanes corners[3][3];
    const int32_t *triangles = hits->triangles;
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
        double distance = clamp(line.start + at.offset, rays->mins[i], rays->maxes[i]);
        hits->u[i] = triangles[i] < 0 ? NAN : at.u;
        hits->v[i] = triangles[i] < 0 ? NAN : at.v;
        hits->distances[i] = triangles[i] < 0 ? INFINITY : distance;
    }
}

/* Answers the batch's `count` rays from `first` on. `instances` is NULL for a lone mesh. */
ALWAYS_INLINE void packet_record(const cast *job, size_t first, size_t count,
                                 const packet_hits *hits, const int32_t *instances) {
    if (job->mode == CAST_ANY) {
        bool *restrict out = job->hits + first;
        for (size_t i = 0; i < count; i++)
            out[i] = hits->triangles[i] >= 0;
        return;
    }
    octray_spot *restrict spots = job->spots + first;
    double *restrict distances = job->distances + first;
    for (size_t i = 0; i < count; i++) {
        int32_t triangle = hits->triangles[i],
                instance = instances ? instances[i] : -(triangle < 0);
        spots[i] = (octray_spot){instance, triangle, hits->u[i], hits->v[i]};
        distances[i] = hits->distances[i];
    }
}

ALWAYS_INLINE void packet_hits_clear(packet_hits *hits) {
    EACH_LANE(i) {
        hits->triangles[i] = -1;
        hits->u[i] = hits->v[i] = NAN;
        hits->distances[i] = INFINITY;
    }
}

#endif
