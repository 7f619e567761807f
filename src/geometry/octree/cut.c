#include "geometry/octree/cut.h"

static quad_box with_centre(quad_box centres, const quad_box *item) {
    quad centre = item->min + item->max;
    return quad_box_union(centres, (quad_box){centre, centre});
}

quad_box centres_around(const quad_box *items, size_t count) {
    /* Two chains, because a minimum takes several cycles to arrive. */
    quad_box front = quad_box_empty(), back = quad_box_empty();
    for (size_t i = 0; 2 * i < count; i++) {
        front = with_centre(front, &items[i]);
        back = with_centre(back, &items[count - 1 - i]);
    }
    return quad_box_union(front, back);
}

void span_measure(span *items) {
    quad_box box = quad_box_empty(), centres = quad_box_empty();
    for (size_t i = 0; i < items->count; i++) {
        box = quad_box_union(box, items->items[i]);
        centres = with_centre(centres, &items->items[i]);
    }
    items->box = box;
    items->centres = centres;
}

void bins_init(bins *sorted, const span *items) {
    size_t count = 4 + items->count / 8;
    sorted->count = count < MAX_BINS ? (int)count : MAX_BINS;
    sorted->start = items->centres.min;
    quad size = items->centres.max - items->centres.min;
    /* Just under the count, so that the last centre stays in the last bin. */
    quad scale = quad_splat(0.9999F * (float)sorted->count) / size;
    quad_int usable = (size > quad_splat(0x1p-100F)) & (quad_int){-1, -1, -1, 0};
    sorted->scale = (quad)((quad_int)scale & usable);
    for (int bin = 0; bin < sorted->count; bin++) {
        for (int axis = 0; axis < 3; axis++) {
            sorted->boxes[axis][bin] = quad_box_empty();
            sorted->counts[axis][bin] = 0;
        }
    }
}

static inline void add_item(bins *sorted, quad_box item, quad start, quad scale) {
    quad_int places = __builtin_convertvector((item.min + item.max - start) * scale, quad_int);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t bin = (uint32_t)places[axis];
        sorted->boxes[axis][bin] = quad_box_union(sorted->boxes[axis][bin], item);
        sorted->counts[axis][bin]++;
    }
}

void bins_add(bins *sorted, const quad_box *items, size_t count) {
    /* Neighbours tend to share a bin and would wait for each other, so take them from two places.
     */
    quad start = sorted->start, scale = sorted->scale;
    size_t half = count / 2;
    for (size_t i = 0; i < half; i++) {
        add_item(sorted, items[i], start, scale);
        add_item(sorted, items[half + i], start, scale);
    }
    if (count % 2)
        add_item(sorted, items[count - 1], start, scale);
}

void bins_merge(bins *sorted, const bins *more) {
    for (int axis = 0; axis < 3; axis++) {
        for (int bin = 0; bin < sorted->count; bin++) {
            quad_box *box = &sorted->boxes[axis][bin];
            *box = quad_box_union(*box, more->boxes[axis][bin]);
            sorted->counts[axis][bin] += more->counts[axis][bin];
        }
    }
}

size_t bins_count_below(const bins *sorted, int axis, int bin) {
    size_t count = 0;
    for (int i = 0; i < bin; i++)
        count += sorted->counts[axis][i];
    return count;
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
    side->counts +=
        (quad_int){sorted->counts[0][bin], sorted->counts[1][bin], sorted->counts[2][bin], 0};
    quad low = __builtin_shufflevector(sizes[0], sizes[1], 0, 4, 1, 5);
    quad high = __builtin_shufflevector(sizes[0], sizes[1], 2, 6, 3, 7);
    quad x = __builtin_shufflevector(low, sizes[2], 0, 1, 4, 4);
    quad y = __builtin_shufflevector(low, sizes[2], 2, 3, 5, 5);
    quad z = __builtin_shufflevector(high, sizes[2], 0, 1, 6, 6);
    quad_int leaves = (side->counts + (1 << leaf_bits) - 1) >> leaf_bits;
    return (x * y + z * (x + y)) * __builtin_convertvector(leaves, quad);
}

static span side_of(const bins *sorted, int axis, int first_bin, int end_bin) {
    span side = {.box = quad_box_empty()};
    for (int bin = first_bin; bin < end_bin; bin++) {
        side.box = quad_box_union(side.box, sorted->boxes[axis][bin]);
        side.count += sorted->counts[axis][bin];
    }
    return side;
}

bool cut_choose(cut *best, const bins *sorted, const span *items, int leaf_bits) {
    const sweep empty = {{quad_box_empty(), quad_box_empty(), quad_box_empty()}, {0}};
    quad costs_above[MAX_BINS];
    sweep side = empty;
    for (int bin = sorted->count - 1; bin > 0; bin--)
        costs_above[bin] = sweep_over(&side, sorted, bin, leaf_bits);

    quad least = quad_splat(INFINITY);
    quad_int places = {0};
    side = empty;
    for (int bin = 1; bin < sorted->count; bin++) {
        quad cost = sweep_over(&side, sorted, bin - 1, leaf_bits) + costs_above[bin];
        quad_int better = cost < least;
        least = quad_select(better, cost, least);
        places = (better & bin) | (~better & places);
    }
    int axis = least[1] < least[0];
    axis = least[2] < least[axis] ? 2 : axis;
    if (places[axis] == 0)
        return false;

    best->axis = axis;
    best->bin = places[axis];
    best->start = sorted->start[axis];
    best->scale = sorted->scale[axis];
    best->sides[0] = side_of(sorted, axis, 0, best->bin);
    best->sides[1] = side_of(sorted, axis, best->bin, sorted->count);
    for (size_t s = 0; s < 2; s++) {
        best->sides[s].items = items->spare + s * best->sides[0].count;
        best->sides[s].spare = items->items + s * best->sides[0].count;
    }
    return true;
}

void cut_apply(const cut *chosen, const quad_box *items, size_t count, quad_box *below,
               quad_box *above) {
    int axis = chosen->axis;
    float start = chosen->start, scale = chosen->scale, bin = (float)chosen->bin;
    /* Arithmetic picks the side, because a branch would be mispredicted half the time. */
    ptrdiff_t low = 0, high = above - below;
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t is_below = (items[i].min[axis] + items[i].max[axis] - start) * scale < bin;
        below[high + ((low - high) & -is_below)] = items[i];
        low += is_below;
        high += 1 - is_below;
    }
}

void cut_in_half(cut *chosen, const span *items) {
    size_t half = items->count / 2;
    *chosen = (cut){.sides = {
                        {.items = items->items, .spare = items->spare, .count = half},
                        {.items = items->items + half,
                         .spare = items->spare + half,
                         .count = items->count - half},
                    }};
    span_measure(&chosen->sides[0]);
    span_measure(&chosen->sides[1]);
}
