#include "geometry/octree/pack.h"

enum {
    NODES_PER_TASK = 256,
    TRIANGLE_BYTES = OCTREE_LEAF_ROWS * sizeof(float),
};

static const size_t max_bytes = ((size_t)OCTREE_UNIT << (32 - OCTREE_KIND_BITS)) - 1;

typedef struct node_plan {
    const branch *whole;
    size_t first_child;    /* the index of its first child that is a node */
    size_t first_triangle; /* how many lie in the leaves of earlier nodes */
    int depth;
} node_plan;

typedef struct packer {
    octree *tree;
    leaf_source source;
    node_plan *plans; /* a level at a time */
    size_t capacity, triangle_count;
} packer;

typedef struct family {
    const branch *children[OCTREE_WIDTH];
    int count;
    bool evenly; /* three cuts to each level, whatever the cost, to stay within the depth limit */
} family;

typedef struct octant_orders {
    uint32_t of[8];
} octant_orders;

static octant_orders open_branch(family *into, const branch *whole, int slots, int share);

/* Adds the branch or its parts as at most `slots` children, and gives their orders. */
static octant_orders adopt(family *into, const branch *whole, int slots) {
    int share = into->evenly && whole->sides[0] ? slots / 2 : branch_share(whole, slots);
    if (share > 0)
        return open_branch(into, whole, slots, share);
    octant_orders orders;
    for (int octant = 0; octant < 8; octant++)
        orders.of[octant] = (uint32_t)into->count;
    into->children[into->count++] = whole;
    return orders;
}

static octant_orders open_branch(family *into, const branch *whole, int slots, int share) {
    int start = into->count;
    octant_orders low = adopt(into, whole->sides[0], share);
    int middle = into->count;
    octant_orders high = adopt(into, whole->sides[1], slots - share), both;
    for (int octant = 0; octant < 8; octant++)
        both.of[octant] = octant >> whole->axis & 1
                              ? low.of[octant] | high.of[octant] << 3 * (middle - start)
                              : high.of[octant] | low.of[octant] << 3 * (into->count - middle);
    return both;
}

/* How soon a ray that wants any hit should try the branch: big triangles are the likeliest to stop
 * it, and the cheapest to reach. */
static float promise(const branch *child) {
    return quad_box_half_area(child->box) / (float)child->count;
}

/* Sorts the children by promise, and renames them in the orders, which gain the unused slots. */
static octant_orders rank(family *members, octant_orders orders) {
    const family unsorted = *members;
    float promises[OCTREE_WIDTH];
    for (int c = 0; c < unsorted.count; c++)
        promises[c] = promise(unsorted.children[c]);
    uint32_t places[OCTREE_WIDTH] = {0};
    for (int c = 0; c < unsorted.count; c++) {
        for (int other = 0; other < unsorted.count; other++)
            places[c] += other < c ? promises[other] <= promises[c] : promises[other] < promises[c];
        members->children[places[c]] = unsorted.children[c];
    }
    octant_orders renamed = {0};
    for (int c = 0; c < OCTREE_WIDTH; c++) {
        for (int octant = 0; octant < 8; octant++) {
            uint32_t old = orders.of[octant] >> 3 * c & 7;
            renamed.of[octant] |= (c < unsorted.count ? places[old] : (uint32_t)c) << 3 * c;
        }
    }
    return renamed;
}

static octant_orders gather(family *into, const node_plan *plan) {
    const branch *whole = plan->whole;
    *into = (family){.evenly = whole->height > 3 * (OCTREE_MAX_DEPTH - plan->depth)};
    return rank(into, whole->count > 0 ? adopt(into, whole, OCTREE_WIDTH) : (octant_orders){0});
}

static bool add_plan(packer *pack, const branch *whole, int depth, const octray_host *host,
                     octray_error *error) {
    octray_octree_facts *facts = &pack->tree->facts;
    if (!octray_grow(host, &pack->plans, &pack->capacity, facts->nodes + 1, sizeof(node_plan),
                     error))
        return false;
    pack->plans[facts->nodes++] = (node_plan){.whole = whole, .depth = depth};
    facts->depth = (size_t)depth;
    return true;
}

static bool plan_nodes(packer *pack, const branch *root, const octray_host *host,
                       octray_error *error) {
    octray_octree_facts *facts = &pack->tree->facts;
    bool ok = add_plan(pack, root, 1, host, error);
    for (size_t i = 0; ok && i < facts->nodes; i++) {
        pack->plans[i].first_child = facts->nodes;
        pack->plans[i].first_triangle = pack->triangle_count;
        family members;
        gather(&members, &pack->plans[i]);
        for (int c = 0; ok && c < members.count; c++) {
            const branch *child = members.children[c];
            if (child->sides[0])
                ok = add_plan(pack, child, pack->plans[i].depth + 1, host, error);
            facts->leaves += !child->sides[0];
            pack->triangle_count += pack->source.mesh && !child->sides[0] ? child->count : 0;
        }
    }
    return ok;
}

