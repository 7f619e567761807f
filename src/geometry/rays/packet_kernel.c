/* Rays that run side by side, as a camera's do, walk the tree together. A ray gets the answer here
 * that it would get alone, so the choice of which rays to try is a matter of speed only. */
#include "geometry/rays/packet_scene.h"

enum {
    FEWEST_RAYS = 8,
    SETUP_STEPS = 2 * PACKET_RAYS,
    MOST_LOSS = 16 * PACKET_RAYS, /* steps beyond those of lone rays, before packets back off */
    BACKOFF = 256,                /* rays that are then not tried */
    LONGEST_BACKOFF = 2048,       /* after many that did not run side by side */
};

/* How many of the packet's rays, from the first, belong together. */
ALWAYS_INLINE size_t count_side_by_side(const packet *rays, size_t most) {
    lane_set joined = lanes_that_fit(rays) & (lanes_beside_next(rays) << 1 | 1) & first_lanes(most);
    return ~joined ? lowest_lane(~joined) : most;
}

/* Answers the packet's first `count` rays, save those that it leaves in doubt. */
ALWAYS_INLINE walk_cost answer(packet_state *self, packet_source *rays, size_t count) {
    const cast *job = self->job;
    walk_cost cost = {SETUP_STEPS, LONE_RAY_STEPS * count};
    packet_hits hits;
    if (!self->in->mesh) {
        int32_t instances[PACKET_RAYS];
        packet_cast_scene(self, rays, &cost, &hits, instances);
        packet_record(job, rays->indices, count, &hits, instances);
    } else {
        if (!packet_cast_mesh(self, rays, &cost, &hits))
            packet_hits_clear(&hits);
        packet_record(job, rays->indices, count, &hits, NULL);
    }
    cost.steps += cost.alone * count_lanes(self->doubts) / count;
    return cost;
}

size_t KERNEL(cast_packets)(const cast *job, const view_tree *root, uint16_t *order) {
    uint16_t *end = order;
    size_t next = 0, total = job->batch->count, strays = 0, loss = 0;
    while (next + FEWEST_RAYS <= total &&
           !((loss > 0 || job->view->alpha) && host_has_stopped(job->batch->host))) {
        packet_source rays;
        packet_state self;
        size_t count = total - next < PACKET_RAYS ? total - next : PACKET_RAYS, skipped = 0;
        packet_source_read(&rays, job, order + next, count);
        packet_init(&self.rays, &rays, &rays.lines, root->tree, 0);
        count = count_side_by_side(&self.rays, count);
        if (count < FEWEST_RAYS) {
            skipped = (count > 0 ? count : 1) + strays;
            strays = strays < LONGEST_BACKOFF / 4 ? 4 * strays + FEWEST_RAYS : strays;
        } else {
            packet_choose(&self, first_lanes(count), root, job);
            walk_cost cost = answer(&self, &rays, count);
            for (lane_set left = self.doubts; left; left &= left - 1)
                *end++ = order[next + lowest_lane(left)];
            next += count;
            strays = 0;
            loss = loss + cost.steps > cost.alone ? loss + cost.steps - cost.alone : 0;
            if (loss > MOST_LOSS) {
                skipped = BACKOFF;
                loss = MOST_LOSS;
            }
        }
        for (; skipped > 0 && next < total; skipped--)
            *end++ = order[next++];
    }
    while (next < total)
        *end++ = order[next++];
    return (size_t)(end - order);
}
