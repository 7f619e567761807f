/* Rays that run side by side, a ray in each lane. The loops over the lanes have no
 * branches, so that the compiler makes vector code of them, and they use the functions that a lone
 * ray does, so that they give the same bits. */
#ifndef GEOMETRY_RAYS_PACKET_H
#define GEOMETRY_RAYS_PACKET_H

#include "geometry/rays/cast.h"
#include "geometry/rays/local_ray.h"
#include "geometry/rays/slabs.h"
#include "simd/doubles.h"
#include "simd/floats.h"

enum {
    BUNDLE_RAYS = FLOATS_LANES, /* a bundle is the rays in one register */
    PACKET_RAYS = BUNDLE_RAYS < 8 ? 32 : 64,
    PACKET_BUNDLES = PACKET_RAYS / BUNDLE_RAYS,
};

/* Left whole, the loop is vectorised; unrolled first, it would stay scalar. */
#define EACH_LANE(i) _Pragma("GCC unroll 1") for (size_t i = 0; (i) < PACKET_RAYS; (i)++)

typedef double double_lanes[PACKET_RAYS];
typedef float float_lanes[PACKET_RAYS];
typedef uint64_t lane_set; /* a bit for each ray */

/* Each ray's `space_ray`. */
typedef struct packet_lines {
    _Alignas(64) double_lanes origins[3];
    double_lanes directions[3];
} packet_lines;

typedef struct packet_source {
    packet_lines lines;                         /* in the space of the view's root */
    double_lanes lengths, reaches, mins, maxes; /* each ray's `ray_interval` */
    const uint16_t *indices;                    /* in their batch */
} packet_source;

/* The rays, ready for one tree. */
typedef struct packet {
    /* Each ray's `sheared_ray`. */
    _Alignas(64) double_lanes origins[3];
    double_lanes line_slopes[2], starts, rates, slacks;
    /* Each ray's `local_ray`, but with its slopes against depth. Its base error is infinite if it
     * does not follow the packet's axis. */
    float_lanes min_depths, max_depths, places[2], steps[2], base_errors;
    ray_heading heading; /* the leading ray's */
} packet;

/* For a miss, the triangle is -1 and the rest is as `cast_record_miss` has it. */
typedef struct packet_hits {
    _Alignas(64) double_lanes u, v, distances;
    int32_t triangles[PACKET_RAYS];
} packet_hits;

ALWAYS_INLINE lane_set first_lanes(size_t count) {
    return count < 64 ? ((lane_set)1 << count) - 1 : UINT64_MAX;
}

ALWAYS_INLINE size_t lowest_lane(lane_set lanes) {
    return (size_t)__builtin_ctzll(lanes);
}

ALWAYS_INLINE size_t count_lanes(lane_set lanes) {
    return (size_t)__builtin_popcountll(lanes);
}

ALWAYS_INLINE lane_set lanes_in(floats_mask mask, size_t bundle) {
    return (lane_set)floats_bits(mask) << bundle * BUNDLE_RAYS;
}

ALWAYS_INLINE floats_mask mask_in(lane_set lanes, size_t bundle) {
    return floats_mask_of(lanes >> bundle * BUNDLE_RAYS);
}

ALWAYS_INLINE floats bundle_of(const float_lanes values, size_t bundle) {
    return floats_load(values + bundle * BUNDLE_RAYS);
}

ALWAYS_INLINE void set_bundle(float_lanes values, size_t bundle, floats to) {
    floats_store(values + bundle * BUNDLE_RAYS, to);
}

ALWAYS_INLINE vec3 lane_on_axes(const double_lanes *rows, const uint8_t axes[3], size_t lane) {
    return (vec3){rows[axes[0]][lane], rows[axes[1]][lane], rows[axes[2]][lane]};
}

ALWAYS_INLINE vec3 lane_get(const double_lanes *rows, size_t lane) {
    return (vec3){rows[0][lane], rows[1][lane], rows[2][lane]};
}

ALWAYS_INLINE void lane_put(double_lanes *rows, size_t lane, vec3 v) {
    rows[0][lane] = v.x;
    rows[1][lane] = v.y;
    rows[2][lane] = v.z;
}

