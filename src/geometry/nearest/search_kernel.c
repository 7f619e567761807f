/* Each point walks the tree depth first, nearest child first, within a radius that shrinks as it
 * meets triangles. Many points walk at once and take turns: a round sorts them by what they meet
 * next, and then each kind of step is one loop without branches, whose cache misses overlap. */
#include "base/parallel.h"
#include "geometry/nearest/docket.h"
#include "geometry/nearest/gauge.h"
#include "math/vec3.h"
#include "simd/across.h"

enum {
    WALKERS = 32,
    MAX_SUSPECTS = 24,
    ROUNDS_BETWEEN_CHECKS = 64,
    /* A scene's top level and one instance, each over a floor that is a vector deep. */
    STACK_SIZE = 2 * (WIDE_LANES + OCTREE_STACK_SIZE),
};

/* Below the entries of one tree. It is within every radius, so popping always stops there. */
static const octree_ref floor_ref = OCTREE_NOTHING;

typedef struct walker {
    const char *data;
    octree_ref at;
    float radius;
    size_t top, suspect_count;
    search_probe probe;
    point_search *search;
    view_tree in;
    bool in_instance; /* of a scene, whose top level waits below on the stack */
    /* Triangles that were within the radius when they were met, and their least distances. */
    uint32_t suspects[MAX_SUSPECTS + WIDE_LANES]; /* tags */
    float suspect_distances[MAX_SUSPECTS + WIDE_LANES];
    octree_ref refs[STACK_SIZE];
    float squares[STACK_SIZE];
} walker;

typedef struct walker_list {
    size_t count;
    walker *items[WALKERS];
} walker_list;

typedef struct search_crew {
    const search_batch *batch;
    tree_space root;
    size_t started;
    search_docket docket;
    walker walkers[WALKERS];
} search_crew;

static void push(walker *w, octree_ref ref) {
    w->refs[w->top] = ref;
    w->squares[w->top++] = 0;
}

static void move_to(walker *w, const tree_space *space) {
    probe_init(&w->probe, space, w->search->point);
    w->data = space->in.tree->data;
    w->radius = probe_radius(&w->probe, w->search->reach);
    w->in = space->in;
}

static void enter(walker *w, const tree_space *space) {
    move_to(w, space);
    push(w, floor_ref);
    push(w, 0);
}

/* False if there are no more points. */
static bool start_next(search_crew *crew, walker *w) {
    const search_batch *batch = crew->batch;
    while (crew->started < batch->count) {
        w->search = &batch->searches[crew->started++];
        if (!vec3_is_finite(w->search->point))
            continue;
        w->top = WIDE_LANES;
        enter(w, &crew->root);
        return true;
    }
    return false;
}

static void hand_over_suspects(search_crew *crew, walker *w) {
    for (size_t first = 0; first < w->suspect_count; first += WIDE_LANES) {
        size_t left = w->suspect_count - first;
        unsigned lanes =
            wide_less_equal(wide_load(w->suspect_distances + first), wide_splat(w->radius));
        for (lanes &= wide_first(left < WIDE_LANES ? left : WIDE_LANES); lanes; lanes &= lanes - 1)
            docket_add(&crew->docket,
                       (docket_entry){w->search, w->in.instance,
                                      w->suspects[first + __builtin_ctz(lanes)] - OCTREE_TAG_BIAS});
    }
    w->suspect_count = 0;
}

/* A search for several triangles learns its reach only from those that have been judged. */
static void judge_suspects(search_crew *crew, walker *w) {
    hand_over_suspects(crew, w);
    if (crew->batch->capacity == 1)
        return;
    docket_judge(&crew->docket);
    w->radius = probe_radius(&w->probe, w->search->reach);
}

/* At an instance or a floor. False if the walker has no more work. */
static bool change_tree(search_crew *crew, walker *w) {
    if (w->at != floor_ref) {
        tree_space space;
        w->in_instance =
            tree_space_init_instance(&space, crew->batch->view, octree_instance(w->at));
        if (w->in_instance)
            enter(w, &space);
        return true;
    }
    hand_over_suspects(crew, w);
    if (!w->in_instance)
        return start_next(crew, w);
    w->in_instance = false;
    w->search->reach = min_double(w->search->reach, probe_reach(&w->probe, w->radius));
    move_to(w, &crew->root);
    return true;
}

