#include "geometry/octree/cut.h"

enum {
    MAX_BINS = 32
};

typedef struct bins {
    quad start, scale; /* bin = (centre - start) * scale */
    int count;
    quad_box boxes[3][MAX_BINS];
    quad_int counts[MAX_BINS]; /* a lane for each axis */
} bins;

static quad_box with_centre(quad_box centres, quad_box item) {
    return quad_box_union(centres, (quad_box){item_centre(item), item_centre(item)});
}

span span_of(quad_box *items, quad_box *spare, size_t count) {
    /* Two chains, because a minimum takes several cycles to arrive. */
    quad_box front = quad_box_empty(), back = quad_box_empty();
    for (size_t i = 0; 2 * i < count; i++) {
        front = with_centre(front, items[i]);
        back = with_centre(back, items[count - 1 - i]);
    }
    return (span){items, spare, count, quad_box_union(front, back)};
}

static inline void add_item(bins *sorted, quad_box item, quad start, quad scale) {
    quad_int places = __builtin_convertvector((item_centre(item) - start) * scale, quad_int);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t bin = (uint32_t)places[axis];
        sorted->boxes[axis][bin] = quad_box_union(sorted->boxes[axis][bin], item);
        sorted->counts[bin][axis]++;
    }
}

static void bins_fill(bins *sorted, const span *whole) {
    size_t count = 4 + whole->count / 8;
    sorted->count = count < MAX_BINS ? (int)count : MAX_BINS;
    quad start = sorted->start = whole->centres.min, size = whole->centres.max - start;
    /* Just under the count, so that the last centre stays in the last bin. */
    quad scale = quad_splat(0.9999F * (float)sorted->count) / size;
    quad_int usable = (size > quad_splat(0x1p-100F)) & (quad_int){-1, -1, -1, 0};
    scale = sorted->scale = (quad)((quad_int)scale & usable);
    for (int bin = 0; bin < sorted->count; bin++) {
        for (int axis = 0; axis < 3; axis++)
            sorted->boxes[axis][bin] = quad_box_empty();
        sorted->counts[bin] = (quad_int){0};
    }

    /* Neighbours tend to share a bin and would wait for each other, so take them from two places.
     */
    size_t half = whole->count / 2;
    const quad_box *items = whole->items;
    for (size_t i = 0; i < half; i++) {
        add_item(sorted, items[i], start, scale);
        add_item(sorted, items[half + i], start, scale);
    }
    if (whole->count % 2)
        add_item(sorted, items[2 * half], start, scale);
}

/* One side of a cut along each of the three axes. */
typedef struct sweep {
    quad_box boxes[3];
    quad_int counts;
} sweep;

/* Takes in one more bin, and gives each axis's area times leaves: NaN while a side is empty. */
static inline quad sweep_over(sweep *side, const bins *sorted, int bin, int leaf_bits) {
    quad sizes[3];
    for (int axis = 0; axis < 3; axis++) {
        side->boxes[axis] = quad_box_union(side->boxes[axis], sorted->boxes[axis][bin]);
        sizes[axis] = side->boxes[axis].max - side->boxes[axis].min;
    }
    side->counts += sorted->counts[bin];
    quad low = __builtin_shufflevector(sizes[0], sizes[1], 0, 4, 1, 5);
    quad high = __builtin_shufflevector(sizes[0], sizes[1], 2, 6, 3, 7);
    quad x = __builtin_shufflevector(low, sizes[2], 0, 1, 4, 4);
    quad y = __builtin_shufflevector(low, sizes[2], 2, 3, 5, 5);
    quad z = __builtin_shufflevector(high, sizes[2], 0, 1, 6, 6);
    quad_int leaves = (side->counts + (1 << leaf_bits) - 1) >> leaf_bits;
    return (x * y + z * (x + y)) * __builtin_convertvector(leaves, quad);
}

/* The `below` items in the bins under `bin` go to the first side. The bin is 0 if none can. */
typedef struct cut {
    int axis, bin;
    size_t below;
} cut;

static cut cheapest_cut(const bins *sorted, int leaf_bits) {
    const sweep empty = {{quad_box_empty(), quad_box_empty(), quad_box_empty()}, {0}};
    quad costs_above[MAX_BINS];
    sweep side = empty;
    for (int bin = sorted->count - 1; bin > 0; bin--)
        costs_above[bin] = sweep_over(&side, sorted, bin, leaf_bits);

    quad least = quad_splat(INFINITY);
    quad_int places = {0}, counts = {0};
    side = empty;
    for (int bin = 1; bin < sorted->count; bin++) {
        quad cost = sweep_over(&side, sorted, bin - 1, leaf_bits) + costs_above[bin];
        quad_int better = cost < least;
        least = quad_select(better, cost, least);
        places = (better & bin) | (~better & places);
        counts = (better & side.counts) | (~better & counts);
    }
    int axis = least[1] < least[0];
    axis = least[2] < least[axis] ? 2 : axis;
    return (cut){axis, places[axis], (size_t)counts[axis]};
}

int span_cut(const span *whole, int leaf_bits, span sides[2]) {
    bins sorted;
    bins_fill(&sorted, whole);
    cut at = cheapest_cut(&sorted, leaf_bits);
    if (at.bin == 0)
        return span_halve(whole, sides);

    float start = sorted.start[at.axis], scale = sorted.scale[at.axis], bin = (float)at.bin;
    quad_box *items = whole->items, *moved = whole->spare;
    size_t count = whole->count, low = 0, high = at.below;
    for (size_t i = 0; i < count; i++) {
        /* Arithmetic picks the side, because a branch would be mispredicted half the time. */
        size_t is_below = (items[i].min[at.axis] + items[i].max[at.axis] - start) * scale < bin;
        moved[high + ((low - high) & -is_below)] = items[i];
        low += is_below;
        high += 1 - is_below;
    }
    sides[0] = span_of(moved, items, at.below);
    sides[1] = span_of(moved + at.below, items + at.below, count - at.below);
    return at.axis;
}

int span_halve(const span *whole, span sides[2]) {
    size_t half = whole->count / 2;
    sides[0] = span_of(whole->items, whole->spare, half);
    sides[1] = span_of(whole->items + half, whole->spare + half, whole->count - half);
    return CUT_BY_INDEX;
}