static octree_ref ref_to(size_t offset, unsigned kind) {
    return (octree_ref)(offset / OCTREE_UNIT << OCTREE_KIND_BITS | kind);
}

static void write_leaf(float *rows, const branch *leaf, leaf_source source) {
    size_t count = leaf->count;
    for (size_t lane = 0; lane < count; lane++) {
        uint32_t index = item_index(&leaf->items[lane]);
        for (size_t corner = 0; corner < 3; corner++) {
            const quad *vertex = &source.vertices[source.mesh->triangles[index][corner]];
            for (size_t axis = 0; axis < 3; axis++)
                rows[(axis * 3 + corner) * count + lane] = (*vertex)[axis];
        }
        memcpy(&rows[9 * count + lane], &index, sizeof index);
    }
}

static void write_box(octree_node *node, int child, quad_box box) {
    for (int axis = 0; axis < 3; axis++) {
        node->planes[axis][0][child] = box.min[axis];
        node->planes[axis][1][child] = box.max[axis];
    }
}

static quad_box padded(quad_box box, float blur) {
    quad reach = quad_max(quad_abs(box.min), quad_abs(box.max));
    float padding = (float)vec3_magnitude((vec3){reach[0], reach[1], reach[2]});
    padding = padding * OCTREE_BOX_PADDING + blur;
    return (quad_box){box.min - padding, box.max + padding};
}

static void write_node(const packer *pack, size_t index) {
    const node_plan *plan = &pack->plans[index];
    char *data = pack->tree->data;
    octree_node *node = (octree_node *)data + index;
    size_t next_node = plan->first_child * sizeof *node;
    size_t next_leaf =
        pack->tree->facts.nodes * sizeof *node + plan->first_triangle * TRIANGLE_BYTES;
    family members;
    octant_orders orders = gather(&members, plan);
    for (int c = 0; c < members.count; c++) {
        const branch *child = members.children[c];
        write_box(node, c, padded(child->box, pack->tree->blur));
        if (child->sides[0]) {
            node->children[c] = ref_to(next_node, OCTREE_NODE);
            next_node += sizeof *node;
        } else if (pack->source.mesh) {
            node->children[c] = ref_to(next_leaf, child->count);
            write_leaf((float *)(data + next_leaf), child, pack->source);
            next_leaf += (size_t)child->count * TRIANGLE_BYTES;
        } else {
            node->children[c] = item_index(child->items) << OCTREE_KIND_BITS | OCTREE_INSTANCE;
        }
    }
    for (int c = members.count; c < OCTREE_WIDTH; c++) {
        write_box(node, c, quad_box_empty());
        node->children[c] = OCTREE_NOTHING;
    }
    memcpy(node->orders, orders.of, sizeof node->orders);
}

static void write_nodes(void *argument, size_t first, size_t end) {
    for (size_t index = first; index < end; index++)
        write_node(argument, index);
}

static bool allocate_data(packer *pack, const octray_host *host, octray_error *error) {
    octree *tree = pack->tree;
    size_t used = tree->facts.nodes * sizeof(octree_node) + pack->triangle_count * TRIANGLE_BYTES;
    /* Kernels read a whole vector from the last row, and prefetch as if each leaf were full. */
    size_t slack = (size_t)OCTREE_WIDTH * TRIANGLE_BYTES;
    tree->facts.bytes = used + slack;
    if (tree->facts.bytes > max_bytes)
        return octray_fail(error, OCTRAY_TOO_LARGE,
                           "the octree would take %zu bytes, and one can hold %zu; split the mesh "
                           "and join the parts in a scene",
                           tree->facts.bytes, max_bytes);
    tree->data = octray_allocate(host, tree->facts.bytes, 1, error);
    if (tree->data)
        memset(tree->data + used, 0, slack);
    return tree->data != NULL;
}

bool octree_pack(octree *tree, const branch *root, leaf_source source, const octray_host *host,
                 octray_error *error) {
    packer pack = {.tree = tree, .source = source};
    bool ok = plan_nodes(&pack, root, host, error) && allocate_data(&pack, host, error) &&
              octray_run_ranges(host, tree->facts.nodes, NODES_PER_TASK, write_nodes, &pack, error);
    octray_free(host, pack.plans);
    return ok;
}
