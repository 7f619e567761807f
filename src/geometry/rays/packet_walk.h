/* A packet's walk through one tree. One frustum chooses among a node's children (Wald, Boulos and
 * Shirley, "Ray tracing deformable scenes using dynamic bounding volume hierarchies", 2007), and
 * each ray has its own slab test for a leaf or an instance, and for a node where the frustum is
 * loose. */
#ifndef GEOMETRY_RAYS_PACKET_WALK_H
#define GEOMETRY_RAYS_PACKET_WALK_H

#include "geometry/rays/packet_leaf.h"
#include "geometry/rays/packet_rivals.h"

/* Rough costs, in steps of about 20 cycles. */
enum {
    NODE_STEPS = 3,
    BOX_STEPS = 4,
    LEAF_STEPS = 2,
    TEST_STEPS = 2,
    EXACT_STEPS = 8,
    LONE_RAY_STEPS = 8, /* for a ray of a stream, before it meets any box */
    LONE_BOX_STEPS = 4, /* for each leaf that it meets, with the nodes on the way */
    MOST_STEPS = 1 << 15,
};

/* What a walk has cost so far, and what its rays would have alone. */
typedef struct walk_cost {
    size_t steps, alone;
} walk_cost;

ALWAYS_INLINE bool is_given_up(walk_cost cost) {
    return cost.steps > 4 * cost.alone || cost.steps > MOST_STEPS;
}

/* The children still to visit, the next one last. Each is its parent's reference plus its slot. */
typedef struct packet_stack {
    slab_lines slabs;
    size_t size;
    uint32_t entries[OCTREE_STACK_SIZE];
    float depths[OCTREE_STACK_SIZE];
} packet_stack;

/* Pushes those of the node's children that the frustum meets before `end`. */
ALWAYS_INLINE void visit_node(const packet_state *self, packet_stack *stack, octree_ref parent,
                              float end, bool any) {
    const ray_heading *heading = &self->rays.heading;
    const char *data = self->in->tree->data;
    const octree_node *node = octree_child(data, parent);
    slab_range range = slabs_cross(node, heading, &stack->slabs, self->min_depth, end);
    typedef uint32_t slots __attribute__((vector_size(OCTREE_WIDTH * sizeof(uint32_t))));
    uint32_t entries[OCTREE_WIDTH];
    slots all = parent + (slots){0, 1, 2, 3, 4, 5, 6, 7};
    memcpy(entries, &all, sizeof entries);
    size_t top = stack->size;
    assert(top + OCTREE_WIDTH <= OCTREE_STACK_SIZE);
    stack->size += push_children(node, heading, !any, range, entries, stack->entries + top,
                                 stack->depths + top);
    for (; top < stack->size; top++)
        octree_prefetch(data, node->children[stack->entries[top] % OCTREE_WIDTH]);
}

ALWAYS_INLINE void visit_root(const packet_state *self, packet_stack *stack, bool any) {
    stack->slabs = frustum_slabs(&self->around_all, &self->rays.heading);
    stack->size = 0;
    visit_node(self, stack, OCTREE_NODE, farthest_end(self), any);
}

/* A child, and the rays that may meet its box. */
typedef struct reached_child {
    octree_ref ref;
    unsigned bundles; /* a bit for each that has such rays */
    lane_set lanes;
    floats_mask masks[PACKET_BUNDLES];
} reached_child;

