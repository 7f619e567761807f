/* The nodes near the root are numbered a level at a time. Each small subtree below them is one
 * task, which first counts its nodes and later writes them. */
#include "geometry/octree/collapse.h"

#include "geometry/octree/storage.h"
#include "simd/wide3.h"

enum {
    LOWEST_NODE_HEIGHT = 3 /* a node this low has only leaves for children */
};

/* The build nodes that become one wide node's children. */
typedef struct wide_children {
    const build_node *children[OCTREE_WIDTH]; /* in the order of their primitives */
    int count;
    uint32_t orders[8]; /* as in `octree_node`, but of `children` */
} wide_children;

/* A lane for each octant. */
typedef struct orders {
    quad_int halves[2];
} orders;

static orders gather_both(wide_children *into, const build_node *whole, int slots, int share,
                          bool evenly);

/* Adds the node or its descendants as at most `slots` children, and gives their orders. `evenly`
 * opens three binary levels, whatever the cost. */
ALWAYS_INLINE orders gather_children(wide_children *into, const build_node *whole, int slots,
                                     bool evenly) {
    int share = evenly && whole->height > 0 ? slots / 2 : slots_of_first_child(whole, slots);
    if (share > 0)
        return gather_both(into, whole, slots, share, evenly);
    quad_int name = (quad_int){0} + into->count;
    assert(into->count < OCTREE_WIDTH);
    into->children[into->count++] = whole;
    return (orders){{name, name}};
}

static orders gather_both(wide_children *into, const build_node *whole, int slots, int share,
                          bool evenly) {
    int start = into->count;
    orders low = gather_children(into, &whole->children[0], share, evenly);
    int middle = into->count;
    orders high = gather_children(into, &whole->children[1], slots - share, evenly), both;
    for (int half = 0; half < 2; half++) {
        quad_int backward = -(((quad_int){0, 1, 2, 3} + 4 * half) >> (int)whole->axis & 1);
        quad_int a = low.halves[half], b = high.halves[half];
        both.halves[half] = (backward & (a | b << 3 * (middle - start))) |
                            (~backward & (b | a << 3 * (into->count - middle)));
    }
    return both;
}

/* Of `whole` as a node at `depth`, which is 1 for the root. */
static void wide_children_init(wide_children *members, const build_node *whole, int depth) {
    bool evenly =
        whole->height <= LOWEST_NODE_HEIGHT || whole->height > 3 * (OCTREE_MAX_DEPTH - depth);
    members->count = 0;
    orders found =
        whole->count > 0 ? gather_children(members, whole, OCTREE_WIDTH, evenly) : (orders){0};
    memcpy(members->orders, &found, sizeof found);
}

/* The lower corners for side 0, and the upper ones negated for side 1. */
ALWAYS_INLINE wide3 corners_of(const build_node *const children[OCTREE_WIDTH], size_t side) {
    wide pairs[4];
    for (size_t c = 0; c < 4; c++)
        pairs[c] = wide_of(quad_load(children[c]->box + 4 * side),
                           quad_load(children[c + 4]->box + 4 * side));
    return wide3_of_points(pairs[0], pairs[1], pairs[2], pairs[3]);
}

/* Gives each child its slot. Big triangles are the likeliest to stop a ray that wants any hit, and
 * the cheapest to reach, so children go by their area for each triangle. */
ALWAYS_INLINE void rank(const build_node *const children[OCTREE_WIDTH], int count,
                        uint32_t *slots) {
    wide3 min = corners_of(children, 0), negated_max = corners_of(children, 1);
    wide3 size = {wide_add(min.x, negated_max.x), wide_add(min.y, negated_max.y),
                  wide_add(min.z, negated_max.z)};
    float areas[OCTREE_WIDTH], occlusion_order_keys[OCTREE_WIDTH];
    wide_store(areas, wide3_half_area(size));
    for (int c = 0; c < OCTREE_WIDTH; c++)
        occlusion_order_keys[c] = c < count ? areas[c] / (float)children[c]->count : INFINITY;
    wide all = wide_load(occlusion_order_keys);
#pragma GCC unroll 8
    for (int c = 0; c < OCTREE_WIDTH; c++) {
        wide own = wide_splat(occlusion_order_keys[c]);
        slots[c] = __builtin_popcount(wide_less(all, own) |
                                      (wide_less_equal(all, own) & wide_first((size_t)c)));
    }
}

