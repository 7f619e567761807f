#include "geometry/octree/family.h"

/* A lane for each octant. */
typedef struct orders {
    quad_int halves[2];
} orders;

/* Adds the branch or its parts as at most `slots` children, and gives their orders. `evenly` makes
 * three cuts to each level, whatever the cost. */
static orders adopt(family *into, const branch *whole, int slots, bool evenly) {
    int share = evenly && whole->height > 0 ? slots / 2 : branch_share(whole, slots);
    int start = into->count;
    if (share == 0) {
        into->children[into->count++] = whole;
        return (orders){{{start, start, start, start}, {start, start, start, start}}};
    }
    orders low = adopt(into, &whole->sides[0], share, evenly);
    int middle = into->count;
    orders high = adopt(into, &whole->sides[1], slots - share, evenly), both;
    for (int half = 0; half < 2; half++) {
        quad_int backward = -(((quad_int){0, 1, 2, 3} + 4 * half) >> (int)whole->axis & 1);
        quad_int a = low.halves[half], b = high.halves[half];
        both.halves[half] = (backward & (a | b << 3 * (middle - start))) |
                            (~backward & (b | a << 3 * (into->count - middle)));
    }
    return both;
}

family family_of(const branch *whole, int depth) {
    family members = {0};
    if (whole->count > 0) {
        bool near_limit = whole->height > 3 * (OCTREE_MAX_DEPTH - depth);
        orders found = adopt(&members, whole, OCTREE_WIDTH, near_limit);
        memcpy(members.orders, &found, sizeof found);
    }
    return members;
}

/* How soon a ray that wants any hit should try the branch: big triangles are the likeliest to stop
 * it, and the cheapest to reach. */
static float promise(const branch *child) {
    return quad_box_half_area(child->box) / (float)child->count;
}

void family_rank(family *members) {
    const family old = *members;
    float promises[OCTREE_WIDTH];
    for (int c = 0; c < OCTREE_WIDTH; c++)
        promises[c] = c < old.count ? promise(old.children[c]) : INFINITY;
    uint32_t places[OCTREE_WIDTH] = {0};
#pragma GCC unroll 8
    for (int c = 0; c < OCTREE_WIDTH; c++) {
#pragma GCC unroll 8
        for (int later = c + 1; later < OCTREE_WIDTH; later++) {
            bool swapped = promises[later] < promises[c];
            places[c] += swapped;
            places[later] += !swapped;
        }
        members->children[places[c]] = old.children[c];
    }
    /* The unused slots come last in each order, and keep their names. */
    uint32_t unused = 076543210U >> 3 * old.count << 3 * old.count;
    for (int octant = 0; octant < 8; octant++) {
        uint32_t order = old.orders[octant] | unused, renamed = 0;
#pragma GCC unroll 8
        for (int c = 0; c < OCTREE_WIDTH; c++)
            renamed |= places[order >> 3 * c & 7] << 3 * c;
        members->orders[octant] = renamed;
    }
}
