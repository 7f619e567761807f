/* Collapses a binary tree into eight-wide nodes. The cheapest way is found by dynamic programming,
 * as the binary nodes are joined (Ylitie, Karras and Laine, "Efficient incoherent ray traversal on
 * GPUs through compressed wide BVHs", 2017). */
#ifndef GEOMETRY_OCTREE_COLLAPSE_H
#define GEOMETRY_OCTREE_COLLAPSE_H

#include "geometry/octree/prim_ref.h"

typedef struct build_node {
    float box[WIDE_LANES]; /* a `prim_ref`, without its alignment */
    union {
        const struct build_node *children; /* two of them */
        size_t first; /* in a leaf: the triangles before its own, or its instance */
    };
    uint32_t count;
    uint32_t shares : 21, axis : 2, height : 9; /* a leaf has no height */
} build_node;

/* Lane k: the least total area of octree nodes below a binary node, if it may fill k + 1 child
 * slots. A leaf's are zero. */
typedef struct collapse_costs {
    quad halves[2];
} collapse_costs;

/* Of `slots` slots in a wide node, how many the first child should get: 0 if `whole` is better left
 * unopened. */
static inline int slots_of_first_child(const build_node *whole, int slots) {
    return slots > 1 ? whole->shares >> 3 * (slots - 2) & 7 : 0;
}

/* The costs if the node is opened, each with the first child's share in its last three bits. */
ALWAYS_INLINE collapse_costs costs_when_opened(const collapse_costs children[2]) {
    /* [k]: the second child's costs from k - 6 slots on. It must get at least one. */
    const quad none = quad_splat(0x1p100F), low = children[1].halves[0],
               high = children[1].halves[1];
    const quad rests[] = {
        none,
        none,
        none,
        none,
        __builtin_shufflevector(none, low, 1, 2, 3, 4),
        __builtin_shufflevector(none, low, 2, 3, 4, 5),
        __builtin_shufflevector(none, low, 3, 4, 5, 6),
        low,
        __builtin_shufflevector(low, high, 1, 2, 3, 4),
        __builtin_shufflevector(low, high, 2, 3, 4, 5),
        __builtin_shufflevector(low, high, 3, 4, 5, 6),
    };
    collapse_costs least = {{none, none}};
#pragma GCC unroll 8
    for (int share = 1; share < OCTREE_WIDTH; share++)
        for (int half = share / 4; half < 2; half++) {
            quad cost =
                rests[7 + 4 * half - share] + children[0].halves[(share - 1) / 4][(share - 1) % 4];
            least.halves[half] =
                quad_min(least.halves[half], cost_tagged(cost, 7, (quad_int){0} + share));
        }
    return least;
}

/* Makes the parent of two complete children, and gives its costs. */
static inline collapse_costs build_node_join(build_node *whole, const build_node children[2],
                                             int axis, const collapse_costs child_costs[2]) {
    const uint32_t one_of_any = 01111111;
    unsigned height =
        children[0].height > children[1].height ? children[0].height : children[1].height;
    *whole = (build_node){.children = children,
                          .count = children[0].count + children[1].count,
                          .shares = one_of_any,
                          .axis = (unsigned)axis % 3,
                          .height = height + 1};
    prim_ref box = ref_box_union(wide_load(children[0].box), wide_load(children[1].box));
    wide_store(whole->box, box);
    if (height == 0)
        return (collapse_costs){{{ref_box_half_area(box)}}};

    collapse_costs opened = costs_when_opened(child_costs), own;
    quad closed = quad_splat(ref_box_half_area(box) + opened.halves[1][3]);
    quad_int shares = {0};
    for (int half = 0; half < 2; half++) {
        quad cost = opened.halves[half];
        shares |= ((quad_int)cost & 7 & (cost <= closed)) << 12 * half;
        own.halves[half] = quad_min(cost, closed);
    }
    whole->shares = (uint32_t)(shares[1] | shares[2] << 3 | shares[3] << 6 | shares[0] >> 3);
    return own;
}

/* Completes the data and facts of a tree that has its leaves. */
bool KERNEL(octree_collapse)(octree *tree, const build_node *const *roots, size_t root_count,
                             const build_input *input, const octray_host *host,
                             octray_error *error);

#endif
