/* The main ray loop: stream traversal. Many rays take a step in turn. After each step a ray joins
 * the queue for its next kind of step, without a branch, and the memory that it will need is
 * fetched while the others take theirs. That hides the cache misses and mispredictions that one ray
 * at a time would wait for. A step is split into short passes over its queue, since a CPU overlaps
 * more rays that way. */
#include "geometry/rays/ray_entry.h"
#include "geometry/rays/triangle_filter.h"

enum {
    STREAM_RAYS = 48, /* more would pass the stack that the public headers promise */
    ROUNDS_PER_POLL = 64,
    NODE_STEPS = 4, /* in a round, since a ray meets several nodes for each leaf */
};

_Static_assert(STREAM_RAYS % ENTRY_RAYS == 0, "a queue has room to fill its last group");

/* Each has a spare place: a ray is written to every queue, and only the right one grows. */
typedef struct queue {
    ray_state **end;
    ray_state *states[STREAM_RAYS + 1];
} queue;

/* A ray against a leaf, a triangle in each lane. */
typedef struct leaf_test {
    edge_functions edges;
    float near[WIDE_LANES], far[WIDE_LANES];
    ray_state *ray;
    octree_ref leaf;
    uint8_t lanes, sure; /* that the ray may hit, and that it does if it gets there */
    uint8_t fronts;      /* that face it; only for CAST_WINDING */
} leaf_test;

typedef struct ray_stream {
    queue entering; /* to be set up for a tree */
    queue nodes, leaves;
    queue transitions; /* about to enter an instance, or at the end of a tree */
    queue refining;    /* at the end of a tree, with a hit whose vertices are being fetched */
    queue finished;    /* done with a tree */
    view_tree root;
    const uint16_t *next, *end; /* the rays still to begin */
    ray_state states[STREAM_RAYS];
} ray_stream;

/* The ends of the queues for a next child, where the compiler can keep them in registers. */
typedef struct queue_ends {
    ray_state **nodes, **leaves, **transitions;
} queue_ends;

ALWAYS_INLINE void queue_add_if(ray_state ***end, ray_state *ray, bool condition) {
    **end = ray;
    *end += condition;
}

/* Empties the queue, and gives its old end. Adding never overtakes reading from its start. */
ALWAYS_INLINE ray_state **queue_take(queue *waiting) {
    ray_state **end = waiting->end;
    assert(end <= waiting->states + STREAM_RAYS);
    waiting->end = waiting->states;
    return end;
}

ALWAYS_INLINE queue_ends load_queue_ends(const ray_stream *rays) {
    return (queue_ends){rays->nodes.end, rays->leaves.end, rays->transitions.end};
}

ALWAYS_INLINE void store_queue_ends(ray_stream *rays, queue_ends ends) {
    rays->nodes.end = ends.nodes;
    rays->leaves.end = ends.leaves;
    rays->transitions.end = ends.transitions;
}

/* By a child's kind, the bytes that each of those queues grows by. */
#define GROWS sizeof(ray_state *)
static const struct queue_growth {
    uint8_t nodes[16], leaves[16], transitions[16];
} growth = {{GROWS},
            {0, GROWS, GROWS, GROWS, GROWS, GROWS, GROWS, GROWS, GROWS},
            {[OCTREE_INSTANCE] = GROWS, [OCTREE_NOTHING] = GROWS}};

ALWAYS_INLINE void queue_add_grown(ray_state ***end, ray_state *ray, size_t bytes) {
    **end = ray;
    *end = (ray_state **)((char *)*end + bytes);
}

ALWAYS_INLINE void enqueue(queue_ends *ends, ray_state *ray) {
    octree_ref next = ray->refs[ray->top];
    ray->next = octree_child(ray->ray.data, next);
    octree_prefetch(ray->ray.data, next);
    size_t kind = octree_kind(next);
    queue_add_grown(&ends->nodes, ray, growth.nodes[kind]);
    queue_add_grown(&ends->leaves, ray, growth.leaves[kind]);
    queue_add_grown(&ends->transitions, ray, growth.transitions[kind]);
}

/* The rays may be those just taken from a queue. */
ALWAYS_INLINE void enqueue_all(ray_stream *rays, ray_state **next, ray_state **end) {
    queue_ends ends = load_queue_ends(rays);
    for (; next < end; next++)
        enqueue(&ends, *next);
    store_queue_ends(rays, ends);
}

ALWAYS_INLINE void step_nodes_in_order(ray_stream *rays, bool nearest_first) {
    ray_state **end = queue_take(&rays->nodes);
    for (ray_state **next = rays->nodes.states; next < end; next++) {
        ray_state *ray = *next;
        size_t top = ray->top;
        const traversal_ray *at = &ray->ray;
        const octree_node *node = ray->next;
        slab_range range =
            slabs_cross(node, &at->heading, &at->slabs, at->local.min_depth, at->local.max_depth);
        assert(top + OCTREE_WIDTH <= RAY_STACK_SIZE);
        ray->top = top - 1 +
                   push_children(node, &at->heading, nearest_first, range, node->children,
                                 ray->refs + top, ray->depths + top);
    }
    enqueue_all(rays, rays->nodes.states, end);
}

