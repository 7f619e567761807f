/* Steps many rays in turn. After each step a ray joins the queue for its next kind of step, without
 * a branch, and the memory that it will need is fetched while the others take theirs. That hides
 * the cache misses and mispredictions that one ray at a time would wait for. */
#include "geometry/rays/flight.h"

enum {
    FLIGHTS = 48,
    ROUNDS_PER_POLL = 64,
    PREFETCHED_LINES = 4,
};

/* Each has a spare place: a ray is written to every queue, and only the right one grows. */
typedef struct queue {
    flight **end;
    flight *flights[FLIGHTS + 1];
} queue;

/* A leaf with triangles that a ray's line may meet. */
typedef struct prospect {
    _Alignas(32) leaf_outlines seen;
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
    const char *child = octree_child(ray->ray.data, next);
#pragma GCC unroll 8
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
        __builtin_prefetch(child + 64 * line);
    unsigned kind = octree_kind(next);
    queue_add_if(&ends->nodes, ray, condition & (kind == OCTREE_NODE));
    queue_add_if(&ends->leaves, ray, condition & (kind - 1 < OCTREE_WIDTH));
    queue_add_if(&ends->borders, ray, condition & (kind > OCTREE_WIDTH));
}

ALWAYS_INLINE void route(junction *ends, flight *ray) {
    route_if(ends, ray, ray->top, true);
}

static void step_nodes(fleet *rays) {
    flight **end = queue_take(&rays->nodes);
    junction ends = junction_open(rays);
    for (flight **next = rays->nodes.flights; next < end; next++) {
        flight *ray = *next;
        size_t top = ray->top;
        top += aim_open_node(&ray->ray, ray->refs[top], ray->refs + top, ray->depths + top) - 1;
        ray->top = top;
        route_if(&ends, ray, top, true);
    }
    junction_close(rays, ends);
}

static void step_leaves(fleet *rays) {
    flight **end = queue_take(&rays->leaves);
    junction ends = junction_open(rays);
    prospect *found = rays->prospects;
    for (flight **next = rays->leaves.flights; next < end; next++) {
        flight *ray = *next;
        size_t top = ray->top--;
        octree_ref leaf = ray->refs[top];
        unsigned lanes = aim_open_leaf(&ray->ray, leaf, &found->seen);
        found->ray = ray;
        found->leaf = leaf;
        found->lanes = lanes;
        found += lanes != 0;
        route_if(&ends, ray, top - 1, lanes == 0);
    }
    rays->prospects_end = found;
    junction_close(rays, ends);
}

static void step_prospects(fleet *rays, const cast *job) {
    bool trusting = job->goal != CAST_ALL && !cast_has_rules(job);
    junction ends = junction_open(rays);
    for (const prospect *found = rays->prospects; found < rays->prospects_end; found++) {
        flight *ray = found->ray;
        const uint32_t *triangles = octree_leaf_triangles(ray->ray.data, found->leaf);
        unsigned lanes = found->lanes;
        do {
            size_t lane = (size_t)__builtin_ctz(lanes);
            flight_consider(ray, job, trusting, triangles[lane],
                            aim_estimate(&ray->ray, found->leaf, &found->seen, lane));
        } while (lanes &= lanes - 1);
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
        const octray_mesh *mesh = (*next)->mesh;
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
static size_t step_landed(fleet *rays, const cast *job, size_t *launched) {
    flight **end = queue_take(&rays->landed);
    junction ends = junction_open(rays);
    size_t emptied = 0;
    for (flight **next = rays->landed.flights; next < end; next++) {
        flight *ray = *next;
        if (ray->floor > 0) {
            flight_leave_instance(ray);
        } else if (*launched < job->batch->count) {
            flight_launch(ray, job, (*launched)++);
        } else {
            emptied++;
            continue;
        }
        route(&ends, ray);
    }
    junction_close(rays, ends);
    return emptied;
}

void KERNEL(cast_rays)(const cast *job) {
    fleet rays;
    queue *queues[] = {&rays.nodes, &rays.leaves, &rays.borders, &rays.settling, &rays.landed};
    for (size_t i = 0; i < sizeof queues / sizeof(queue *); i++)
        queues[i]->end = queues[i]->flights;
    size_t flying = job->batch->count < FLIGHTS ? job->batch->count : FLIGHTS, launched = 0;
    for (size_t i = 0; i < flying; i++) {
        rays.flights[i].floor = 0;
        *rays.landed.end++ = &rays.flights[i];
    }

    const octray_host *host = job->batch->host;
    for (size_t round = 1; (flying -= step_landed(&rays, job, &launched)) > 0; round++) {
        if (round % ROUNDS_PER_POLL == 0 && host && host->stopped && host->stopped(host->context))
            return;
        step_nodes(&rays);
        step_nodes(&rays);
        step_leaves(&rays);
        step_prospects(&rays, job);
        step_settling(&rays, job);
        step_borders(&rays, job);
    }
}