/* An empty box has no padding to speak of, and must not get an infinite one. */
ALWAYS_INLINE wide padding_for(wide plane, wide least, float error_bound) {
    wide reach = wide_min(wide_max_abs(plane, least), wide_splat(OCTREE_NEAR));
    return wide_add(wide_mul(reach, wide_splat(OCTREE_BOX_PADDING)), wide_splat(error_bound));
}

ALWAYS_INLINE wide3 paddings_for(wide3 planes, wide least, float error_bound) {
    return (wide3){padding_for(planes.x, least, error_bound),
                   padding_for(planes.y, least, error_bound),
                   padding_for(planes.z, least, error_bound)};
}

/* A box that reaches far out on one side only, as a spike's does, stays tight on its other sides:
 * at its near end, its far corners weigh too little for their errors to count. */
ALWAYS_INLINE void write_planes(const build_node *const children[OCTREE_WIDTH], float error_bound,
                                octree_node *node) {
    wide3 min = corners_of(children, 0), negated_max = corners_of(children, 1);
    wide least = wide3_max_abs(wide3_min(wide3_abs(min), wide3_abs(negated_max)));
    float(*planes)[2][OCTREE_WIDTH] = node->planes;
    wide3_store(planes[0][0], planes[1][0], planes[2][0],
                wide3_sub(min, paddings_for(min, least, error_bound)));
    wide3_store(planes[0][1], planes[1][1], planes[2][1],
                wide3_sub(paddings_for(negated_max, least, error_bound), negated_max));
}

/* `refs` has an entry for each member. */
static void write_wide_node(const wide_children *members, const octree_ref *refs, float error_bound,
                            octree_node *node) {
    static const build_node unused_child = {
        .box = {INFINITY, INFINITY, INFINITY, 0, INFINITY, INFINITY, INFINITY, 0}};
    const build_node *children[OCTREE_WIDTH], *ranked[OCTREE_WIDTH];
    for (int c = 0; c < OCTREE_WIDTH; c++)
        children[c] = c < members->count ? members->children[c] : &unused_child;
    uint32_t slots[OCTREE_WIDTH], renaming = 0;
    rank(children, members->count, slots);
    for (int c = 0; c < OCTREE_WIDTH; c++) {
        ranked[slots[c]] = children[c];
        node->children[slots[c]] = c < members->count ? refs[c] : OCTREE_NOTHING;
        renaming |= slots[c] << 3 * c;
    }
    write_planes(ranked, error_bound, node);

    /* The unused slots come last in each order. */
    uint32_t unused = (uint32_t)WIDE_IN_ORDER >> 3 * members->count << 3 * members->count;
    uint32_t renamed[8] = {0};
    for (int turn = 0; turn < OCTREE_WIDTH; turn++)
#pragma GCC unroll 1
        for (int octant = 0; octant < 8; octant++) {
            uint32_t child = (members->orders[octant] | unused) >> 3 * turn & 7;
            renamed[octant] |= (renaming >> 3 * child & 7) << 3 * turn;
        }
    memcpy(node->orders, renamed, sizeof renamed);
}

enum {
    SUBTREE_PRIMS = 8192, /* at most */
    USUAL_LEAF_PRIMS = 7,
};

/* A node near the root, or a small subtree. Its index is its node's. */
typedef struct subtree_task {
    const build_node *whole;
    int depth;
    size_t next_node;          /* the first of those that it numbers itself */
    octray_octree_facts facts; /* not counting its own node */
} subtree_task;

typedef struct collapser {
    octree *tree;
    const build_input *input;
    subtree_task *tasks;
    size_t count, capacity;
} collapser;

static bool is_subtree(const subtree_task *task) {
    return task->whole->count <= SUBTREE_PRIMS;
}

static bool add_task(collapser *job, const build_node *whole, int depth, const octray_host *host,
                     octray_error *error) {
    if (!octray_grow(host, &job->tasks, &job->capacity, job->count + 1, sizeof(subtree_task),
                     error))
        return false;
    job->tasks[job->count++] = (subtree_task){.whole = whole, .depth = depth};
    return true;
}

static bool list_tasks(collapser *job, const build_node *const *roots, size_t root_count,
                       const octray_host *host, octray_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < root_count; i++)
        ok = add_task(job, roots[i], 1, host, error);
    for (size_t i = 0; ok && i < job->count; i++) {
        if (is_subtree(&job->tasks[i]))
            continue;
        job->tasks[i].next_node = job->count;
        wide_children members;
        wide_children_init(&members, job->tasks[i].whole, job->tasks[i].depth);
        for (int c = 0; ok && c < members.count; c++)
            if (members.children[c]->height > 0)
                ok = add_task(job, members.children[c], job->tasks[i].depth + 1, host, error);
    }
    return ok;
}

