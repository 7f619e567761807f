/* A packet's walk through a scene: the top level inside one frustum, and each instance that it
 * meets as a lone mesh. */
#ifndef GEOMETRY_RAYS_PACKET_SCENE_H
#define GEOMETRY_RAYS_PACKET_SCENE_H

#include "geometry/rays/packet_walk.h"

enum {
    APPROACH_STEPS = 16, /* what moving the rays to an instance costs */
    ENTRY_STEPS = 48,    /* and readying them for its tree */
    DOUBT_STEPS = 16,    /* and casting one of them again, alone */
};

typedef struct scene_walk {
    packet_state *top;
    const cast *job;
    packet_source *rays; /* each ends just past its nearest hit, or at -infinity once it is done */
    packet_hits *nearest;
    int32_t *instances;
    /* Two instances' hits that are closer than this may count as a tie. It is far more than the
     * slack of any hit that float32 is sure of. */
    double_lanes margins;
    packet_outcome outcome;
} scene_walk;

ALWAYS_INLINE uint64_t lanes_of_bundles(size_t bundles) {
    return bundles * RAY_LANES < 64 ? ((uint64_t)1 << bundles * RAY_LANES) - 1 : UINT64_MAX;
}

/* A bit for each ray that is not done, and may meet the tree. */
ALWAYS_INLINE uint64_t lanes_toward(const packet_source *rays, const octree tree) {
    uint64_t toward[PACKET_RAYS], lanes = 0;
    EACH_LANE(i)
    toward[i] = !passes_beside(&tree, packet_source_ray(rays, i)) & (rays->maxes[i] > -INFINITY);
    EACH_LANE(i)
    lanes |= toward[i] << i;
    return lanes;
}

/* Ends a ray at `distance`, in the top level too. */
ALWAYS_INLINE void scene_walk_shorten(scene_walk *self, size_t lane, double distance) {
    packet *rays = &self->top->rays;
    const octree *tree = &self->job->view->scene->tree;
    double centre[3], rate = rays->rates[lane];
    vec3_store(centre, tree->origin);
    depth_scale scale = {(centre[rays->axes[2]] - rays->origins[2][lane]) * rate,
                         tree->scale / fabs(rate), 0};
    self->rays->maxes[lane] = min_double(self->rays->maxes[lane], distance);
    rays->max_depths[lane] = depth_at(scale, distance, 1);
}

ALWAYS_INLINE void scene_walk_keep(scene_walk *self, const packet_hits *found, uint64_t lanes,
                                   size_t instance) {
    packet_hits *nearest = self->nearest;
    for (; lanes; lanes &= lanes - 1) {
        size_t i = (size_t)__builtin_ctzll(lanes);
        if (found->triangles[i] < 0)
            continue;
        double end = -INFINITY;
        if (self->job->mode == CAST_CLOSEST) {
            if (!(found->distances[i] < nearest->distances[i] - self->margins[i]))
                self->outcome.doubts |= (uint64_t)1 << i;
            nearest->u[i] = found->u[i];
            nearest->v[i] = found->v[i];
            nearest->distances[i] = found->distances[i];
            end = found->distances[i] + self->margins[i];
        }
        nearest->triangles[i] = found->triangles[i];
        self->instances[i] = (int32_t)instance;
        scene_walk_shorten(self, i, end);
    }
    for (size_t i = 0; i < self->top->bundles; i++)
        self->top->found[i].far = wide_load(self->top->rays.max_depths + i * RAY_LANES);
}

static __attribute__((noinline)) void visit_instance(scene_walk *self, size_t instance,
                                                     size_t limit) {
    const cast *job = self->job;
    view_tree in;
    if (!view_enter_instance(job->view, instance, &in))
        return;
    packet_source rays = *self->rays;
    packet_source_move(&rays, &job->view->scene->facts.instances[instance].transform);
    uint64_t lanes = lanes_toward(&rays, *in.tree) & lanes_of_bundles(self->top->bundles) &
                     ~self->outcome.doubts;
    self->outcome.steps += APPROACH_STEPS;
    if (!lanes)
        return;

    packet_state inner;
    packet_enter(&inner, &rays, &in, job);
    inner.bundles = inner.bundles < self->top->bundles ? inner.bundles : self->top->bundles;
    uint64_t doubts = lanes & ~lanes_of_bundles(inner.bundles);
    if (doubts != lanes) {
        packet_hits found;
        packet_outcome outcome = packet_cast_mesh(&inner, &rays, in.mesh, job->mode, limit, &found);
        self->outcome.steps += outcome.steps;
        doubts |= lanes & outcome.doubts;
        if (outcome.has_hits)
            scene_walk_keep(self, &found, lanes & ~doubts, instance);
    }
    self->outcome.doubts |= doubts;
    self->outcome.steps += ENTRY_STEPS + DOUBT_STEPS * (size_t)__builtin_popcountll(doubts);
}

/* As `packet_cast_mesh`, for a packet that has entered the top level. It shortens `rays`. */
ALWAYS_INLINE packet_outcome packet_cast_scene(packet_state *top, packet_source *rays,
                                               const cast *job, size_t limit, packet_hits *hits,
                                               int32_t instances[PACKET_RAYS]) {
    scene_walk self = {top, job, rays, hits, instances, .outcome.has_hits = true};
    double size = 1 / job->view->scene->tree.scale;
    packet_hits_clear(hits);
    memset(instances, -1, PACKET_RAYS * sizeof *instances);
    EACH_LANE(i)
    self.margins[i] = 0x1p-24 * size * fabs(top->rays.rates[i]) + 0x1p-44 * rays->reaches[i];
    /* A ray from afar must be advanced first, which only a lone one is. */
    for (size_t i = 0; i < top->bundles * RAY_LANES; i++)
        if (top->rays.starts[i] != 0)
            return (packet_outcome){.steps = limit + 1};

    packet_stack stack;
    push_root(top, &stack);
    float end = farthest_end(top);
    for (size_t waiting = 1; waiting > 0 && self.outcome.steps <= limit; self.outcome.steps++) {
        octree_ref next = stack.refs[--waiting];
        if (octree_kind(next) == OCTREE_NODE) {
            waiting = visit_node(top, &stack, waiting, end, job->mode == CAST_ANY);
        } else {
            visit_instance(&self, octree_instance(next), limit);
            end = farthest_end(top);
            while (waiting > 0 && stack.depths[waiting - 1] > end)
                waiting--;
        }
    }
    return self.outcome;
}

#endif
