/* The main ray loop: stream traversal. Many rays take a step in turn. After each step a ray joins
 * the queue for its next kind of step, without a branch, and the memory that it will need is
 * fetched while the others take theirs. That hides the cache misses and mispredictions that one ray
 * at a time would wait for. */
#include "geometry/rays/ray_state.h"
#include "geometry/rays/triangle_filter.h"

enum {
    STREAM_RAYS = 40,
    ROUNDS_PER_POLL = 64,
    NODE_STEPS = 4, /* in a round, since a ray meets several nodes for each leaf */
};

/* Each has a spare place: a ray is written to every queue, and only the right one grows. */
typedef struct queue {
    ray_state **end;
    ray_state *states[STREAM_RAYS + 1];
} queue;

/* A leaf with triangles that a ray's line may meet. */
typedef struct leaf_candidate {
    edge_functions edges;
    ray_state *ray;
    octree_ref leaf;
    unsigned lanes;
} leaf_candidate;

typedef struct ray_stream {
    queue nodes, leaves;
    queue transitions; /* about to enter an instance, or at the end of a tree */
    queue refining;    /* at the end of a tree, with a hit whose vertices are being fetched */
    queue finished;    /* done with a tree */
    leaf_candidate candidates[STREAM_RAYS + 1], *candidates_end;
    const uint16_t *next, *end; /* the rays still to begin */
    ray_state states[STREAM_RAYS];
} ray_stream;

/* The ends of the first three queues, where the compiler can keep them in registers. */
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

ALWAYS_INLINE void enqueue_if(queue_ends *ends, ray_state *ray, size_t top, bool condition) {
    octree_ref next = ray->refs[top];
    octree_prefetch(ray->ray.data, next);
    unsigned kind = octree_kind(next);
    queue_add_if(&ends->nodes, ray, condition & (kind == OCTREE_NODE));
    queue_add_if(&ends->leaves, ray, condition & (kind - 1 < OCTREE_WIDTH));
    queue_add_if(&ends->transitions, ray, condition & (kind > OCTREE_WIDTH));
}

ALWAYS_INLINE void enqueue(queue_ends *ends, ray_state *ray) {
    enqueue_if(ends, ray, ray->top, true);
}

ALWAYS_INLINE void step_nodes_in_order(ray_stream *rays, bool nearest_first) {
    ray_state **end = queue_take(&rays->nodes);
    queue_ends ends = load_queue_ends(rays);
    for (ray_state **next = rays->nodes.states; next < end; next++) {
        ray_state *ray = *next;
        size_t top = ray->top;
        const traversal_ray *at = &ray->ray;
        const octree_node *node = octree_child(at->data, ray->refs[top]);
        slab_range range =
            slabs_cross(node, &at->signs, &at->slabs, at->slabs.inverses, at->leaving_offsets,
                        at->local.min_depth, at->local.max_depth);
        assert(top + OCTREE_WIDTH <= RAY_STACK_SIZE);
        top +=
            wide_push(nearest_first ? node->orders[at->signs.octant] : WIDE_IN_ORDER, range.enter,
                      range.leave, node->children, ray->refs + top, ray->depths + top);
        ray->top = --top;
        enqueue_if(&ends, ray, top, true);
    }
    store_queue_ends(rays, ends);
}

static void step_nodes(ray_stream *rays, const cast *job) {
    if (job->mode == CAST_CLOSEST)
        step_nodes_in_order(rays, true);
    else
        step_nodes_in_order(rays, false);
}

