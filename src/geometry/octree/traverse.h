/* The plain depth-first traversal, for queries that need no hot loop of their own. */
#ifndef GEOMETRY_OCTREE_TRAVERSE_H
#define GEOMETRY_OCTREE_TRAVERSE_H

#include <string.h>

#include "geometry/octree/octree.h"
#include "simd/dispatch.h"

/* Gives a bit for each of the node's used children to go into. The root's depth is 1. */
typedef unsigned node_visitor(void *context, const octree_node *node, size_t depth);

/* For a leaf of triangles, or an instance. Returns whether to go on. */
typedef bool leaf_visitor(void *context, octree_ref leaf);

/* Walks both roots, so a leaf's visitor must pass over pieces. Takes a node's children from the
 * last to the first. False if a leaf's visitor ended it. */
ALWAYS_INLINE bool octree_traverse(const octree *tree, node_visitor *visit_node,
                                   leaf_visitor *visit_leaf, void *context) {
    octree_ref refs[OCTREE_STACK_SIZE];
    uint8_t depths[OCTREE_STACK_SIZE];
    refs[0] = OCTREE_NODE;
    refs[1] = OCTREE_UNSPLIT_ROOT;
    depths[0] = depths[1] = 1;
    for (size_t top = 1 + tree->has_pieces; top-- > 0;) {
        if (octree_kind(refs[top]) != OCTREE_NODE) {
            if (!visit_leaf(context, refs[top]))
                return false;
            continue;
        }
        const octree_node *node = octree_child(tree->data, refs[top]);
        uint8_t depth = depths[top];
        unsigned chosen = visit_node(context, node, depth);
        assert(top + OCTREE_WIDTH <= OCTREE_STACK_SIZE);
        memset(depths + top, depth + 1, OCTREE_WIDTH);
        for (size_t c = 0; c < OCTREE_WIDTH; c++) {
            refs[top] = node->children[c];
            top += chosen >> c & 1;
        }
    }
    return true;
}

/* Gets a triangle's or an instance's index, and returns whether to go on. */
typedef bool overlap_visitor(void *context, size_t index);

/* Visits all that overlap `box`, which is in the tree's object space, and some that are only near,
 * in no fixed order. False if the visitor ended it. */
bool octree_visit_overlaps(const octree *tree, octray_box box, overlap_visitor *visit,
                           void *context);

/* As `octray_model_boxes`, for a depth above 0. */
size_t octree_list_boxes(const octree *tree, size_t depth, octray_box *boxes, size_t capacity);

#endif
