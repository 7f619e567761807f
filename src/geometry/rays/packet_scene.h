/* A packet's walk through a scene: the top level, and each instance that it meets as a lone mesh.
 */
#ifndef GEOMETRY_RAYS_PACKET_SCENE_H
#define GEOMETRY_RAYS_PACKET_SCENE_H

#include "geometry/rays/packet_walk.h"

enum {
    APPROACH_STEPS = 16,  /* what moving the rays to an instance costs */
    ENTRY_STEPS = 80,     /* and readying them for its tree, and placing their hits */
    LONE_ENTRY_STEPS = 4, /* the same for a lone ray */
};

typedef struct scene_walk {
    /* Two instances' hits that are closer than this may count as a tie. */
    _Alignas(64) double_lanes margins;
    packet_state *top;
    packet_source *rays; /* each ends just past its nearest hit */
    packet_hits *nearest;
    int32_t *instances;
    walk_cost cost;
} scene_walk;

ALWAYS_INLINE lane_set lanes_of_flags(const uint64_t flags[PACKET_RAYS]) {
    lane_set lanes = 0;
    EACH_LANE(i)
    lanes |= flags[i] << i;
    return lanes;
}

/* Those rays whose line may meet the tree. */
ALWAYS_INLINE lane_set lanes_toward(const packet_lines *rays, const octree tree) {
    uint64_t toward[PACKET_RAYS];
    EACH_LANE(i)
    toward[i] = !passes_beside(&tree, packet_ray(rays, i));
    return lanes_of_flags(toward);
}

ALWAYS_INLINE void keep_any(scene_walk *self, const packet_hits *restrict found) {
    int32_t *restrict triangles = self->nearest->triangles;
    float *restrict fars = self->top->fars;
    EACH_LANE(i) {
        triangles[i] = found->triangles[i] < 0 ? triangles[i] : 0;
        fars[i] = found->triangles[i] < 0 ? fars[i] : -INFINITY;
    }
}

/* Takes an instance's hits, and ends their rays there. */
ALWAYS_INLINE void keep_closest(scene_walk *restrict self, packet_state *restrict top,
                                packet_hits *restrict nearest, const packet_hits *restrict found,
                                int32_t instance) {
    const octree *tree = top->in->tree;
    double centre[3], scale = tree->scale;
    vec3_store(centre, tree->origin);
    double along = centre[top->rays.heading.axes[2]];
    double *restrict maxes = self->rays->maxes;
    int32_t *restrict instances = self->instances;
    uint64_t ties[PACKET_RAYS];
    EACH_LANE(i) {
        bool hit = found->triangles[i] >= 0;
        double distance = found->distances[i], end = distance + self->margins[i];
        double rate = top->rays.rates[i];
        depth_scale depths = {(along - top->rays.origins[2][i]) * rate, scale / fabs(rate), 0};
        float depth = depth_at(depths, end, 1);
        ties[i] = hit & !(distance < nearest->distances[i] - self->margins[i]);
        double u = nearest->u[i], v = nearest->v[i], new_u = found->u[i], new_v = found->v[i];
        nearest->u[i] = hit ? new_u : u;
        nearest->v[i] = hit ? new_v : v;
        nearest->distances[i] = min_double(distance, nearest->distances[i]);
        int32_t triangle = nearest->triangles[i], owner = instances[i];
        nearest->triangles[i] = hit ? found->triangles[i] : triangle;
        instances[i] = hit ? instance : owner;
        maxes[i] = min_double(end, maxes[i]);
        top->fars[i] = depth < top->fars[i] ? depth : top->fars[i];
    }
    top->doubts |= lanes_of_flags(ties);
}

static __attribute__((noinline)) void visit_instance(scene_walk *self, size_t instance,
                                                     lane_set lanes) {
    packet_state *top = self->top;
    const cast *job = top->job;
    view_tree in;
    if (!view_enter_instance(job->view, instance, &in))
        return;
    const octray_transform *transform = &job->view->scene->facts.instances[instance].transform;
    packet_lines moved;
    const packet_lines *lines = transform->identity ? &self->rays->lines : &moved;
    if (!transform->identity)
        packet_lines_move(&moved, &self->rays->lines, transform);
    self->cost.steps += APPROACH_STEPS;
    lanes &= lanes_toward(lines, *in.tree);
    self->cost.alone += LONE_ENTRY_STEPS * count_lanes(lanes);

    while (lanes) {
        packet_state inner;
        packet_hits found;
        packet_init(&inner.rays, self->rays, lines, in.tree, lowest_lane(lanes));
        lane_set fitting = lanes & lanes_that_fit(&inner.rays);
        self->cost.steps += ENTRY_STEPS;
        if (!fitting) {
            top->doubts |= lanes;
            return;
        }
        packet_choose(&inner, fitting, &in, job);
        if (packet_cast_mesh(&inner, self->rays, &self->cost, &found)) {
            if (job->mode == CAST_ANY)
                keep_any(self, &found);
            else
                keep_closest(self, top, self->nearest, &found, (int32_t)instance);
        }
        top->doubts |= inner.doubts;
        lanes &= ~fitting;
    }
}

/* As `packet_cast_mesh`, for a packet in the top level. It shortens `rays`. */
ALWAYS_INLINE void packet_cast_scene(packet_state *top, packet_source *rays, walk_cost *cost,
                                     packet_hits *hits, int32_t instances[PACKET_RAYS]) {
    scene_walk self;
    self.top = top;
    self.rays = rays;
    self.nearest = hits;
    self.instances = instances;
    self.cost = *cost;
    double size = 1 / top->in->tree->scale;
    packet_hits_clear(hits);
    memset(instances, -1, PACKET_RAYS * sizeof *instances);
    /* A ray from afar must be advanced first, which only a lone one is. */
    uint64_t from_afar[PACKET_RAYS];
    EACH_LANE(i) {
        self.margins[i] = 0x1p-24 * size * fabs(top->rays.rates[i]) + 0x1p-44 * rays->reaches[i];
        from_afar[i] = top->rays.starts[i] != 0;
    }
    top->doubts = lanes_of_flags(from_afar);

    packet_stack stack;
    bool any = top->job->mode == CAST_ANY;
    reached_child child;
    visit_root(top, &stack, any);
    while (reach_next(top, &stack, &self.cost, any, &child)) {
        lane_set lanes = child.lanes & top->lanes & ~top->doubts;
        if (lanes)
            visit_instance(&self, octree_instance(child.ref), lanes);
    }
    top->doubts = (stack.size > 0 ? UINT64_MAX : top->doubts) & top->lanes;
    *cost = self.cost;
}

#endif