/* A small subtree's nodes mostly lie together, and following them would wait for each. */
static void prefetch_subtree(const subtree_task *task) {
    const build_node *whole = task->whole;
    size_t count = is_subtree(task) && whole->height > 0 ? 2 * whole->count / USUAL_LEAF_PRIMS : 0;
    for (size_t offset = 0; offset < count * sizeof *whole; offset += 64)
        __builtin_prefetch((const char *)whole->children + offset, 0, 2);
}

static size_t count_nodes_below(const build_node *whole, int depth) {
    if (whole->height <= LOWEST_NODE_HEIGHT)
        return 0;
    wide_children members;
    wide_children_init(&members, whole, depth);
    size_t count = 0;
    for (int c = 0; c < members.count; c++)
        if (members.children[c]->height > 0)
            count += 1 + count_nodes_below(members.children[c], depth + 1);
    return count;
}

static void count_task(void *argument, size_t index) {
    subtree_task *task = &((collapser *)argument)->tasks[index];
    prefetch_subtree(task);
    task->facts.nodes = is_subtree(task) ? count_nodes_below(task->whole, task->depth) : 0;
}

/* Gives the count of all nodes. */
static size_t number_subtrees(collapser *job) {
    size_t next = job->count;
    for (subtree_task *task = job->tasks; task < job->tasks + job->count; task++) {
        task->next_node = is_subtree(task) ? next : task->next_node;
        next += task->facts.nodes;
    }
    return next;
}

static octree_ref ref_to(size_t offset, unsigned kind) {
    return (octree_ref)(offset / OCTREE_UNIT << OCTREE_KIND_BITS | kind);
}

static octree_ref ref_to_leaf(const collapser *job, const build_node *leaf) {
    if (!job->input->triangles)
        return (octree_ref)leaf->first << OCTREE_KIND_BITS | OCTREE_INSTANCE;
    size_t node_bytes = job->tree->facts.nodes * sizeof(octree_node);
    return ref_to(node_bytes + leaf->first * OCTREE_TRIANGLE_BYTES, leaf->count);
}

static void write_node(const collapser *job, subtree_task *task, size_t index,
                       const build_node *whole, int depth) {
    assert(depth <= OCTREE_MAX_DEPTH && index < job->tree->facts.nodes);
    wide_children members;
    wide_children_init(&members, whole, depth);
    octree_ref refs[OCTREE_WIDTH];
    for (int c = 0; c < members.count; c++) {
        const build_node *child = members.children[c];
        refs[c] = child->height > 0 ? ref_to(task->next_node++ * sizeof(octree_node), OCTREE_NODE)
                                    : ref_to_leaf(job, child);
        task->facts.leaves += child->height == 0;
    }
    write_wide_node(&members, refs, job->tree->error_bound, (octree_node *)job->tree->data + index);
    task->facts.depth = task->facts.depth > (size_t)depth ? task->facts.depth : (size_t)depth;
    for (int c = 0; c < members.count && is_subtree(task); c++)
        if (members.children[c]->height > 0)
            write_node(job, task, octree_node_index(refs[c]), members.children[c], depth + 1);
}

static void write_task(void *argument, size_t index) {
    const collapser *job = argument;
    subtree_task task =
        job->tasks[index]; /* a copy, which shares no cache line with another task's */
    prefetch_subtree(&task);
    write_node(job, &task, index, task.whole, task.depth);
    job->tasks[index] = task;
}

bool KERNEL(octree_collapse)(octree *tree, const build_node *const *roots, size_t root_count,
                             const build_input *input, const octray_host *host,
                             octray_error *error) {
    collapser job = {.tree = tree, .input = input};
    bool ok = list_tasks(&job, roots, root_count, host, error) &&
              octray_run(host, job.count, count_task, &job, error) &&
              octree_allocate_nodes(tree, number_subtrees(&job), host, error) &&
              octray_run(host, job.count, write_task, &job, error);
    for (size_t i = 0; ok && i < job.count; i++) {
        const octray_octree_facts *found = &job.tasks[i].facts;
        tree->facts.leaves += found->leaves;
        tree->facts.depth = tree->facts.depth > found->depth ? tree->facts.depth : found->depth;
    }
    octray_free(host, job.tasks);
    return ok;
}