/* `depth` is where the frustum enters the box, which is no later than any ray does. */
ALWAYS_INLINE void test_box(const packet_state *self, const octree_node *parent, size_t slot,
                            float depth, reached_child *child) {
    const packet *rays = &self->rays;
    floats first = floats_splat(depth), planes[2][2];
    floats last = floats_splat(rays->heading.sign *
                               parent->planes[rays->heading.axes[2]][rays->heading.sign > 0][slot]);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        planes[i / 2][i % 2] = floats_splat(parent->planes[rays->heading.axes[i / 2]][i % 2][slot]);
    child->bundles = 0;
    child->lanes = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < PACKET_BUNDLES; i++) {
        floats enter = first, leave = floats_min(last, bundle_of(self->fars, i));
#pragma GCC unroll 2
        for (size_t side = 0; side < 2; side++) {
            floats inverse = bundle_of(self->inverses[side], i);
            floats low =
                floats_mul_sub(planes[side][0], inverse, bundle_of(self->offsets[side][0], i));
            floats high =
                floats_mul_sub(planes[side][1], inverse, bundle_of(self->offsets[side][1], i));
            enter = floats_max(floats_min(low, high), enter);
            leave = floats_min(floats_max(low, high), leave);
        }
        child->masks[i] = floats_less_equal(enter, leave);
        child->bundles |= (unsigned)(floats_bits(child->masks[i]) != 0) << i;
        child->lanes |= lanes_in(child->masks[i], i);
    }
}

/* Walks on to a leaf or an instance that some ray may meet. False if there is none, or if the walk
 * is given up, which leaves children on the stack. */
ALWAYS_INLINE bool reach_next(const packet_state *self, packet_stack *stack, walk_cost *cost,
                              bool any, reached_child *child) {
    float end = farthest_end(self);
    bool is_loose = false; /* the frustum has just let in a box that no ray meets */
    while (stack->size > 0 && !is_given_up(*cost)) {
        uint32_t entry = stack->entries[--stack->size], slot = entry % OCTREE_WIDTH;
        float depth = stack->depths[stack->size];
        if (depth > end)
            continue;
        const octree_node *parent = octree_child(self->in->tree->data, entry - slot);
        child->ref = parent->children[slot];
        bool is_node = octree_kind(child->ref) == OCTREE_NODE;
        if (!is_node || is_loose) {
            test_box(self, parent, slot, depth, child);
            cost->steps += BOX_STEPS;
            is_loose = !child->lanes;
            if (is_loose)
                continue;
        }
        if (!is_node) {
            cost->alone += LONE_BOX_STEPS * count_lanes(child->lanes);
            return true;
        }
        visit_node(self, stack, child->ref, end, any);
        cost->steps += NODE_STEPS;
    }
    return false;
}

ALWAYS_INLINE walk_cost traverse_mesh(packet_state *self, walk_cost cost, bool any) {
    packet_stack stack;
    reached_child leaf;
    visit_root(self, &stack, any);
    while (reach_next(self, &stack, &cost, any, &leaf))
        cost.steps +=
            LEAF_STEPS + TEST_STEPS * visit_leaf(self, leaf.ref, leaf.bundles, leaf.masks, any);
    self->doubts |= stack.size > 0 ? self->lanes : 0;
    return cost;
}

/* Finds the chosen rays' hits on a mesh. False if there are none, and `hits` is not set. */
ALWAYS_INLINE bool packet_cast_mesh(packet_state *self, const packet_source *rays, walk_cost *cost,
                                    packet_hits *hits) {
    bool any = self->job->mode == CAST_ANY;
    *cost = any ? traverse_mesh(self, *cost, true) : traverse_mesh(self, *cost, false);
    uint32_t prim_ids[PACKET_RAYS], all_bits = 0;
    memcpy(prim_ids, self->prim_ids, sizeof prim_ids);
    EACH_LANE(i) {
        hits->triangles[i] = prim_ids[i] ? (int32_t)octree_triangle_of(prim_ids[i]) : -1;
        all_bits |= prim_ids[i];
    }
    if (self->doubts == self->lanes || (!all_bits && self->rival_count == 0))
        return false;
    if (!any)
        packet_refine_hits(&self->rays, rays, self->in->mesh, hits);
    if (self->rival_count > 0)
        cost->steps += EXACT_STEPS * settle_rivals(self, rays, hits);
    return true;
}

#endif
