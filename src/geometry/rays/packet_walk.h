/* A packet's walk through one tree, inside one frustum (Wald, Boulos and Shirley, "Ray tracing
 * deformable scenes using dynamic bounding volume hierarchies", 2007). Its cost is counted in
 * steps: a node, or a triangle against a bundle. */
#ifndef GEOMETRY_RAYS_PACKET_WALK_H
#define GEOMETRY_RAYS_PACKET_WALK_H

#include "geometry/rays/frustum.h"

enum {
    LEAF_STEPS = 16 /* what fetching and sifting a leaf costs */
};

_Static_assert(PACKET_BUNDLES *OCTREE_WIDTH <= 64 && PACKET_RAYS <= 64, "masks fit in a word");

#define MAX_WIDTH 0.25F

/* For each ray of a bundle: its nearest sure hit, and the nearest that any other could be. */
typedef struct hit_bounds {
    wide near, far, rivals;
} hit_bounds;

typedef struct packet_state {
    packet rays;
    hit_bounds found[PACKET_BUNDLES];
    float_lanes prim_ids; /* the bits of each sure hit's ID, or zero */
    frustum around[PACKET_BUNDLES], around_all;
    size_t bundles; /* that belong together, from the first */
    float min_depth;
    const char *data; /* the tree's */
    hit_filter filter;
    octray_cull cull;
} packet_state;

ALWAYS_INLINE wide splat_prim_id(const uint32_t *prim_id) {
    float bits;
    memcpy(&bits, prim_id, sizeof bits);
    return wide_splat(bits);
}

/* Tests one of the leaf's triangles against every ray of the bundle. */
ALWAYS_INLINE void test_triangle(packet_state *self, size_t bundle, const float *const rows[3][3],
                                 const uint32_t *prim_ids, size_t triangle, bool any) {
    const packet *rays = &self->rays;
    size_t lane = bundle * RAY_LANES;
    wide_ray local = {{wide_load(rays->places[0] + lane), wide_load(rays->places[1] + lane)},
                      {wide_load(rays->slopes[0] + lane), wide_load(rays->slopes[1] + lane)},
                      wide_load(rays->base_errors + lane)};
    wide_triangles corners;
#pragma GCC unroll 9
    for (size_t i = 0; i < 9; i++)
        corners.at[i / 3][i % 3] = wide_splat(rows[i / 3][i % 3][triangle]);
    edge_functions edges = edge_functions_of(&local, &corners);
    depth_bounds depths = hit_interval(&edges, corners.at[2], wide_splat(rays->sign));

    if (self->cull != OCTRAY_CULL_NONE)
        edges.inside = inside_after_cull(&edges, cull_sign(self->cull, rays->sign));

    hit_bounds *found = &self->found[bundle];
    wide start = wide_load(rays->min_depths + lane), never = wide_splat(INFINITY);
    wide zero = wide_splat(0);
    /* Each is positive where all of its conditions hold. */
    wide possible =
        wide_min(wide_add(edges.inside, edges.error_bound), wide_sub(depths.far, start));
    wide sure = wide_min3(wide_sub(edges.inside, edges.error_bound), wide_sub(depths.near, start),
                          wide_sub(found->near, depths.far));
    wide rival = wide_if_less(possible, zero, never, depths.near);
    found->rivals = wide_if_less(zero, sure, found->rivals, wide_min(found->rivals, rival));
    found->near = any ? found->near : wide_if_less(zero, sure, depths.near, found->near);
    found->far = wide_if_less(zero, sure, any ? wide_negate(never) : depths.far, found->far);
    wide_store(self->prim_ids + lane, wide_if_less(zero, sure, splat_prim_id(prim_ids + triangle),
                                                   wide_load(self->prim_ids + lane)));
}

/* Counts the tests that it took. */
ALWAYS_INLINE size_t visit_leaf(packet_state *self, octree_ref leaf, float depth, bool any) {
    wide_triangles corners = load_leaf(self->data, leaf, self->rays.axes);
    wide depths[3];
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++)
        depths[k] = wide_mul(corners.at[2][k], wide_splat(self->rays.sign));
    wide error = frustum_error_at(depths);
    unsigned shown = wide_first(octree_kind(leaf));
    if (hit_filter_is_active(&self->filter))
        shown = hit_filter_keeps_in_leaf(&self->filter, self->data, leaf, shown);
    uint64_t pairs = 0;
    for (size_t i = 0; i < self->bundles; i++) {
        unsigned reaches = wide_less_equal(wide_splat(depth), self->found[i].far) != 0;
        unsigned kept = frustum_keeps(&self->around[i], &corners, depths, error) & -reaches;
        pairs |= (uint64_t)(kept & shown) << OCTREE_WIDTH * i;
    }

    const float *rows[3][3];
#pragma GCC unroll 9
    for (size_t i = 0; i < 9; i++)
        rows[i / 3][i % 3] = octree_leaf_row(self->data, leaf, self->rays.axes[i / 3], i % 3);
    const uint32_t *prim_ids = octree_leaf_prim_ids(self->data, leaf);
    size_t tests = 0;
    for (; pairs; pairs &= pairs - 1, tests++) {
        size_t pair = (size_t)__builtin_ctzll(pairs);
        test_triangle(self, pair / OCTREE_WIDTH, (const float *const(*)[3])rows, prim_ids,
                      pair % OCTREE_WIDTH, any);
    }
    return tests;
}

ALWAYS_INLINE float farthest_end(const packet_state *self) {
    wide far = self->found[0].far;
    for (size_t i = 1; i < self->bundles; i++)
        far = wide_max(far, self->found[i].far);
    return wide_largest(far);
}