static __attribute__((noinline)) void step_nodes(ray_stream *rays, const cast *job) {
    if (job->mode == CAST_CLOSEST)
        step_nodes_in_order(rays, true);
    else
        step_nodes_in_order(rays, false);
}

ALWAYS_INLINE void test_leaf(leaf_test *test, ray_state *ray) {
    octree_ref leaf = ray->refs[ray->top--];
    const local_ray *local = &ray->ray.local;
    wide_ray spread = {{wide_splat(local->places[0]), wide_splat(local->places[1])},
                       {wide_splat(local->slopes[0]), wide_splat(local->slopes[1])},
                       wide_splat(local->base_error)};
    wide_triangles corners = load_leaf(ray->ray.data, leaf, ray->ray.heading.axes);
    test->edges = edge_functions_of(&spread, &corners);
    test->ray = ray;
    test->leaf = leaf;
    test->lanes = wide_less_equal(wide_negate(test->edges.error_bound), test->edges.inside) &
                  wide_first(octree_kind(leaf));
}

/* Finds the depths of the triangles that the ray's line may meet, and which of them are sure. */
ALWAYS_INLINE void bound_hits(leaf_test *test, const cast *job) {
    const ray_state *ray = test->ray;
    const traversal_ray *at = &ray->ray;
    const edge_functions *edges = &test->edges;
    wide z[3], start = wide_splat(at->local.min_depth);
    load_leaf_axis(z, at->data, test->leaf, at->heading.axes[2]);
    depth_bounds depths = hit_interval(edges, z, wide_splat(at->heading.sign));
    unsigned sure = wide_less(edges->error_bound, edges->inside) & wide_less(start, depths.near);
    unsigned lanes = test->lanes & wide_less_equal(start, depths.far) &
                     wide_less_equal(depths.near, wide_splat(at->local.max_depth));
    if (job->batch->skip_self) {
        wide room = wide_sub(depths.near, start);
        if (job->batch->has_target)
            room = wide_min(room, wide_sub(wide_splat(at->sure_depth), depths.far));
        sure &= planes_clear(edges, &depths, room, clearance_in(job, &ray->in));
    }
    if (job->batch->cull != OCTRAY_CULL_NONE)
        lanes &= wide_less_equal(
            wide_negate(edges->error_bound),
            inside_after_cull(edges, cull_sign(job->batch->cull, at->heading.sign)));
    test->sure = job->mode == CAST_ALL ? 0 : sure;
    test->lanes = lanes;
    test->fronts =
        job->mode != CAST_WINDING
            ? 0
            : wide_less(wide_mul(edges->sum, wide_splat(at->heading.sign)), wide_splat(0));
    wide_store(test->near, depths.near);
    wide_store(test->far, depths.far);
}

/* The lanes that are left without hidden triangles and sure hits on holes. */
static __attribute__((noinline)) unsigned filter_lanes(const leaf_test *test) {
    const ray_state *ray = test->ray;
    filtered_leaf leaf = hit_filter_leaf(&ray->in.filter, ray->ray.data, test->leaf, test->lanes);
    for (unsigned left = leaf.kept & leaf.needs_place & test->sure; left; left &= left - 1) {
        unsigned lane = (unsigned)__builtin_ctz(left);
        uint32_t triangle = octree_leaf_triangle(ray->ray.data, test->leaf, lane);
        leaf.kept ^= (unsigned)filter_drops_sure_hit(&ray->line, &ray->in, triangle) << lane;
    }
    return leaf.kept;
}

ALWAYS_INLINE void take_hits(const leaf_test *test, const cast *job) {
    ray_state *ray = test->ray;
    const char *data = ray->ray.data;
    unsigned lanes = test->lanes;
    if (hit_filter_is_active(&ray->in.filter))
        lanes = filter_lanes(test);
    for (; lanes; lanes &= lanes - 1) {
        size_t lane = (size_t)__builtin_ctz(lanes);
        if (job->mode < CAST_COUNT || !octree_leaf_has_piece(data, test->leaf, lane))
            consider_triangle(ray, job, octree_leaf_triangle(data, test->leaf, lane),
                              test->sure >> lane & 1, test->fronts >> lane & 1, test->near[lane],
                              test->far[lane]);
    }
}

/* Keeps the tests that have a triangle left, and gives their new end. */
ALWAYS_INLINE leaf_test **sift_tests(leaf_test **tests, leaf_test **end) {
    leaf_test **kept = tests;
    for (; tests < end; tests++) {
        leaf_test *test = *tests;
        *kept = test;
        kept += test->lanes != 0;
    }
    return kept;
}

