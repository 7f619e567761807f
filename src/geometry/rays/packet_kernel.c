/* Rays that run side by side, as a camera's do, walk the tree together. A ray gets its answer here
 * only if float32 leaves no doubt, so it is the one that the ray would get alone, and the choice of
 * which rays to try is a matter of speed only. */
#include "geometry/rays/packet_scene.h"

enum {
    FAIR_STEPS = 104,      /* for a bundle: about what its rays would cost alone */
    MOST_STEPS = 320,      /* for a bundle, before the walk is given up */
    SCENE_COST = 2,        /* how many times as much they cost in a scene */
    MOST_LOSS = 1000,      /* steps beyond the fair, before packets back off */
    BACKOFF = 32,          /* bundles that are then not tried */
    LONGEST_BACKOFF = 256, /* after many that did not run side by side */
};

/* Answers the bundles, from the batch's ray `first` on, unless that takes more than `limit` steps.
 */
ALWAYS_INLINE packet_outcome answer(packet_state *self, packet_source *rays, const cast *job,
                                    const octray_mesh *mesh, size_t first, size_t limit) {
    packet_hits hits;
    int32_t instances[PACKET_RAYS];
    size_t count = self->bundles * RAY_LANES;
    packet_outcome outcome = mesh ? packet_cast_mesh(self, rays, mesh, job->mode, limit, &hits)
                                  : packet_cast_scene(self, rays, job, limit, &hits, instances);
    if (!outcome.has_hits) {
        for (size_t i = 0; i < count; i++)
            cast_record_miss(job, first + i);
    } else if (mesh) {
        packet_record(job, first, count, &hits, NULL);
    } else {
        packet_record(job, first, count, &hits, instances);
    }
    return outcome;
}

size_t KERNEL(cast_packets)(const cast *job, const view_tree *root, uint16_t *rest) {
    uint16_t *end = rest;
    size_t next = 0, count = job->batch->count, misses = 0, loss = 0;
    while (next + PACKET_RAYS <= count) {
        packet_source rays;
        packet_state self;
        packet_source_read(&rays, job, next);
        packet_enter(&self, &rays, root, job);
        size_t skipped = misses * misses + 1;
        if (self.bundles == 0) {
            misses = skipped < LONGEST_BACKOFF / 2 ? 2 * misses + 1 : misses;
        } else {
            size_t cost = self.bundles * (root->mesh ? 1 : SCENE_COST);
            size_t limit = MOST_STEPS * cost, fair = FAIR_STEPS * cost;
            packet_outcome outcome = answer(&self, &rays, job, root->mesh, next, limit);
            skipped = outcome.steps > limit ? self.bundles : 0;
            if (skipped == 0) {
                for (uint64_t doubts = outcome.doubts; doubts; doubts &= doubts - 1)
                    *end++ = (uint16_t)(next + (size_t)__builtin_ctzll(doubts));
                next += self.bundles * RAY_LANES;
            }
            misses = 0;
            loss = loss + outcome.steps > fair ? loss + outcome.steps - fair : 0;
            if (loss > MOST_LOSS) {
                skipped += BACKOFF;
                loss = MOST_LOSS;
            }
        }
        for (size_t i = 0; i < skipped * RAY_LANES && next < count; i++)
            *end++ = (uint16_t)next++;
    }
    while (next < count)
        *end++ = (uint16_t)next++;
    return (size_t)(end - rest);
}
