/* Each point traverses the tree depth first, nearest child first, within a radius that shrinks as
 * it meets triangles. Many points take turns: a round sorts them by what they meet next, and then
 * each kind of step is one loop without branches, whose cache misses overlap. */
#include "base/parallel.h"
#include "geometry/nearest/closest_point.h"
#include "geometry/nearest/distance_bounds.h"
#include "geometry/nearest/point_triangle.h"
#include "math/vec3.h"
#include "simd/across.h"

typedef struct candidate_triangle {
    point_search *search;
    uint32_t instance, triangle;
} candidate_triangle;

/* The triangles that float32 could not rule out. They are refined together, in double precision, so
 * that their cache misses overlap and one vector instruction serves several. */
typedef struct candidate_batch {
    const search_batch *batch;
    size_t count;
    candidate_triangle entries[POINT_TRIANGLE_BATCH];
} candidate_batch;

static bool comes_before(const nearby_spot *a, const nearby_spot *b) {
    bool earlier = (a->spot.instance < b->spot.instance) |
                   ((a->spot.instance == b->spot.instance) & (a->spot.triangle < b->spot.triangle));
    return (a->distance < b->distance) | ((a->distance == b->distance) & earlier);
}

static void keep(point_search *search, size_t capacity, nearby_spot candidate) {
    size_t place = search->count;
    /* A split triangle may come more than once. */
    for (size_t i = 0; capacity > 1 && i < place; i++)
        if (search->found[i].spot.triangle == candidate.spot.triangle &&
            search->found[i].spot.instance == candidate.spot.instance)
            return;
    if (place < capacity)
        search->count++;
    else if (!comes_before(&candidate, &search->found[--place]))
        return;
    for (; place > 0 && comes_before(&candidate, &search->found[place - 1]); place--)
        search->found[place] = search->found[place - 1];
    search->found[place] = candidate;
    if (search->count == capacity)
        search->reach = search->found[capacity - 1].distance;
}

static void fetch_triangles(const candidate_batch *candidates, point_triangle_batch *pairs) {
    const octray_view *view = candidates->batch->view;
    for (size_t i = 0; i < candidates->count; i++) {
        const candidate_triangle *entry = &candidates->entries[i];
        const octray_mesh *mesh = &view_model(view, entry->instance)->mesh;
        for (size_t corner = 0; corner < 3; corner++)
            __builtin_prefetch(mesh->positions[mesh->triangles[entry->triangle][corner]]);
    }
    size_t placed = SIZE_MAX;
    octray_transform to_world = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        const candidate_triangle *entry = &candidates->entries[i];
        if (entry->instance != placed)
            to_world = view_transform(view, placed = entry->instance);
        triangle3 t = mesh_triangle(&view_model(view, placed)->mesh, entry->triangle);
        point_triangle_set(pairs, i, to_world.identity ? t : triangle_to_world(&to_world, t),
                           entry->search->point);
    }
}

/* Adds each triangle that belongs there to its search's `found`, and empties the batch. */
static void refine_candidates(candidate_batch *candidates) {
    point_triangle_batch pairs;
    fetch_triangles(candidates, &pairs);
    KERNEL(closest_points_on_triangles)(&pairs, candidates->count);
    for (size_t i = 0; i < candidates->count; i++) {
        const candidate_triangle *entry = &candidates->entries[i];
        octray_spot spot = {(int32_t)entry->instance, (int32_t)entry->triangle, pairs.u[i],
                            pairs.v[i]};
        if (pairs.distance[i] <= entry->search->reach)
            keep(entry->search, candidates->batch->capacity,
                 (nearby_spot){pairs.distance[i], spot});
    }
    candidates->count = 0;
}

static inline void add_candidate(candidate_batch *candidates, candidate_triangle entry) {
    candidates->entries[candidates->count++] = entry;
    if (candidates->count == POINT_TRIANGLE_BATCH)
        refine_candidates(candidates);
}

enum {
    STREAM_QUERIES = 32,
    MAX_LEAF_CANDIDATES = 24,
    ROUNDS_BETWEEN_CHECKS = 64,
    /* A scene's top level and one instance, each over a sentinel that is a vector deep. */
    STACK_SIZE = 2 * (WIDE_LANES + OCTREE_STACK_SIZE),
};

