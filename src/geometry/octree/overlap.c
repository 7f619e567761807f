#include "geometry/octree/overlap.h"

/* The tree lies within 1 of its frame's origin, so clamping loses nothing and float32 cannot
 * overflow. Rounding to float32 never changes sides with a plane that is a float32 itself. */
static void to_frame(const octree *tree, const double point[3], float out[3]) {
    vec3 p = octree_to_frame(tree, vec3_load(point));
    out[0] = (float)clamp(p.x, -OCTREE_NEAR, OCTREE_NEAR);
    out[1] = (float)clamp(p.y, -OCTREE_NEAR, OCTREE_NEAR);
    out[2] = (float)clamp(p.z, -OCTREE_NEAR, OCTREE_NEAR);
}

static unsigned overlapping_children(const octree_node *node, const float low[3],
                                     const float high[3]) {
    const float(*p)[2][OCTREE_WIDTH] = node->planes;
    unsigned bits = 0;
    for (unsigned c = 0; c < OCTREE_WIDTH && node->children[c] != OCTREE_NOTHING; c++)
        bits |=
            (unsigned)((p[0][0][c] <= high[0]) & (p[0][1][c] >= low[0]) & (p[1][0][c] <= high[1]) &
                       (p[1][1][c] >= low[1]) & (p[2][0][c] <= high[2]) & (p[2][1][c] >= low[2]))
            << c;
    return bits;
}

static bool visit_leaf(const octree *tree, octree_ref leaf, overlap_visitor *visit, void *context) {
    if (octree_kind(leaf) == OCTREE_INSTANCE)
        return visit(context, octree_instance(leaf));
    for (size_t i = 0; i < octree_kind(leaf); i++)
        if (visit(context, octree_leaf_triangle(tree->data, leaf, i)))
            return true;
    return false;
}

bool overlap_search(const octree *tree, octray_box box, overlap_visitor *visit, void *context) {
    float low[3], high[3];
    to_frame(tree, box.min, low);
    to_frame(tree, box.max, high);
    octree_ref stack[OCTREE_STACK_SIZE];
    stack[0] = 0;
    for (size_t waiting = 1; waiting > 0;) {
        const octree_node *node = octree_child(tree->data, stack[--waiting]);
        for (unsigned bits = overlapping_children(node, low, high); bits; bits &= bits - 1) {
            octree_ref child = node->children[__builtin_ctz(bits)];
            if (octree_kind(child) == OCTREE_NODE)
                stack[waiting++] = child;
            else if (visit_leaf(tree, child, visit, context))
                return true;
        }
    }
    return false;
}
