/* Steps many rays in turn. After each step a ray joins the queue for its next kind of step, without
 * a branch, and the memory that it will need is fetched while the others take theirs. That hides
 * the cache misses and mispredictions that one ray at a time would wait for. */
#include "geometry/rays/flight.h"
#include "geometry/rays/glimpse.h"

enum {
    FLIGHTS = 40,
    ROUNDS_PER_POLL = 64,
    NODE_STEPS = 4, /* in a round, since a ray meets several nodes for each leaf */
};

/* Each has a spare place: a ray is written to every queue, and only the right one grows. */
typedef struct queue {
    flight **end;
    flight *flights[FLIGHTS + 1];
} queue;

/* A leaf with triangles that a ray's line may meet. */
typedef struct prospect {
    glimpse seen;
    flight *ray;
    octree_ref leaf;
    unsigned lanes;
} prospect;

typedef struct fleet {
    queue nodes, leaves;
    queue borders;  /* about to enter an instance, or at the end of a tree */
    queue settling; /* at the end of a tree, with a hit whose vertices are being fetched */
    queue landed;   /* done with a tree */
    prospect prospects[FLIGHTS + 1], *prospects_end;
    const uint16_t *next, *end; /* the rays still to launch */
    flight flights[FLIGHTS];
} fleet;

/* The ends of the first three queues, where the compiler can keep them in registers. */
typedef struct junction {
    flight **nodes, **leaves, **borders;
} junction;

ALWAYS_INLINE void queue_add_if(flight ***end, flight *ray, bool condition) {
    **end = ray;
    *end += condition;
}

/* Empties the queue, and gives its old end. Adding never overtakes reading from its start. */
ALWAYS_INLINE flight **queue_take(queue *waiting) {
    flight **end = waiting->end;
    assert(end <= waiting->flights + FLIGHTS);
    waiting->end = waiting->flights;
    return end;
}

ALWAYS_INLINE junction junction_open(const fleet *rays) {
    return (junction){rays->nodes.end, rays->leaves.end, rays->borders.end};
}

ALWAYS_INLINE void junction_close(fleet *rays, junction ends) {
    rays->nodes.end = ends.nodes;
    rays->leaves.end = ends.leaves;
    rays->borders.end = ends.borders;
}

ALWAYS_INLINE void route_if(junction *ends, flight *ray, size_t top, bool condition) {
    octree_ref next = ray->refs[top];
    octree_prefetch(ray->ray.data, next);
    unsigned kind = octree_kind(next);
    queue_add_if(&ends->nodes, ray, condition & (kind == OCTREE_NODE));
    queue_add_if(&ends->leaves, ray, condition & (kind - 1 < OCTREE_WIDTH));
    queue_add_if(&ends->borders, ray, condition & (kind > OCTREE_WIDTH));
}

ALWAYS_INLINE void route(junction *ends, flight *ray) {
    route_if(ends, ray, ray->top, true);
}

ALWAYS_INLINE void step_nodes_in_order(fleet *rays, bool nearest_first) {
    flight **end = queue_take(&rays->nodes);
    junction ends = junction_open(rays);
    for (flight **next = rays->nodes.flights; next < end; next++) {
        flight *ray = *next;
        size_t top = ray->top;
        const aim *at = &ray->ray;
        const octree_node *node = octree_child(at->data, ray->refs[top]);
        slab_range range =
            slabs_cross(node, &at->way, &at->slabs, at->slabs.inverses, at->leaving_offsets,
                        at->along.min_depth, at->along.max_depth);
        assert(top + OCTREE_WIDTH <= FLIGHT_STACK_SIZE);
        top += wide_push(nearest_first ? node->orders[at->way.octant] : WIDE_IN_ORDER, range.enter,
                         range.leave, node->children, ray->refs + top, ray->depths + top);
        ray->top = --top;
        route_if(&ends, ray, top, true);
    }
    junction_close(rays, ends);
}

static void step_nodes(fleet *rays, const cast *job) {
    if (job->goal == CAST_CLOSEST)
        step_nodes_in_order(rays, true);
    else
        step_nodes_in_order(rays, false);
}

static void step_leaves(fleet *rays) {
    flight **end = queue_take(&rays->leaves);
    junction ends = junction_open(rays);
    prospect *found = rays->prospects;
    for (flight **next = rays->leaves.flights; next < end; next++) {
        flight *ray = *next;
        size_t top = ray->top--;
        octree_ref leaf = ray->refs[top];
        const course *along = &ray->ray.along;
        wide_course spread = {{wide_splat(along->places[0]), wide_splat(along->places[1])},
                              {wide_splat(along->slopes[0]), wide_splat(along->slopes[1])},
                              wide_splat(along->base_error)};
        wide_triangles corners = load_leaf(ray->ray.data, leaf, ray->line.axes);
        glimpse seen = glimpse_of(&spread, &corners);
        unsigned lanes =
            wide_less_equal(wide_negate(seen.doubt), seen.inside) & wide_first(octree_kind(leaf));
        found->seen = seen;
        found->ray = ray;
        found->leaf = leaf;
        found->lanes = lanes;
        found += lanes != 0;
        route_if(&ends, ray, top - 1, lanes == 0);
    }
    rays->prospects_end = found;
    junction_close(rays, ends);
}

