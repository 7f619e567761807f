/* The rays of a fan that go on alone. A vector holds eight boxes or triangles for one ray, and rays
 * take turns, so that no step waits for another. For kernels only. */
#ifndef GEOMETRY_SHADING_STRAYS_H
#define GEOMETRY_SHADING_STRAYS_H

#include "base/parallel.h"
#include "geometry/shading/shadow.h"

enum {
    CROWD = 16, /* fewer rays than this go on as strays */
    STRAYS_PER_ROUND = 48,
    STRAYS_TO_GATHER = 512,
    /* Each level leaves at most one round's siblings waiting. */
    MAX_STRAYS =
        STRAYS_TO_GATHER + CROWD + (OCTREE_MAX_DEPTH + 1) * STRAYS_PER_ROUND * OCTREE_WIDTH,
    STEPS_BETWEEN_CHECKS = 256,
};

typedef struct fan_walk {
    const octray_view *view;
    const octray_host *host;
    ray_fan *fan;
    size_t steps;
    tile_set live_tiles; /* the others have no open ray */
    /* A stack of children to visit, each for one ray. */
    size_t stray_count;
    octree_ref stray_refs[MAX_STRAYS];
    uint8_t stray_rays[MAX_STRAYS];
} fan_walk;

/* A ray, and the child or the triangle that it is to meet. */
typedef struct errand {
    uint32_t ray, goal;
} errand;

typedef struct ray_list {
    tile_set tiles;
    size_t count;
    uint8_t rays[FAN_RAYS + RAY_LANES];
} ray_list;

/* Closing every ray ends the walk. */
static inline void heed_host(fan_walk *walk) {
    if (++walk->steps % STEPS_BETWEEN_CHECKS == 0 && host_has_stopped(walk->host)) {
        memset(walk->fan->open, 0, sizeof walk->fan->open);
        walk->live_tiles = 0;
    }
}

ALWAYS_INLINE void stray_into_node(fan_walk *walk, const fan_frame *frame, errand stray,
                                   size_t *top) {
    const octree_node *node = octree_child(frame->data, stray.goal);
    wide_box boxes = frame_boxes(frame, node);
    wide_span span = cross_boxes(boxes, frame_ray(frame->inverses, stray.ray),
                                 wide_splat(frame->limits[stray.ray]));
    wide unused = wide_sub(boxes.low.x, boxes.high.x);
    float ignored[OCTREE_WIDTH];
    assert(*top + OCTREE_WIDTH <= MAX_STRAYS);
    memset(walk->stray_rays + *top, (int)stray.ray, OCTREE_WIDTH);
    *top += wide_push(WIDE_IN_ORDER, wide_max(span.enter, unused), span.leave, node->children,
                      walk->stray_refs + *top, ignored);
}

static inline void judge_strays(const fan_frame *frame, const errand *errands, size_t count) {
    const octray_mesh *mesh = frame->in.mesh;
    for (const errand *next = errands; next < errands + count; next++)
        for (size_t corner = 0; corner < 3; corner++)
            __builtin_prefetch(mesh->positions[mesh->triangles[next->goal][corner]]);
    for (const errand *next = errands; next < errands + count; next++) {
        if (hit_filter_skips(&frame->in.filter, next->goal))
            continue;
        edge_planes planes = {0};
        edge_planes_init(&planes, frame, next->goal);
        edge_planes_block_ray(&planes, frame, next->ray);
    }
}

static inline void stray_into_leaves(const fan_frame *frame, const errand *strays, size_t count) {
    struct {
        errand stray;
        unsigned lanes;
    } met[STRAYS_PER_ROUND];
    size_t met_count = 0, suspect_count = 0;
    for (size_t i = 0; i < count; i++) {
        met[met_count].stray = strays[i];
        met[met_count].lanes = frame_met_triangles(frame, strays[i].goal, strays[i].ray);
        met_count += met[met_count].lanes != 0;
    }
    errand suspects[STRAYS_PER_ROUND * OCTREE_WIDTH];
    for (size_t i = 0; i < met_count; i++) {
        for (unsigned lanes = met[i].lanes; lanes; lanes &= lanes - 1) {
            uint32_t triangle =
                octree_leaf_triangle(frame->data, met[i].stray.goal, __builtin_ctz(lanes));
            __builtin_prefetch(frame->in.mesh->triangles[triangle]);
            suspects[suspect_count++] = (errand){met[i].stray.ray, triangle};
        }
    }
    judge_strays(frame, suspects, suspect_count);
}

static inline void run_strays(fan_walk *walk, const fan_frame *frame) {
    for (size_t top = walk->stray_count; top > 0;) {
        errand at_nodes[STRAYS_PER_ROUND], at_leaves[STRAYS_PER_ROUND];
        size_t nodes = 0, leaves = 0, end = top;
        top -= top < STRAYS_PER_ROUND ? top : STRAYS_PER_ROUND;
        for (size_t i = top; i < end; i++) {
            errand stray = {walk->stray_rays[i], walk->stray_refs[i]};
            octree_prefetch(frame->data, stray.goal);
            bool open = fan_is_open(frame->fan, stray.ray);
            at_nodes[nodes] = at_leaves[leaves] = stray;
            nodes += open & (octree_kind(stray.goal) == OCTREE_NODE);
            leaves += open & (octree_kind(stray.goal) != OCTREE_NODE);
        }
        for (size_t i = 0; i < nodes; i++)
            stray_into_node(walk, frame, at_nodes[i], &top);
        stray_into_leaves(frame, at_leaves, leaves);
        heed_host(walk);
    }
    walk->stray_count = 0;
}

/* Copies the whole list, which is quicker than to ask how long it is. */
ALWAYS_INLINE void add_strays(fan_walk *walk, const fan_frame *frame, const ray_list *rays,
                              octree_ref ref) {
    size_t top = walk->stray_count;
    assert(rays->count < CROWD && top + CROWD <= MAX_STRAYS);
    memcpy(walk->stray_rays + top, rays->rays, CROWD);
    for (size_t i = 0; i < CROWD; i++)
        walk->stray_refs[top + i] = ref;
    walk->stray_count = top + rays->count;
    if (walk->stray_count > STRAYS_TO_GATHER)
        run_strays(walk, frame);
}

#endif
