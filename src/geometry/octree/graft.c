#include "geometry/octree/graft.h"

#include "base/parallel.h"
#include "math/box.h"

enum {
    NODES_PER_TASK = 8192,
    CHILDREN_IN_ORDER = 076543210,
};

bool graft_init(octree *added, const octree *base, const octray_box *boxes, size_t count,
                const octray_box *bounds, const octray_host *host, octray_error *error) {
    /* The base's origin, and its scale less some powers of two: its planes then move exactly. */
    *added = (octree){.origin = base->origin, .near = base->near, .median = base->median};
    octree_enclose(added, bounds);
    added->scale = min_double(added->scale, base->scale);
    double error_bound = base->error_bound * (added->scale / base->scale);
    added->error_bound = (float)error_bound;
    if (base->facts.leaves == 0 || base->error_bound >= 1 || error_bound < OCTREE_LEAST_ERROR_BOUND)
        return true;
    if (!octree_build_boxes(added, boxes, count, host, error))
        return false;
    if (base->facts.depth >= OCTREE_MAX_DEPTH || added->facts.depth >= OCTREE_MAX_DEPTH ||
        graft_node_count(base, added) > octree_node_index(UINT32_MAX))
        octree_finish(added, host);
    return true;
}

static octree_ref ref_to_node(size_t index) {
    return (octree_ref)(index * sizeof(octree_node) / OCTREE_UNIT << OCTREE_KIND_BITS);
}

typedef struct node_move {
    const octree *from;
    octree_node *nodes;
    size_t first_node, first_instance;
    float factor;
} node_move;

static void move_nodes(void *argument, size_t first, size_t end) {
    const node_move *move = argument;
    for (size_t i = first; i < end; i++) {
        octree_node node = ((const octree_node *)move->from->data)[i];
        for (size_t c = 0; c < OCTREE_WIDTH && node.children[c] != OCTREE_NOTHING; c++) {
            node.children[c] += octree_kind(node.children[c]) == OCTREE_NODE
                                    ? ref_to_node(move->first_node)
                                    : (octree_ref)move->first_instance << OCTREE_KIND_BITS;
            for (size_t plane = 0; plane < 6; plane++)
                node.planes[plane / 2][plane % 2][c] *= move->factor;
        }
        move->nodes[move->first_node + i] = node;
    }
}

bool graft_copy_base(octree_node *nodes, const octree *base, const octree *added,
                     const octray_host *host, octray_error *error) {
    node_move move = {base, nodes, 1, 0, (float)(added->scale / base->scale)};
    return octray_run_ranges(host, base->facts.nodes, NODES_PER_TASK, move_nodes, &move, error);
}

/* Makes the node at `index` a child of the root. */
static void adopt(octree_node *nodes, size_t child, size_t index) {
    nodes->children[child] = ref_to_node(index);
    for (size_t axis = 0; axis < 3; axis++)
        for (size_t c = 0; c < OCTREE_WIDTH; c++) {
            float *low = &nodes->planes[axis][0][child], *high = &nodes->planes[axis][1][child];
            *low = (float)min_double(*low, nodes[index].planes[axis][0][c]);
            *high = (float)max_double(*high, nodes[index].planes[axis][1][c]);
        }
}

octree graft_join(octree_node *nodes, const octree *base, const octree *added,
                  size_t first_instance) {
    size_t second = 1 + base->facts.nodes;
    move_nodes(&(node_move){added, nodes, second, first_instance, 1}, 0, added->facts.nodes);
    for (size_t c = 0; c < OCTREE_WIDTH; c++) {
        nodes->children[c] = OCTREE_NOTHING;
        nodes->orders[c] = CHILDREN_IN_ORDER;
        for (size_t axis = 0; axis < 3; axis++) {
            nodes->planes[axis][0][c] = INFINITY;
            nodes->planes[axis][1][c] = -INFINITY;
        }
    }
    adopt(nodes, 0, 1);
    if (added->facts.leaves > 0)
        adopt(nodes, 1, second);

    octree joined = *added;
    size_t count = graft_node_count(base, added);
    joined.data = (char *)nodes;
    joined.block = NULL;
    joined.facts = (octray_octree_facts){
        count, base->facts.leaves + added->facts.leaves,
        1 + (base->facts.depth > added->facts.depth ? base->facts.depth : added->facts.depth),
        count * sizeof *nodes};
    return joined;
}