static __attribute__((noinline)) void step_leaves(ray_stream *rays, const cast *job) {
    size_t count = (size_t)(queue_take(&rays->leaves) - rays->leaves.states);
    leaf_test tests[STREAM_RAYS], *open[STREAM_RAYS], **end = open;
    for (size_t i = 0; i < count; i++) {
        test_leaf(&tests[i], rays->leaves.states[i]);
        *end = &tests[i];
        end += tests[i].lanes != 0;
    }
    for (leaf_test **test = open; test < end; test++)
        bound_hits(*test, job);
    end = sift_tests(open, end);
    for (leaf_test **test = open; test < end; test++)
        take_hits(*test, job);
    for (leaf_test **test = open; job->mode == CAST_CLOSEST && test < end; test++)
        ray_prune((*test)->ray);
    enqueue_all(rays, rays->leaves.states, rays->leaves.states + count);
}

static void step_refining(ray_stream *rays, const cast *job) {
    ray_state **end = queue_take(&rays->refining);
    for (ray_state **next = rays->refining.states; next < end; next++) {
        refine_hit(*next, job);
        *rays->finished.end++ = *next;
    }
}

static void step_transitions(ray_stream *rays, const cast *job) {
    ray_state **end = queue_take(&rays->transitions);
    queue_ends ends = load_queue_ends(rays);
    ray_state **refining = rays->refining.end, **finished = rays->finished.end;
    for (ray_state **next = rays->transitions.states; next < end; next++) {
        ray_state *ray = *next;
        if (ray->top > ray->floor) {
            if (ray_approach_instance(ray, job))
                *rays->entering.end++ = ray;
            else
                enqueue(&ends, ray);
        } else {
            queue_add_if(&refining, ray, ray->waiting != NO_TRIANGLE);
            queue_add_if(&finished, ray, ray->waiting == NO_TRIANGLE);
        }
    }
    for (ray_state **next = rays->refining.end; next < refining; next++) {
        const octray_mesh *mesh = (*next)->in.mesh;
        for (size_t corner = 0; corner < 3; corner++) {
            const double *position = mesh->positions[mesh->triangles[(*next)->waiting][corner]];
            __builtin_prefetch(position);
            __builtin_prefetch(position + 2);
        }
    }
    rays->refining.end = refining;
    rays->finished.end = finished;
    store_queue_ends(rays, ends);
}

/* Sends rays back to the scene's tree, and gives a finished one's place to the batch's next. Counts
 * the places that are left empty. */
static size_t step_finished(ray_stream *rays, const cast *job) {
    ray_state **end = queue_take(&rays->finished);
    queue_ends ends = load_queue_ends(rays);
    size_t emptied = 0;
    for (ray_state **next = rays->finished.states; next < end; next++) {
        ray_state *ray = *next;
        if (ray_has_more_in_scene(ray)) {
            ray_leave_instance(ray);
            enqueue(&ends, ray);
            continue;
        }
        bool begun = false;
        while (!begun && rays->next < rays->end)
            begun = ray_begin(ray, job, &rays->root, *rays->next++);
        ray->floor = 0;
        queue_add_if(&rays->entering.end, ray, begun);
        emptied += !begun;
    }
    store_queue_ends(rays, ends);
    return emptied;
}

/* Takes whole groups, and the rest too if `all`. */
static __attribute__((noinline)) void step_entering(ray_stream *rays, const cast *job, bool all) {
    ray_state **end = queue_take(&rays->entering), **next = rays->entering.states;
    ray_state **entering = rays->entering.end, **nodes = rays->nodes.end;
    while (end - next >= (all ? 1 : ENTRY_RAYS)) {
        size_t count = end - next < ENTRY_RAYS ? (size_t)(end - next) : ENTRY_RAYS;
        for (size_t i = count; i < ENTRY_RAYS; i++)
            next[i] = next[0];
        int32_t headings[ENTRY_RAYS];
        set_up_group(next, headings);
        for (size_t i = 0; i < count; i++) {
            ray_state *ray = *next++;
            if (ray_enter(ray, job, &ray_headings[headings[i]]))
                *nodes++ = ray;
            else
                *entering++ = ray;
        }
    }
    while (next < end)
        *entering++ = *next++;
    rays->entering.end = entering;
    rays->nodes.end = nodes;
}

void KERNEL(cast_stream)(const cast *job, const view_tree *root, const uint16_t *indices,
                         size_t count) {
    ray_stream rays;
    rays.root = *root;
    rays.next = indices;
    rays.end = indices + count;
    queue *queues[] = {&rays.entering,    &rays.nodes,    &rays.leaves,
                       &rays.transitions, &rays.refining, &rays.finished};
    for (size_t i = 0; i < sizeof queues / sizeof(queue *); i++)
        queues[i]->end = queues[i]->states;
    size_t active = count < STREAM_RAYS ? count : STREAM_RAYS;
    for (size_t i = 0; i < active; i++) {
        rays.states[i].floor = 0;
        *rays.finished.end++ = &rays.states[i];
    }

    for (size_t round = 1; (active -= step_finished(&rays, job)) > 0; round++) {
        if (round % ROUNDS_PER_POLL == 0 && host_has_stopped(job->batch->host))
            return;
        step_entering(&rays, job, active < STREAM_RAYS);
        for (size_t step = 0; step < NODE_STEPS; step++)
            step_nodes(&rays, job);
        step_leaves(&rays, job);
        step_refining(&rays, job);
        step_transitions(&rays, job);
    }
}