/* Finds how many of the packet's bundles, from the first, are narrow and close together. */
ALWAYS_INLINE void bound_bundles(packet_state *self) {
    const packet *rays = &self->rays;
    wide start = wide_load(rays->min_depths);
    for (size_t i = 1; i < PACKET_BUNDLES; i++)
        start = wide_min(start, wide_load(rays->min_depths + i * RAY_LANES));
    self->min_depth = -wide_largest(wide_negate(start));
    for (size_t i = 0; i < PACKET_BUNDLES; i++) {
        self->around[i] = frustum_around(rays, i * RAY_LANES, self->min_depth);
        wide end = wide_load(rays->max_depths + i * RAY_LANES);
        self->found[i] = (hit_bounds){end, end, wide_splat(INFINITY)};
    }
    memset(self->prim_ids, 0, sizeof self->prim_ids);

    self->around_all = self->around[0];
    float room = 2 * PACKET_BUNDLES * frustum_width(self->around[0]);
    for (self->bundles = 0; self->bundles < PACKET_BUNDLES; self->bundles++) {
        frustum next = self->around[self->bundles];
        frustum all = frustum_union(self->around_all, next, self->min_depth);
        wide errors = wide_load(rays->base_errors + self->bundles * RAY_LANES);
        if (wide_less(wide_splat(MAX_WIDTH), errors) ||
            !(frustum_width(next) < MAX_WIDTH && frustum_width(all) <= room))
            break;
        self->around_all = all;
    }
}

/* Readies the rays for a tree. Those that belong together are then its first `bundles`. */
ALWAYS_INLINE void packet_enter(packet_state *self, const packet_source *rays, const view_tree *in,
                                const cast *job) {
    self->data = in->tree->data;
    self->filter = in->filter;
    self->cull = job->batch->cull;
    packet_init(&self->rays, rays, *in->tree);
    bound_bundles(self);
}

/* The children still to visit, the next one last. */
typedef struct packet_stack {
    slab_line entering, leaving;
    octree_ref refs[OCTREE_STACK_SIZE];
    float depths[OCTREE_STACK_SIZE];
} packet_stack;

ALWAYS_INLINE void push_root(const packet_state *self, packet_stack *stack) {
    frustum_slabs(&self->around_all, &self->rays, &stack->entering, &stack->leaving);
    stack->refs[0] = OCTREE_NODE;
}

/* Replaces the node at `top` by those of its children that the frustum meets before `end`, and
 * gives the stack's new size. */
ALWAYS_INLINE size_t visit_node(const packet_state *self, packet_stack *stack, size_t top,
                                float end, bool any) {
    const ray_octant *signs = &self->rays.signs;
    const octree_node *node = octree_child(self->data, stack->refs[top]);
    slab_range range = slabs_cross(node, signs, &stack->entering, stack->leaving.inverses,
                                   stack->leaving.offsets, self->min_depth, end);
    assert(top + OCTREE_WIDTH <= OCTREE_STACK_SIZE);
    size_t size =
        top + wide_push(any ? WIDE_IN_ORDER : node->orders[signs->octant], range.enter, range.leave,
                        node->children, stack->refs + top, stack->depths + top);
    for (; top + 1 < size; top++)
        octree_prefetch(self->data, stack->refs[top]);
    return size;
}

/* Counts its steps, and ends early once they pass `limit`. */
ALWAYS_INLINE size_t traverse_mesh(packet_state *self, size_t limit, bool any) {
    packet_stack stack;
    push_root(self, &stack);
    float end = farthest_end(self);
    size_t steps = 0;
    for (size_t waiting = 1; waiting > 0 && steps <= limit; steps++) {
        octree_ref next = stack.refs[--waiting];
        if (octree_kind(next) == OCTREE_NODE) {
            waiting = visit_node(self, &stack, waiting, end, any);
        } else {
            steps += LEAF_STEPS + visit_leaf(self, next, stack.depths[waiting], any);
            end = farthest_end(self);
            while (waiting > 0 && stack.depths[waiting - 1] > end)
                waiting--;
        }
    }
    return steps;
}

typedef struct packet_outcome {
    size_t steps;
    uint64_t doubts; /* a bit for each ray whose answer must not be used */
    bool has_hits;   /* if not, the hits have only their triangles */
} packet_outcome;

/* Finds the bundles' hits on a mesh, unless that takes more than `limit` steps. */
ALWAYS_INLINE packet_outcome packet_cast_mesh(packet_state *self, const packet_source *rays,
                                              const octray_mesh *mesh, cast_mode mode, size_t limit,
                                              packet_hits *hits) {
    packet_outcome outcome = {.steps = mode == CAST_ANY ? traverse_mesh(self, limit, true)
                                                        : traverse_mesh(self, limit, false)};
    int32_t all_bits = -1;
    memcpy(hits->triangles, self->prim_ids, sizeof hits->triangles);
    EACH_LANE(i) {
        hits->triangles[i] = hits->triangles[i] ? hits->triangles[i] - OCTREE_ID_BIAS : -1;
        all_bits &= hits->triangles[i];
    }
    outcome.has_hits = all_bits >= 0 && outcome.steps <= limit;
    if (outcome.has_hits && mode == CAST_CLOSEST)
        packet_refine_hits(&self->rays, rays, mesh, hits);
    for (size_t i = 0; i < self->bundles; i++)
        outcome.doubts |= (uint64_t)wide_less_equal(self->found[i].rivals, self->found[i].far)
                          << RAY_LANES * i;
    return outcome;
}

#endif