/* Below the entries of one tree. It is within every radius, so popping always stops there. */
static const octree_ref sentinel_ref = OCTREE_NOTHING;

typedef struct point_query {
    const char *data;
    octree_ref at;
    float radius;
    size_t top, candidate_count;
    local_point local;
    point_search *search;
    view_tree in;
    bool in_instance; /* of a scene, whose top level waits below on the stack */
    /* Triangles that were within the radius when they were met, and their least distances. */
    uint32_t leaf_candidates[MAX_LEAF_CANDIDATES + WIDE_LANES]; /* biased IDs */
    float candidate_distances[MAX_LEAF_CANDIDATES + WIDE_LANES];
    octree_ref refs[STACK_SIZE];
    float squares[STACK_SIZE];
} point_query;

typedef struct query_list {
    size_t count;
    point_query *items[STREAM_QUERIES];
} query_list;

typedef struct query_stream {
    const search_batch *batch;
    tree_space root;
    size_t started;
    candidate_batch candidates;
    point_query queries[STREAM_QUERIES];
} query_stream;

static void push(point_query *w, octree_ref ref) {
    w->refs[w->top] = ref;
    w->squares[w->top++] = 0;
}

static void move_to(point_query *w, const tree_space *space) {
    local_point_init(&w->local, space, w->search->point);
    w->data = space->in.tree->data;
    w->radius = local_radius(&w->local, w->search->reach);
    w->in = space->in;
}

static void enter(point_query *w, const tree_space *space) {
    move_to(w, space);
    push(w, sentinel_ref);
    push(w, 0);
}

/* False if there are no more points. */
static bool start_next(query_stream *stream, point_query *w) {
    const search_batch *batch = stream->batch;
    while (stream->started < batch->count) {
        w->search = &batch->searches[stream->started++];
        if (!vec3_is_finite(w->search->point))
            continue;
        w->top = WIDE_LANES;
        enter(w, &stream->root);
        return true;
    }
    return false;
}

static void batch_candidates(query_stream *stream, point_query *w) {
    for (size_t first = 0; first < w->candidate_count; first += WIDE_LANES) {
        size_t left = w->candidate_count - first;
        unsigned lanes =
            wide_less_equal(wide_load(w->candidate_distances + first), wide_splat(w->radius));
        for (lanes &= wide_first(left < WIDE_LANES ? left : WIDE_LANES); lanes; lanes &= lanes - 1)
            add_candidate(
                &stream->candidates,
                (candidate_triangle){
                    w->search, w->in.instance,
                    octree_triangle_of(w->leaf_candidates[first + __builtin_ctz(lanes)])});
    }
    w->candidate_count = 0;
}

/* A search for several triangles learns its reach only from those that have been refined. */
static void flush_candidates(query_stream *stream, point_query *w) {
    batch_candidates(stream, w);
    if (stream->batch->capacity == 1)
        return;
    refine_candidates(&stream->candidates);
    w->radius = local_radius(&w->local, w->search->reach);
}

/* At an instance or a sentinel. False if the query has no more work. */
static bool change_tree(query_stream *stream, point_query *w) {
    if (w->at != sentinel_ref) {
        tree_space space;
        w->in_instance =
            tree_space_init_instance(&space, stream->batch->view, octree_instance(w->at));
        if (w->in_instance)
            enter(w, &space);
        return true;
    }
    batch_candidates(stream, w);
    if (!w->in_instance)
        return start_next(stream, w);
    w->in_instance = false;
    w->search->reach = min_double(w->search->reach, world_reach(&w->local, w->radius));
    move_to(w, &stream->root);
    return true;
}

/* Skips the entries that the radius has left behind. */
ALWAYS_INLINE void pop(point_query *w) {
    wide limit = wide_splat(w->radius * w->radius);
    size_t top = w->top;
    unsigned near;
    do {
        top -= WIDE_LANES;
        near = wide_less_equal(wide_load(w->squares + top), limit);
    } while (!near);
    w->top = top + 31 - (size_t)__builtin_clz(near);
    w->at = w->refs[w->top];
}

