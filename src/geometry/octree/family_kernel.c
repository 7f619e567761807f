#include "geometry/octree/family.h"

#include "simd/wide3.h"

/* A lane for each octant. */
typedef struct orders {
    quad_int halves[2];
} orders;

static orders adopt_sides(family *into, const branch *whole, int slots, int share, bool evenly);

/* Adds the branch or its parts as at most `slots` children, and gives their orders. `evenly` makes
 * three cuts to each level, whatever the cost. */
ALWAYS_INLINE orders adopt(family *into, const branch *whole, int slots, bool evenly) {
    int share = evenly && whole->height > 0 ? slots / 2 : branch_share(whole, slots);
    if (share > 0)
        return adopt_sides(into, whole, slots, share, evenly);
    quad_int name = (quad_int){0} + into->count;
    assert(into->count < OCTREE_WIDTH);
    into->children[into->count++] = whole;
    return (orders){{name, name}};
}

static orders adopt_sides(family *into, const branch *whole, int slots, int share, bool evenly) {
    int start = into->count;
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

void KERNEL(family_init)(family *members, const branch *whole, int depth) {
    bool evenly =
        whole->height <= FAMILY_OF_LEAVES_HEIGHT || whole->height > 3 * (OCTREE_MAX_DEPTH - depth);
    members->count = 0;
    orders found = whole->count > 0 ? adopt(members, whole, OCTREE_WIDTH, evenly) : (orders){0};
    memcpy(members->orders, &found, sizeof found);
}

/* The lower corners for side 0, and the upper ones negated for side 1. */
ALWAYS_INLINE wide3 corners_of(const branch *const children[OCTREE_WIDTH], size_t side) {
    wide pairs[4];
    for (size_t c = 0; c < 4; c++)
        pairs[c] = wide_of(quad_load(children[c]->box + 4 * side),
                           quad_load(children[c + 4]->box + 4 * side));
    return wide3_of_points(pairs[0], pairs[1], pairs[2], pairs[3]);
}

/* Gives each child its slot. Big triangles are the likeliest to stop a ray that wants any hit, and
 * the cheapest to reach, so children go by their area for each triangle. */
ALWAYS_INLINE void rank(const branch *const children[OCTREE_WIDTH], int count, uint32_t *slots) {
    wide3 min = corners_of(children, 0), negated_max = corners_of(children, 1);
    wide3 size = {wide_add(min.x, negated_max.x), wide_add(min.y, negated_max.y),
                  wide_add(min.z, negated_max.z)};
    float areas[OCTREE_WIDTH], promises[OCTREE_WIDTH];
    wide_store(areas, wide3_half_area(size));
    for (int c = 0; c < OCTREE_WIDTH; c++)
        promises[c] = c < count ? areas[c] / (float)children[c]->count : INFINITY;
    wide all = wide_load(promises);
#pragma GCC unroll 8
    for (int c = 0; c < OCTREE_WIDTH; c++) {
        wide own = wide_splat(promises[c]);
        slots[c] = __builtin_popcount(wide_less(all, own) |
                                      (wide_less_equal(all, own) & wide_first((size_t)c)));
    }
}

/* An empty box has no padding to speak of, and must not get an infinite one. */
ALWAYS_INLINE wide padding_for(wide plane, wide least, float blur) {
    wide reach = wide_min(wide_max_abs(plane, least), wide_splat(OCTREE_NEAR));
    return wide_add(wide_mul(reach, wide_splat(OCTREE_BOX_PADDING)), wide_splat(blur));
}

ALWAYS_INLINE wide3 paddings_for(wide3 planes, wide least, float blur) {
    return (wide3){padding_for(planes.x, least, blur), padding_for(planes.y, least, blur),
                   padding_for(planes.z, least, blur)};
}

/* A box that reaches far out on one side only, as a spike's does, stays tight on its other sides:
 * at its near end, its far corners weigh too little for their errors to count. */
ALWAYS_INLINE void write_planes(const branch *const children[OCTREE_WIDTH], float blur,
                                octree_node *node) {
    wide3 min = corners_of(children, 0), negated_max = corners_of(children, 1);
    wide least = wide3_max_abs(wide3_min(wide3_abs(min), wide3_abs(negated_max)));
    float(*planes)[2][OCTREE_WIDTH] = node->planes;
    wide3_store(planes[0][0], planes[1][0], planes[2][0],
                wide3_sub(min, paddings_for(min, least, blur)));
    wide3_store(planes[0][1], planes[1][1], planes[2][1],
                wide3_sub(paddings_for(negated_max, least, blur), negated_max));
}

void KERNEL(family_write)(const family *members, const octree_ref *refs, float blur,
                          octree_node *node) {
    static const branch nobody = {
        .box = {INFINITY, INFINITY, INFINITY, 0, INFINITY, INFINITY, INFINITY, 0}};
    const branch *children[OCTREE_WIDTH], *ranked[OCTREE_WIDTH];
    for (int c = 0; c < OCTREE_WIDTH; c++)
        children[c] = c < members->count ? members->children[c] : &nobody;
    uint32_t slots[OCTREE_WIDTH], renaming = 0;
    rank(children, members->count, slots);
    for (int c = 0; c < OCTREE_WIDTH; c++) {
        ranked[slots[c]] = children[c];
        node->children[slots[c]] = c < members->count ? refs[c] : OCTREE_NOTHING;
        renaming |= slots[c] << 3 * c;
    }
    write_planes(ranked, blur, node);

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