/* `trusted` has a bit for each lane where a hit that float32 is sure of needs no second look. */
ALWAYS_INLINE void examine(const prospect *found, const cast *job, unsigned trusted) {
    flight *ray = found->ray;
    const aim *at = &ray->ray;
    wide z[3], start = wide_splat(at->along.min_depth);
    load_leaf_axis(z, at->data, found->leaf, ray->line.axes[2]);
    depth_bounds depths = glimpse_depths(&found->seen, z, wide_splat(at->sign));
    unsigned sure =
        trusted & wide_less(found->seen.doubt, found->seen.inside) & wide_less(start, depths.near);
    unsigned lanes = found->lanes & wide_less_equal(start, depths.far);
    float near[WIDE_LANES], far[WIDE_LANES];
    wide_store(near, depths.near);
    wide_store(far, depths.far);
    for (; lanes; lanes &= lanes - 1) {
        size_t lane = (size_t)__builtin_ctz(lanes);
        flight_consider(ray, job, octree_leaf_triangle(at->data, found->leaf, lane),
                        sure >> lane & 1, near[lane], far[lane]);
    }
}

static void step_prospects(fleet *rays, const cast *job) {
    unsigned trusted =
        job->goal == CAST_ALL || batch_has_rules(job->batch) ? 0 : wide_first(WIDE_LANES);
    junction ends = junction_open(rays);
    for (const prospect *found = rays->prospects; found < rays->prospects_end; found++) {
        flight *ray = found->ray;
        examine(found, job, hit_filter_is_active(&ray->in.filter) ? 0 : trusted);
        if (job->goal == CAST_CLOSEST)
            flight_prune(ray);
        route(&ends, ray);
    }
    junction_close(rays, ends);
}

static void step_settling(fleet *rays, const cast *job) {
    flight **end = queue_take(&rays->settling);
    for (flight **next = rays->settling.flights; next < end; next++) {
        flight_settle(*next, job);
        *rays->landed.end++ = *next;
    }
}

static void step_borders(fleet *rays, const cast *job) {
    flight **end = queue_take(&rays->borders);
    junction ends = junction_open(rays);
    flight **settling = rays->settling.end, **landed = rays->landed.end;
    for (flight **next = rays->borders.flights; next < end; next++) {
        flight *ray = *next;
        if (ray->top > ray->floor) {
            flight_enter_instance(ray, job);
            route(&ends, ray);
        } else {
            queue_add_if(&settling, ray, ray->waiting != NO_TRIANGLE);
            queue_add_if(&landed, ray, ray->waiting == NO_TRIANGLE);
        }
    }
    for (flight **next = rays->settling.end; next < settling; next++) {
        const octray_mesh *mesh = (*next)->in.mesh;
        for (size_t corner = 0; corner < 3; corner++) {
            const double *position = mesh->positions[mesh->triangles[(*next)->waiting][corner]];
            __builtin_prefetch(position);
            __builtin_prefetch(position + 2);
        }
    }
    rays->settling.end = settling;
    rays->landed.end = landed;
    junction_close(rays, ends);
}

/* Sends rays back to the scene's tree, and gives a finished one's place to the batch's next. Counts
 * the places that are left empty. */
static size_t step_landed(fleet *rays, const cast *job) {
    flight **end = queue_take(&rays->landed);
    junction ends = junction_open(rays);
    size_t emptied = 0;
    for (flight **next = rays->landed.flights; next < end; next++) {
        flight *ray = *next;
        if (ray->floor > 0) {
            flight_leave_instance(ray);
        } else if (rays->next < rays->end) {
            flight_launch(ray, job, *rays->next++);
        } else {
            emptied++;
            continue;
        }
        route(&ends, ray);
    }
    junction_close(rays, ends);
    return emptied;
}

void KERNEL(cast_fleet)(const cast *job, const uint16_t *indices, size_t count) {
    fleet rays;
    rays.next = indices;
    rays.end = indices + count;
    queue *queues[] = {&rays.nodes, &rays.leaves, &rays.borders, &rays.settling, &rays.landed};
    for (size_t i = 0; i < sizeof queues / sizeof(queue *); i++)
        queues[i]->end = queues[i]->flights;
    size_t flying = count < FLIGHTS ? count : FLIGHTS;
    for (size_t i = 0; i < flying; i++) {
        rays.flights[i].floor = 0;
        *rays.landed.end++ = &rays.flights[i];
    }

    for (size_t round = 1; (flying -= step_landed(&rays, job)) > 0; round++) {
        if (round % ROUNDS_PER_POLL == 0 && host_has_stopped(job->batch->host))
            return;
        for (size_t step = 0; step < NODE_STEPS; step++)
            step_nodes(&rays, job);
        step_leaves(&rays);
        step_prospects(&rays, job);
        step_settling(&rays, job);
        step_borders(&rays, job);
    }
}