ALWAYS_INLINE void visit_node(point_query *w) {
    const octree_node *node = octree_child(w->data, w->at);
    assert(w->top + OCTREE_WIDTH <= STACK_SIZE);
    w->top +=
        wide_push_sorted(box_distances_squared(&w->local, node), wide_splat(w->radius * w->radius),
                         node->children, w->refs + w->top, w->squares + w->top);
}

/* Infinite in the lanes to ignore, and 0 in the others. */
ALWAYS_INLINE wide leaf_penalties(const point_query *w) {
    static const float ramp[2 * WIDE_LANES] = {[WIDE_LANES] = INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY};
    wide unused = wide_load(ramp + WIDE_LANES - octree_kind(w->at));
    if (!hit_filter_skips_any(&w->in.filter))
        return unused;
    float penalties[WIDE_LANES];
    wide_store(penalties, unused);
    for (size_t lane = 0; lane < octree_kind(w->at); lane++)
        if (hit_filter_skips(&w->in.filter, octree_leaf_triangle(w->data, w->at, lane)))
            penalties[lane] = INFINITY;
    return wide_load(penalties);
}

ALWAYS_INLINE void visit_leaf(query_stream *stream, point_query *w) {
    distance_bounds range =
        triangle_distance_bounds(load_metric_triangles(&w->local, w->data, w->at));
    wide penalties = leaf_penalties(w), radius = wide_splat(w->radius);
    if (stream->batch->capacity == 1) {
        /* Another triangle's bound can be too high by as much as this one's is too low. */
        wide rivals = wide_mul(
            wide_add(wide_least(wide_add(range.most, penalties)), wide_splat(2 * w->local.error)),
            wide_splat(1 + 2 * (float)LOCAL_ROUNDING));
        radius = wide_min(rivals, radius);
        w->radius = wide_lane_zero(radius);
    }
    assert(w->candidate_count <= MAX_LEAF_CANDIDATES);
    wide least = wide_add(range.least, penalties);
    w->candidate_count += wide_push(
        wide_less_equal(least, radius), least, octree_leaf_prim_ids(w->data, w->at),
        w->leaf_candidates + w->candidate_count, w->candidate_distances + w->candidate_count);
    if (w->candidate_count > MAX_LEAF_CANDIDATES)
        flush_candidates(stream, w);
}

/* Takes each query one step on, and drops those that have no more work. */
static void run_round(query_stream *stream, query_list *active) {
    point_query *at_nodes[STREAM_QUERIES], *at_leaves[STREAM_QUERIES],
        *between_trees[STREAM_QUERIES];
    size_t nodes = 0, leaves = 0, others = 0;
    for (size_t i = 0; i < active->count; i++) {
        point_query *w = active->items[i];
        pop(w);
        octree_prefetch(w->data, w->at);
        unsigned kind = octree_kind(w->at);
        at_nodes[nodes] = at_leaves[leaves] = between_trees[others] = w;
        nodes += kind == OCTREE_NODE;
        leaves += kind - 1 < OCTREE_WIDTH;
        others += kind > OCTREE_WIDTH;
    }
    for (size_t i = 0; i < nodes; i++)
        visit_node(at_nodes[i]);
    for (size_t i = 0; i < leaves; i++)
        visit_leaf(stream, at_leaves[i]);
    for (size_t i = 0; i < others; i++)
        if (!change_tree(stream, between_trees[i])) {
            size_t place = 0;
            while (active->items[place] != between_trees[i])
                place++;
            active->items[place] = active->items[--active->count];
        }
}

void KERNEL(closest_points)(const search_batch *batch) {
    query_stream stream;
    if (!tree_space_init_root(&stream.root, batch->view))
        return;
    stream.batch = stream.candidates.batch = batch;
    stream.started = stream.candidates.count = 0;
    query_list active = {0};
    for (point_query *w = stream.queries;
         w < stream.queries + STREAM_QUERIES && start_next(&stream, w); w++) {
        w->candidate_count = 0;
        w->in_instance = false;
        wide_store(w->squares, wide_splat(0));
        active.items[active.count++] = w;
    }
    for (size_t round = 0; active.count > 0; round++) {
        if (round % ROUNDS_BETWEEN_CHECKS == 0 && host_has_stopped(batch->host))
            return;
        run_round(&stream, &active);
    }
    refine_candidates(&stream.candidates);
}
