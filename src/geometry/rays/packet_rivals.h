/* Settles in double precision what float32 left open for a packet's rays. A lone ray compares its
 * hits in the order that it meets them, so a ray is left in doubt if that order could matter. */
#ifndef GEOMETRY_RAYS_PACKET_RIVALS_H
#define GEOMETRY_RAYS_PACKET_RIVALS_H

#include "geometry/rays/packet_state.h"

enum {
    MOST_CONTENDERS = 7
};

/* The triangles that may be one ray's answer. */
typedef struct contenders {
    uint32_t count, triangles[MOST_CONTENDERS];
} contenders;

/* The nearest of some hits, with ties to the lowest triangle; or `count`, if it is not clear which
 * of them tie. */
ALWAYS_INLINE size_t nearest_of(const bounded_hit *hits, const uint32_t *triangles, size_t count) {
    double first = INFINITY, least_slack = INFINITY, most_slack = 0;
    for (size_t i = 0; i < count; i++) {
        first = min_double(first, hits[i].at.offset);
        least_slack = min_double(least_slack, hits[i].slack);
        most_slack = max_double(most_slack, hits[i].slack);
    }
    size_t best = count;
    for (size_t i = 0; i < count; i++) {
        double behind = hits[i].at.offset - first;
        if (behind <= least_slack / 2)
            best = best == count || triangles[i] < triangles[best] ? i : best;
        else if (!(behind > 2 * most_slack))
            return count;
    }
    return best;
}

/* Sets one ray's hit. False if it is left in doubt. */
ALWAYS_INLINE bool settle_lane(const packet_state *self, const packet_source *rays, size_t lane,
                               const contenders *listed, packet_hits *hits) {
    const view_tree *in = self->in;
    sheared_ray line = packet_line(&self->rays, lane);
    memcpy(line.axes, self->rays.heading.axes, sizeof line.axes);
    bounded_hit found[MOST_CONTENDERS];
    uint32_t triangles[MOST_CONTENDERS];
    size_t count = 0;
    for (size_t i = 0; i < listed->count; i++) {
        bounded_hit *hit = &found[count];
        uint32_t triangle = triangles[count] = listed->triangles[i];
        if (!intersect_inclusive(&line, in->mesh, triangle, octree_usual_reach(in->tree), hit))
            continue;
        double distance = line.start + hit->at.offset, slack = line.slack + hit->slack;
        octray_spot spot = {(int32_t)in->instance, (int32_t)triangle, hit->at.u, hit->at.v};
        if (!(distance >= rays->mins[lane] - slack && distance <= rays->maxes[lane] + slack) ||
            !hit_counts(self->job, rays->indices[lane], &in->filter, spot, hit->front))
            continue;
        /* In a scene, the ray may end at another instance's hit. */
        if (self->job->view->scene->tree.data && distance + 2 * slack >= rays->maxes[lane])
            return false;
        count++;
    }
    if (count == 0)
        return true;
    size_t best = self->job->mode == CAST_ANY ? 0 : nearest_of(found, triangles, count);
    if (best == count)
        return false;
    hits->triangles[lane] = (int32_t)triangles[best];
    hits->u[lane] = found[best].at.u;
    hits->v[lane] = found[best].at.v;
    hits->distances[lane] =
        clamp(line.start + found[best].at.offset, rays->mins[lane], rays->maxes[lane]);
    return true;
}

/* `hits` has the sure ones. Counts the triangles that it tested. */
static __attribute__((noinline)) size_t settle_rivals(packet_state *self, const packet_source *rays,
                                                      packet_hits *hits) {
    contenders listed[PACKET_RAYS];
    lane_set contested = 0;
    for (size_t i = 0; i < self->rival_count; i++) {
        rival next = self->rivals[i];
        floats_mask ahead =
            floats_less_equal(self->rival_depths[i], bundle_of(self->fars, next.bundle));
        lane_set lanes = lanes_in(ahead & floats_mask_of(next.lanes), next.bundle);
        for (lane_set left = lanes; left; left &= left - 1) {
            size_t lane = lowest_lane(left);
            contenders *own = &listed[lane];
            if (!(contested >> lane & 1)) {
                own->count = hits->triangles[lane] >= 0;
                own->triangles[0] = (uint32_t)hits->triangles[lane];
            }
            if (own->count < MOST_CONTENDERS)
                own->triangles[own->count++] = next.triangle;
            else
                self->doubts |= (lane_set)1 << lane;
        }
        contested |= lanes;
    }
    size_t tests = 0;
    for (contested &= ~self->doubts; contested; contested &= contested - 1) {
        size_t lane = lowest_lane(contested);
        tests += listed[lane].count;
        self->doubts |= (lane_set)!settle_lane(self, rays, lane, &listed[lane], hits) << lane;
    }
    return tests;
}

#endif
