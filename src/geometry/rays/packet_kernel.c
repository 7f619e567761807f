/* Rays that run side by side, as a camera's do, walk the tree together inside one frustum (Wald,
 * Boulos and Shirley, "Ray tracing deformable scenes using dynamic bounding volume hierarchies",
 * 2007). A ray gets its answer here only if float32 leaves no doubt, so it is the one that the ray
 * would get alone, and the choice of which rays to try is a matter of speed only. */
#include "geometry/rays/frustum.h"

/* A step is a node, or a triangle against a bundle. */
enum {
    LEAF_STEPS = 16,       /* what fetching and sifting a leaf costs */
    FAIR_STEPS = 104,      /* for a bundle: about what its rays would cost alone */
    MOST_STEPS = 320,      /* for a bundle, before the walk is given up */
    MOST_LOSS = 1000,      /* steps beyond the fair, before packets back off */
    BACKOFF = 32,          /* bundles that are then not tried */
    LONGEST_BACKOFF = 256, /* after many that did not run side by side */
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

/* Counts its steps, and ends early once they pass `limit`. */
ALWAYS_INLINE size_t traverse(packet_state *self, size_t limit, bool any) {
    const ray_octant *signs = &self->rays.signs;
    slab_line entering, leaving;
    frustum_slabs(&self->around_all, &self->rays, &entering, &leaving);
    octree_ref refs[OCTREE_STACK_SIZE];
    float depths[OCTREE_STACK_SIZE], end = farthest_end(self);
    refs[0] = OCTREE_NODE;
    size_t steps = 0;
    for (size_t waiting = 1; waiting > 0 && steps <= limit; steps++) {
        size_t first = --waiting;
        octree_ref next = refs[first];
        if (octree_kind(next) == OCTREE_NODE) {
            const octree_node *node = octree_child(self->data, next);
            slab_range range = slabs_cross(node, signs, &entering, leaving.inverses,
                                           leaving.offsets, self->min_depth, end);
            assert(waiting + OCTREE_WIDTH <= OCTREE_STACK_SIZE);
            waiting += wide_push(any ? WIDE_IN_ORDER : node->orders[signs->octant], range.enter,
                                 range.leave, node->children, refs + waiting, depths + waiting);
            for (; first + 1 < waiting; first++)
                octree_prefetch(self->data, refs[first]);
        } else {
            steps += LEAF_STEPS + visit_leaf(self, next, depths[waiting], any);
            end = farthest_end(self);
            while (waiting > 0 && depths[waiting - 1] > end)
                waiting--;
        }
    }
    return steps;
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

/* Answers the packet's rays, lists those that are in doubt, and gives the list's new end. */
ALWAYS_INLINE uint16_t *answer(const packet_state *self, const cast *job, const octray_mesh *mesh,
                               uint16_t *rest) {
    size_t first = self->rays.first, count = self->bundles * RAY_LANES;
    int32_t triangles[PACKET_RAYS], all_bits = -1;
    memcpy(triangles, self->prim_ids, sizeof triangles);
    EACH_LANE(i) {
        triangles[i] = triangles[i] ? triangles[i] - OCTREE_ID_BIAS : -1;
        all_bits &= triangles[i];
    }
    if (job->mode == CAST_ANY) {
        bool *restrict hits = job->hits + first;
        for (size_t i = 0; i < count; i++)
            hits[i] = triangles[i] >= 0;
    } else if (all_bits >= 0) {
        packet_refine_hits(&self->rays, job, mesh, triangles, count);
    } else {
        for (size_t i = 0; i < count; i++)
            cast_record_miss(job, first + i);
    }
    uint64_t doubts = 0;
    for (size_t i = 0; i < self->bundles; i++)
        doubts |= (uint64_t)wide_less_equal(self->found[i].rivals, self->found[i].far)
                  << RAY_LANES * i;
    for (; doubts; doubts &= doubts - 1)
        *rest++ = (uint16_t)(first + (size_t)__builtin_ctzll(doubts));
    return rest;
}

size_t KERNEL(cast_packets)(const cast *job, const view_tree *root, uint16_t *rest) {
    const octree *tree = root->tree;
    packet_state self;
    self.data = tree->data;
    self.filter = root->filter;
    self.cull = job->batch->cull;
    uint16_t *end = rest;
    size_t next = 0, count = job->batch->count, misses = 0, loss = 0;
    while (next + PACKET_RAYS <= count) {
        packet_init(&self.rays, job, *tree, next);
        bound_bundles(&self);
        size_t skipped = misses * misses + 1;
        if (self.bundles == 0) {
            misses = skipped < LONGEST_BACKOFF / 2 ? 2 * misses + 1 : misses;
        } else {
            size_t limit = MOST_STEPS * self.bundles, fair = FAIR_STEPS * self.bundles;
            size_t steps = job->mode == CAST_ANY ? traverse(&self, limit, true)
                                                 : traverse(&self, limit, false);
            skipped = steps > limit ? self.bundles : 0;
            if (skipped == 0) {
                end = answer(&self, job, root->mesh, end);
                next += self.bundles * RAY_LANES;
            }
            misses = 0;
            loss = loss + steps > fair ? loss + steps - fair : 0;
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
