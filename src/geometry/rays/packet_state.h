/* A packet in one tree: which of its rays take part, their bounds, and what they have hit. */
#ifndef GEOMETRY_RAYS_PACKET_STATE_H
#define GEOMETRY_RAYS_PACKET_STATE_H

#include "geometry/rays/frustum.h"
#include "geometry/rays/hit_rules.h"

enum {
    MOST_RIVALS = 2 * PACKET_RAYS
};

/* In the frame. A ray whose error is greater, or that is farther than this from the one before,
 * does not belong in a packet. */
#define MOST_APART 0.125F

/* A triangle that some rays of a bundle may hit, though float32 is not sure. */
typedef struct rival {
    uint32_t triangle;
    uint16_t bundle, lanes;
} rival;

typedef struct packet_state {
    packet rays;
    /* Each ray's nearest sure hit lies between these depths. Without one, both are where it ends.
     * A ray that needs nothing more ends at minus infinity. */
    _Alignas(64) float_lanes nears, fars;
    float_lanes prim_ids; /* the bits of that hit's ID, or zero */
    /* For the slab test on the two sides: a box's lower and upper plane each have an offset. */
    float_lanes inverses[2], offsets[2][2];
    floats rival_depths[MOST_RIVALS]; /* the nearest that each could be */
    rival rivals[MOST_RIVALS];
    size_t rival_count;
    frustum around[PACKET_BUNDLES], around_all;
    lane_set lanes;              /* that take part */
    lane_set doubts;             /* those of them that must be cast again, alone */
    float min_depth, most_error; /* of all their beginnings and base errors */
    float cull_sign, clearance;
    const view_tree *in;
    const cast *job;
} packet_state;

/* Those rays that can walk the tree on the packet's axes. */
ALWAYS_INLINE lane_set lanes_that_fit(const packet *rays) {
    lane_set lanes = 0;
    for (size_t i = 0; i < PACKET_BUNDLES; i++)
        lanes |=
            lanes_in(floats_less(bundle_of(rays->base_errors, i), floats_splat(MOST_APART)), i);
    return lanes;
}

/* Those that run close to the next. The last has none, and its bit means nothing. */
ALWAYS_INLINE lane_set lanes_beside_next(const packet *rays) {
    lane_set lanes = 0;
    for (size_t i = 0; i < PACKET_BUNDLES; i++) {
        floats apart = {0};
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) {
            size_t row = (k < 2 ? offsetof(packet, places) : offsetof(packet, steps)) +
                         k % 2 * sizeof(float_lanes);
            const float *values = (const float *)((const char *)rays + row) + i * BUNDLE_RAYS;
            apart += floats_abs(floats_load(values + 1) - floats_load(values));
        }
        lanes |= lanes_in(floats_less(apart, floats_splat(MOST_APART)), i);
    }
    return lanes;
}

ALWAYS_INLINE void set_slabs(packet_state *self) {
    const packet *rays = &self->rays;
    EACH_LANE(i) {
        float padding = slab_padding(rays->places[0][i], rays->places[1][i]);
#pragma GCC unroll 2
        for (size_t side = 0; side < 2; side++) {
            float inverse = slab_inverse(rays->steps[side][i]);
            self->inverses[side][i] = inverse;
            self->offsets[side][0][i] = (rays->places[side][i] + padding) * inverse;
            self->offsets[side][1][i] = (rays->places[side][i] - padding) * inverse;
        }
    }
}

/* Readies some of the rays that fit, at least one, for a walk. */
ALWAYS_INLINE void packet_choose(packet_state *self, lane_set lanes, const view_tree *in,
                                 const cast *job) {
    const packet *rays = &self->rays;
    self->in = in;
    self->job = job;
    self->lanes = lanes;
    self->doubts = 0;
    self->rival_count = 0;
    self->cull_sign = cull_sign(job->batch->cull, rays->heading.sign);
    self->clearance = clearance_in(job, in);
    floats never = floats_splat(-INFINITY), earliest = never, errors = never;
    for (size_t i = 0; i < PACKET_BUNDLES; i++) {
        floats end = floats_either(mask_in(lanes, i), bundle_of(rays->max_depths, i), never);
        set_bundle(self->nears, i, end);
        set_bundle(self->fars, i, end);
        set_bundle(self->prim_ids, i, floats_splat(0));
        earliest = floats_max(
            earliest, floats_either(mask_in(lanes, i), -bundle_of(rays->min_depths, i), never));
        errors = floats_either(mask_in(lanes, i),
                               floats_max(errors, bundle_of(rays->base_errors, i)), errors);
    }
    self->min_depth = -floats_largest(earliest);
    self->most_error = floats_largest(errors);

    size_t first = lowest_lane(lanes) / BUNDLE_RAYS;
    for (size_t i = first; i < PACKET_BUNDLES; i++) {
        if (!floats_bits(mask_in(lanes, i)))
            continue;
        self->around[i] = frustum_around(rays, i, mask_in(lanes, i), self->min_depth);
        self->around_all = i == first
                               ? self->around[i]
                               : frustum_union(self->around_all, self->around[i], self->min_depth);
    }
    set_slabs(self);
}

ALWAYS_INLINE float farthest_end(const packet_state *self) {
    floats far = bundle_of(self->fars, 0);
#pragma GCC unroll 8
    for (size_t i = 1; i < PACKET_BUNDLES; i++)
        far = floats_max(far, bundle_of(self->fars, i));
    return floats_largest(far);
}

#endif