ALWAYS_INLINE space_ray packet_ray(const packet_lines *rays, size_t lane) {
    return (space_ray){lane_get(rays->origins, lane), lane_get(rays->directions, lane)};
}

/* Without its axes. */
ALWAYS_INLINE sheared_ray packet_line(const packet *self, size_t lane) {
    return (sheared_ray){.origin = lane_get(self->origins, lane),
                         .slopes = {self->line_slopes[0][lane], self->line_slopes[1][lane]},
                         .start = self->starts[lane],
                         .rate = self->rates[lane],
                         .slack = self->slacks[lane]};
}

/* Moves the lines into the transform's object space. `from` may be `to`. */
ALWAYS_INLINE void packet_lines_move(packet_lines *to, const packet_lines *from,
                                     const octray_transform *by) {
    octray_transform transform = *by;
    EACH_LANE(i) {
        space_ray ray = ray_to_object(&transform, packet_ray(from, i));
        lane_put(to->origins, i, ray.origin);
        lane_put(to->directions, i, ray.direction);
    }
}

/* Reads `count` of the batch's rays, into the space of the view's root. */
ALWAYS_INLINE void packet_source_read(packet_source *restrict rays, const cast *job,
                                      const uint16_t *indices, size_t count) {
    rays->indices = indices;
    uint16_t padded[PACKET_RAYS];
    if (count < PACKET_RAYS) {
        for (size_t i = 0; i < PACKET_RAYS; i++)
            padded[i] = indices[i < count ? i : 0];
        indices = padded;
    }
    const octray_ray *given = job->batch->rays;
    double *columns[] = {rays->lines.origins[0],
                         rays->lines.origins[1],
                         rays->lines.origins[2],
                         rays->lines.directions[0],
                         rays->lines.directions[1],
                         rays->lines.directions[2],
                         rays->mins,
                         rays->maxes};
    _Static_assert(sizeof *given == 8 * sizeof(double), "a column for each of a ray's numbers");
    for (size_t first = 0; first < PACKET_RAYS; first += DOUBLES_LANES) {
        const char *rows[DOUBLES_LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < DOUBLES_LANES; i++)
            rows[i] = (const char *)&given[indices[first + i]];
#pragma GCC unroll 4
        for (size_t k = 0; k < 8; k += 2)
            doubles_gather_two(rows, k * sizeof(double), columns[k] + first,
                               columns[k + 1] + first);
    }
    EACH_LANE(i) {
        rays->lengths[i] = vec3_length(lane_get(rays->lines.directions, i));
        rays->reaches[i] = vec3_max_abs(lane_get(rays->lines.origins, i));
    }
    for (size_t i = 0; job->batch->has_target && i < count; i++)
        if (job->batch->has_target[indices[i]])
            rays->maxes[i] = min_double(rays->maxes[i], rays->lengths[i]);
    if (!job->view->transform.identity)
        packet_lines_move(&rays->lines, &rays->lines, &job->view->transform);
}

/* On the axes of the ray in lane `leader`. */
ALWAYS_INLINE void packet_init(packet *restrict self, const packet_source *restrict rays,
                               const packet_lines *restrict lines, const octree *tree,
                               size_t leader) {
    vec3 lead = lane_get(lines->directions, leader);
    tree_frame frame = {on_axes_of(lead, tree->origin), tree->scale, tree->near, tree->error_bound};
    const ray_heading heading = self->heading = ray_headings[heading_index(lead)];
    const uint8_t *axes = heading.axes;
    double sign = heading.sign;
    EACH_LANE(i) {
        space_ray ray = {lane_on_axes(lines->origins, axes, i),
                         lane_on_axes(lines->directions, axes, i)};
        ray_interval interval = {rays->lengths[i], rays->reaches[i], rays->mins[i], rays->maxes[i]};
        sheared_ray line;
        depth_scale scale;
        local_ray local = local_ray_init(frame, ray, interval, &line, &scale);
        double onward = sign * ray.direction.z;
        bool fits = is_ordinary_length(interval.length) & (onward < INFINITY) &
                    (onward > fabs(ray.direction.x)) & (onward > fabs(ray.direction.y));
        lane_put(self->origins, i, line.origin);
        self->starts[i] = line.start;
        self->rates[i] = line.rate;
        self->slacks[i] = line.slack;
        self->min_depths[i] = local.min_depth;
        self->max_depths[i] = local.max_depth;
        self->base_errors[i] = local.base_error + (float)(fits ? 0.0 : INFINITY);
#pragma GCC unroll 2
        for (size_t side = 0; side < 2; side++) {
            self->line_slopes[side][i] = line.slopes[side];
            self->places[side][i] = local.places[side];
            self->steps[side][i] = local.slopes[side] * (float)sign;
        }
    }
}