/* Skips the entries that the radius has left behind. */
ALWAYS_INLINE void pop(walker *w) {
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

ALWAYS_INLINE void visit_node(walker *w) {
    const octree_node *node = octree_child(w->data, w->at);
    assert(w->top + OCTREE_WIDTH <= STACK_SIZE);
    w->top += wide_push_sorted(gauge_boxes(&w->probe, node), wide_splat(w->radius * w->radius),
                               node->children, w->refs + w->top, w->squares + w->top);
}

/* Infinite in the lanes to ignore, and 0 in the others. */
ALWAYS_INLINE wide leaf_penalties(const walker *w) {
    static const float ramp[2 * WIDE_LANES] = {[WIDE_LANES] = INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY,
                                               INFINITY};
    wide unused = wide_load(ramp + WIDE_LANES - octree_kind(w->at));
    if (!hit_filter_is_active(&w->in.filter))
        return unused;
    float penalties[WIDE_LANES];
    wide_store(penalties, unused);
    for (size_t lane = 0; lane < octree_kind(w->at); lane++)
        if (hit_filter_skips(&w->in.filter, octree_leaf_triangle(w->data, w->at, lane)))
            penalties[lane] = INFINITY;
    return wide_load(penalties);
}

ALWAYS_INLINE void visit_leaf(search_crew *crew, walker *w) {
    gauged_range range = gauge_triangles(gauge_leaf(&w->probe, w->data, w->at));
    wide penalties = leaf_penalties(w), radius = wide_splat(w->radius);
    if (crew->batch->capacity == 1) {
        /* A rival's gauge can be too high by as much as this one's is too low. */
        wide rivals = wide_mul(
            wide_add(wide_least(wide_add(range.most, penalties)), wide_splat(2 * w->probe.error)),
            wide_splat(1 + 2 * (float)PROBE_ROUNDING));
        radius = wide_min(rivals, radius);
        w->radius = wide_lane_zero(radius);
    }
    assert(w->suspect_count <= MAX_SUSPECTS);
    w->suspect_count += wide_push(WIDE_IN_ORDER, wide_add(range.least, penalties), radius,
                                  octree_leaf_tags(w->data, w->at), w->suspects + w->suspect_count,
                                  w->suspect_distances + w->suspect_count);
    if (w->suspect_count > MAX_SUSPECTS)
        judge_suspects(crew, w);
}

/* Takes each walker one step on, and drops those that have no more work. */
static void run_round(search_crew *crew, walker_list *active) {
    walker *at_nodes[WALKERS], *at_leaves[WALKERS], *between_trees[WALKERS];
    size_t nodes = 0, leaves = 0, others = 0;
    for (size_t i = 0; i < active->count; i++) {
        walker *w = active->items[i];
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
        visit_leaf(crew, at_leaves[i]);
    for (size_t i = 0; i < others; i++)
        if (!change_tree(crew, between_trees[i])) {
            size_t place = 0;
            while (active->items[place] != between_trees[i])
                place++;
            active->items[place] = active->items[--active->count];
        }
}

void KERNEL(search_walk)(const search_batch *batch) {
    search_crew crew;
    if (!tree_space_init_root(&crew.root, batch->view))
        return;
    crew.batch = crew.docket.batch = batch;
    crew.started = crew.docket.count = 0;
    walker_list active = {0};
    for (walker *w = crew.walkers; w < crew.walkers + WALKERS && start_next(&crew, w); w++) {
        w->suspect_count = 0;
        w->in_instance = false;
        wide_store(w->squares, wide_splat(0));
        active.items[active.count++] = w;
    }
    for (size_t round = 0; active.count > 0; round++) {
        if (round % ROUNDS_BETWEEN_CHECKS == 0 && host_has_stopped(batch->host))
            return;
        run_round(&crew, &active);
    }
    docket_judge(&crew.docket);
}
