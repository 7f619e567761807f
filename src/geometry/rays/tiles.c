#include "geometry/rays/tiles.h"

#include "geometry/scene/view.h"
#include "math/box.h"

enum {
    SHORTEST_ROW = 16,
    MOST_ROWS = 8, /* in a strip */
    TILE_RAYS = 32,
};

/* Rays that are farther apart than this make no packets. */
static const double widest_step = 0.03;

typedef struct row_search {
    const octray_ray *rays;
    size_t count;
    double per_place, per_direction;
} row_search;

/* As a share of the view's size, plus an angle. */
static double gap_between(const row_search *job, size_t first, size_t second) {
    const octray_ray *a = &job->rays[first], *b = &job->rays[second];
    return vec3_length(vec3_sub(vec3_load(a->origin), vec3_load(b->origin))) * job->per_place +
           vec3_length(vec3_sub(vec3_load(a->direction), vec3_load(b->direction))) *
               job->per_direction;
}

/* The ray near `index` that is closest to the first. */
static size_t closest_to_first(const row_search *job, size_t index) {
    double least = gap_between(job, 0, index);
    for (size_t stride = index / 8; stride > 0;) {
        size_t tries[2] = {index + stride, index - stride}, from = index;
        for (size_t i = 0; i < 2 && index == from; i++) {
            if (tries[i] < SHORTEST_ROW || tries[i] > job->count / 2)
                continue;
            double gap = gap_between(job, 0, tries[i]);
            index = gap < least ? tries[i] : index;
            least = min_double(gap, least);
        }
        stride = index == from ? stride / 2 : stride;
    }
    return index;
}

/* After how many rays they come back to the first, or 0. `step` is the gap between neighbours. */
static size_t find_row_length(const row_search *job, double step) {
    for (size_t index = job->count / 2, next = SHORTEST_ROW; next <= job->count / 2 + index / 16;
         next += 1 + next / 16) {
        index = next < job->count / 2 ? next : job->count / 2;
        if (gap_between(job, 0, index) < step * (double)index / 6)
            return closest_to_first(job, index);
    }
    return 0;
}

typedef struct strip_shape {
    size_t length, rows;
} strip_shape;

/* With as many rows as make a tile about square. */
static strip_shape choose_strips(const octray_view *view, const octray_batch *batch) {
    strip_shape one_row = {batch->count, 1};
    if (batch->count < (size_t)2 * TILE_RAYS)
        return one_row;
    row_search job = {batch->rays, batch->count, 1 / vec3_max_abs(box_size(view_bounds(view))),
                      1 / vec3_length(vec3_load(batch->rays->direction))};
    /* A row may end among the first few. */
    double step = min_double(gap_between(&job, 0, 4), gap_between(&job, 4, 8)) / 4;
    size_t length = !(step < widest_step) ? 0
                    : batch->row_length   ? batch->row_length
                                          : find_row_length(&job, step);
    if (length == 0 || length > batch->count / 2)
        return one_row;
    size_t last = batch->count - 1;
    double gap = max_double(gap_between(&job, 0, length), gap_between(&job, last - length, last));
    if (!(gap < widest_step))
        return one_row;
    return (strip_shape){length, (size_t)clamp(sqrt(TILE_RAYS * step / gap), 1, MOST_ROWS)};
}

/* Down one column and up the next, so that no ray is far from the one before. */
static void list_strip(uint16_t *order, size_t first, strip_shape strip) {
    for (size_t row = 0; row < strip.rows; row++) {
        size_t start = first + row * strip.length;
        for (size_t column = 0; column < strip.length; column += 2)
            order[column * strip.rows + row] = (uint16_t)(start + column);
        for (size_t column = 1; column < strip.length; column += 2)
            order[(column + 1) * strip.rows - 1 - row] = (uint16_t)(start + column);
    }
}

void order_in_tiles(const octray_view *view, const octray_batch *batch, uint16_t *order) {
    strip_shape strip = choose_strips(view, batch);
    size_t first = 0;
    while (strip.rows > 1 && batch->count - first >= 2 * strip.length) {
        size_t left = (batch->count - first) / strip.length;
        size_t rows = left < strip.rows ? left : strip.rows;
        list_strip(order + first, first, (strip_shape){strip.length, rows});
        first += rows * strip.length;
    }
    for (size_t count = batch->count; first < count; first++)
        order[first] = (uint16_t)first;
}