/* Each ray's triangle, as [corner][the mesh's axis]. One that has none gets the mesh's first. */
ALWAYS_INLINE void gather_corners(const octray_mesh *mesh, const int32_t *triangles,
                                  double_lanes corners[3][3]) {
    const double(*positions)[3] = (const double(*)[3])mesh->positions;
    const uint32_t(*vertices)[3] = (const uint32_t(*)[3])mesh->triangles;
    uint32_t chosen[PACKET_RAYS];
    EACH_LANE(i)
    chosen[i] = triangles[i] < 0 ? 0 : (uint32_t)triangles[i];
    for (size_t first = 0; first < PACKET_RAYS; first += DOUBLES_LANES) {
        const uint32_t *own = chosen + first;
        uint32_t differences = 0;
        for (size_t i = 0; i < DOUBLES_LANES; i++)
            differences |= own[i] ^ own[0];
        if (!differences) {
#pragma GCC unroll 9
            for (size_t i = 0; i < 9; i++)
                doubles_store(corners[i / 3][i % 3] + first,
                              doubles_splat(positions[vertices[*own][i / 3]][i % 3]));
            continue;
        }
#pragma GCC unroll 3
        for (size_t k = 0; k < 3; k++) {
            const char *rows[DOUBLES_LANES];
#pragma GCC unroll 8
            for (size_t i = 0; i < DOUBLES_LANES; i++)
                rows[i] = (const char *)positions[vertices[own[i]][k]];
            doubles_gather_three(rows, corners[k][0] + first, corners[k][1] + first,
                                 corners[k][2] + first);
        }
    }
}

/* Places the hits, whose triangles are given. */
ALWAYS_INLINE void packet_refine_hits(const packet *self, const packet_source *rays,
                                      const octray_mesh *mesh, packet_hits *restrict hits) {
    _Alignas(64) double_lanes corners[3][3];
    const int32_t *triangles = hits->triangles;
    const ray_heading heading = self->heading;
    const uint8_t *axes = heading.axes;
    gather_corners(mesh, triangles, corners);
    EACH_LANE(i) {
        sheared_ray line = packet_line(self, i);
        sheared_triangle sheared = {{shear_point(&line, lane_on_axes(corners[0], axes, i)),
                                     shear_point(&line, lane_on_axes(corners[1], axes, i)),
                                     shear_point(&line, lane_on_axes(corners[2], axes, i))}};
        triangle_hit at = hit_from_weights(&line, &sheared, edge_weights(&sheared));
        double distance = clamp(line.start + at.offset, rays->mins[i], rays->maxes[i]);
        hits->u[i] = triangles[i] < 0 ? NAN : at.u;
        hits->v[i] = triangles[i] < 0 ? NAN : at.v;
        hits->distances[i] = triangles[i] < 0 ? INFINITY : distance;
    }
}

/* Answers `count` of the batch's rays. `instances` is NULL for a lone mesh. */
ALWAYS_INLINE void packet_record(const cast *job, const uint16_t *indices, size_t count,
                                 const packet_hits *hits, const int32_t *instances) {
    if (job->mode == CAST_ANY) {
        bool *restrict out = job->hits;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            out[indices[i]] = hits->triangles[i] >= 0;
        return;
    }
    octray_spot *restrict spots = job->spots;
    double *restrict distances = job->distances;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        int32_t triangle = hits->triangles[i],
                instance = instances ? instances[i] : -(triangle < 0);
        spots[indices[i]] = (octray_spot){instance, triangle, hits->u[i], hits->v[i]};
        distances[indices[i]] = hits->distances[i];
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
