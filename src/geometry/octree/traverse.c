#include "geometry/octree/traverse.h"

/* The tree lies within 1 of its frame's origin, so clamping loses nothing and float32 cannot
 * overflow. Rounding to float32 never changes sides with a plane that is a float32 itself. */
static void to_frame(const octree *tree, const double point[3], float out[3]) {
    vec3 p = octree_to_frame(tree, vec3_load(point));
    out[0] = (float)clamp(p.x, -OCTREE_NEAR, OCTREE_NEAR);
    out[1] = (float)clamp(p.y, -OCTREE_NEAR, OCTREE_NEAR);
    out[2] = (float)clamp(p.z, -OCTREE_NEAR, OCTREE_NEAR);
}

typedef struct overlap_query {
    const octree *tree;
    overlap_visitor *visit;
    void *context;
    float low[3], high[3];
} overlap_query;

static unsigned overlapping_children(void *context, const octree_node *node, size_t depth) {
    (void)depth;
    const overlap_query *query = context;
    const float *low = query->low, *high = query->high;
    const float(*p)[2][OCTREE_WIDTH] = node->planes;
    unsigned bits = 0;
    for (unsigned c = 0; c < OCTREE_WIDTH && node->children[c] != OCTREE_NOTHING; c++)
        bits |=
            (unsigned)((p[0][0][c] <= high[0]) & (p[0][1][c] >= low[0]) & (p[1][0][c] <= high[1]) &
                       (p[1][1][c] >= low[1]) & (p[2][0][c] <= high[2]) & (p[2][1][c] >= low[2]))
            << c;
    return bits;
}

static bool visit_primitives(void *context, octree_ref leaf) {
    const overlap_query *query = context;
    if (octree_kind(leaf) == OCTREE_INSTANCE)
        return query->visit(query->context, octree_instance(leaf));
    for (size_t i = 0; i < octree_kind(leaf); i++)
        if (!octree_leaf_has_piece(query->tree->data, leaf, i) &&
            !query->visit(query->context, octree_leaf_triangle(query->tree->data, leaf, i)))
            return false;
    return true;
}

bool octree_visit_overlaps(const octree *tree, octray_box box, overlap_visitor *visit,
                           void *context) {
    overlap_query query = {tree, visit, .context = context};
    to_frame(tree, box.min, query.low);
    to_frame(tree, box.max, query.high);
    return octree_traverse(tree, overlapping_children, visit_primitives, &query);
}

typedef struct box_list {
    const octree *tree;
    size_t depth;
    octray_box *boxes;
    size_t capacity, count;
} box_list;

static unsigned list_children(void *context, const octree_node *node, size_t depth) {
    box_list *list = context;
    unsigned deeper = 0;
    for (size_t c = 0; c < OCTREE_WIDTH && node->children[c] != OCTREE_NOTHING; c++)
        if (depth < list->depth && octree_kind(node->children[c]) == OCTREE_NODE)
            deeper |= 1U << c;
        else if (list->count++ < list->capacity)
            list->boxes[list->count - 1] = octree_child_box(list->tree, node, c);
    return deeper;
}

static bool pass_leaf(void *context, octree_ref leaf) {
    (void)context, (void)leaf;
    return true;
}

size_t octree_list_boxes(const octree *tree, size_t depth, octray_box *boxes, size_t capacity) {
    box_list list = {tree, depth, boxes, capacity, 0};
    octree first_root = *tree;
    first_root.has_pieces = false;
    octree_traverse(&first_root, list_children, pass_leaf, &list);
    return list.count;
}