static void step_leaves(ray_stream *rays) {
    ray_state **end = queue_take(&rays->leaves);
    queue_ends ends = load_queue_ends(rays);
    leaf_candidate *found = rays->candidates;
    for (ray_state **next = rays->leaves.states; next < end; next++) {
        ray_state *ray = *next;
        size_t top = ray->top--;
        octree_ref leaf = ray->refs[top];
        const local_ray *local = &ray->ray.local;
        wide_ray spread = {{wide_splat(local->places[0]), wide_splat(local->places[1])},
                           {wide_splat(local->slopes[0]), wide_splat(local->slopes[1])},
                           wide_splat(local->base_error)};
        wide_triangles corners = load_leaf(ray->ray.data, leaf, ray->line.axes);
        edge_functions edges = edge_functions_of(&spread, &corners);
        unsigned lanes = wide_less_equal(wide_negate(edges.error_bound), edges.inside) &
                         wide_first(octree_kind(leaf));
        found->edges = edges;
        found->ray = ray;
        found->leaf = leaf;
        found->lanes = lanes;
        found += lanes != 0;
        enqueue_if(&ends, ray, top - 1, lanes == 0);
    }
    rays->candidates_end = found;
    store_queue_ends(rays, ends);
}

/* `trusted` has a bit for each lane where a hit that float32 is sure of needs no second look. */
ALWAYS_INLINE void test_candidate(const leaf_candidate *found, const cast *job, unsigned trusted) {
    ray_state *ray = found->ray;
    const traversal_ray *at = &ray->ray;
    wide z[3], start = wide_splat(at->local.min_depth);
    load_leaf_axis(z, at->data, found->leaf, ray->line.axes[2]);
    depth_bounds depths = hit_interval(&found->edges, z, wide_splat(at->sign));
    unsigned sure = trusted & wide_less(found->edges.error_bound, found->edges.inside) &
                    wide_less(start, depths.near);
    unsigned lanes = found->lanes & wide_less_equal(start, depths.far);
    if (job->batch->cull != OCTRAY_CULL_NONE)
        lanes &= wide_less_equal(
            wide_negate(found->edges.error_bound),
            inside_after_cull(&found->edges, cull_sign(job->batch->cull, at->sign)));
    if (hit_filter_is_active(&ray->in.filter))
        lanes = hit_filter_keeps_in_leaf(&ray->in.filter, at->data, found->leaf, lanes);
    float near[WIDE_LANES], far[WIDE_LANES];
    wide_store(near, depths.near);
    wide_store(far, depths.far);
    for (; lanes; lanes &= lanes - 1) {
        size_t lane = (size_t)__builtin_ctz(lanes);
        consider_triangle(ray, job, octree_leaf_triangle(at->data, found->leaf, lane),
                          sure >> lane & 1, near[lane], far[lane]);
    }
}

static void step_candidates(ray_stream *rays, const cast *job) {
    unsigned trusted = job->mode == CAST_ALL || job->batch->skip_self ? 0 : wide_first(WIDE_LANES);
    queue_ends ends = load_queue_ends(rays);
    for (const leaf_candidate *found = rays->candidates; found < rays->candidates_end; found++) {
        ray_state *ray = found->ray;
        test_candidate(found, job, trusted);
        if (job->mode == CAST_CLOSEST)
            ray_prune(ray);
        enqueue(&ends, ray);
    }
    store_queue_ends(rays, ends);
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
            ray_enter_instance(ray, job);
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
        if (ray->floor > 0) {
            ray_leave_instance(ray);
        } else if (rays->next < rays->end) {
            ray_begin(ray, job, *rays->next++);
        } else {
            emptied++;
            continue;
        }
        enqueue(&ends, ray);
    }
    store_queue_ends(rays, ends);
    return emptied;
}

void KERNEL(cast_stream)(const cast *job, const uint16_t *indices, size_t count) {
    ray_stream rays;
    rays.next = indices;
    rays.end = indices + count;
    queue *queues[] = {&rays.nodes, &rays.leaves, &rays.transitions, &rays.refining,
                       &rays.finished};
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
        for (size_t step = 0; step < NODE_STEPS; step++)
            step_nodes(&rays, job);
        step_leaves(&rays);
        step_candidates(&rays, job);
        step_refining(&rays, job);
        step_transitions(&rays, job);
    }
}
