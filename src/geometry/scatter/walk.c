#include "geometry/scatter/walk.h"

#include "geometry/scatter/region.h"

enum {
    STEPS_PER_TASK = 16384, /* about a millisecond */
    ARRIVALS_AT_ONCE = 4,
    PREFETCH_DISTANCE = 3,
};

typedef struct walker {
    const walk_plan *plan;
    const scatter_terms *terms;
    walk_yield *yield;
    uint64_t stream, key; /* of all arrivals, and of this triangle's */
    facet facet;
    cell_path path; /* the cell whose line of descent is in `line`; 0 for none */
    cell line[CELL_MAX_DEPTH + 1];
    grid_nearby nearby;
} walker;

typedef struct arrival {
    uint64_t number;
    double time;
    vec2 at;
    vec3 position;
} arrival;

/* What holds for all of one cell. */
typedef struct cell_facts {
    octray_range weight;
    bool near_avoid, finest;
} cell_facts;

static bool make_room(walker *w, void *array, size_t *capacity, size_t count, size_t size) {
    if (count < *capacity)
        return true;
    walk_yield *yield = w->yield;
    yield->failed = yield->failed ||
                    !octray_grow(w->terms->host, array, capacity, count + 256, size, &yield->error);
    return !yield->failed;
}

static void add_bookmark(walker *w, bookmark_list *list, bookmark mark) {
    if (make_room(w, &list->items, &list->capacity, list->count, sizeof mark))
        list->items[list->count++] = mark;
}

static bookmark bookmark_of(const walker *w, cell_path path, bool halved) {
    return (bookmark){(uint32_t)w->facet.instance, (uint32_t)w->facet.triangle, path, halved};
}

static bool is_out_of_time(const walker *w) {
    return w->yield->tally.steps > STEPS_PER_TASK || w->yield->failed;
}

static bool refuse(walker *w, scatter_filter filter) {
    w->yield->tally.refused[filter]++;
    return false;
}

/* Counts through the instances, then the triangles, then the arrivals. Where that passes 2^53, a
 * hash stands in. */
static int64_t id_of(const walker *w, uint64_t number) {
    static const uint64_t limit = UINT64_C(1) << 53;
    uint64_t instances = w->terms->view->scene->facts.instance_count, id;
    if (__builtin_mul_overflow(number, w->facet.mesh->triangle_count * instances, &id) ||
        id >= limit / 2)
        return (int64_t)(limit / 2 + random_bits(~w->key, number) % (limit / 2));
    return (int64_t)(id + (uint64_t)w->facet.triangle * instances + (uint64_t)w->facet.instance);
}

/* A slanted cell that only touches the band has no area in it. */
static bool meets_height(const scatter_terms *terms, const cell_outline *outline) {
    octray_range band = terms->options->height;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < 4; i++) {
        double height = vec3_dot(outline->corners[i], terms->up);
        low = min_double(low, height);
        high = max_double(high, height);
    }
    return low == high ? low >= band.min && low <= band.max
                       : max_double(low, band.min) < min_double(high, band.max);
}

static bool has_room(walker *w, const cell_outline *outline, size_t depth, cell_facts *facts) {
    walk_yield *yield = w->yield;
    spacing_verdict verdict =
        spacing_judge_cell(w->plan->spacing, outline, depth, facts->weight.max,
                           2 * vec3_max_abs(w->facet.rounding), &w->nearby);
    if (verdict == SPACING_IN_DOUBT &&
        make_room(w, &yield->doubts, &yield->doubt_capacity, yield->doubt_count, sizeof(vec3)))
        yield->doubts[yield->doubt_count++] = box_centre(outline->box);
    facts->finest = verdict == SPACING_FINEST;
    return verdict == SPACING_OPEN || verdict == SPACING_FINEST;
}

/* Whether the cell may still give a point. */
static bool judge_cell(walker *w, size_t depth, cell_facts *facts) {
    const scatter_terms *terms = w->terms;
    if (!w->plan->domain && !w->plan->spacing && !terms->by_height && !facts->near_avoid &&
        !weights_are_given(&terms->weights))
        return true;
    cell_outline outline;
    cell_outline_init(&outline, &w->facet, &w->line[depth]);
    if (w->plan->domain && !region_meets(w->plan->domain, &outline.box, w->facet.rounding))
        return refuse(w, FILTER_REGION);
    if (terms->by_height && !meets_height(terms, &outline))
        return refuse(w, FILTER_HEIGHT);
    if (weights_are_given(&terms->weights)) {
        facts->weight = weights_over(&terms->weights, &w->facet, &outline);
        if (facts->weight.max == 0)
            return refuse(w, FILTER_WEIGHTS);
    }
    if (facts->near_avoid) {
        avoid_verdict verdict = avoid_judge(&terms->avoid, &outline, &w->yield->tally.steps);
        if (verdict == AVOID_ALL_OF_IT)
            return refuse(w, FILTER_AVOID);
        facts->near_avoid = verdict == AVOID_SOME_OF_IT;
    }
    return !w->plan->spacing || has_room(w, &outline, depth, facts);
}

static bool judge_point(walker *w, const vec3 *position, double weight, const cell_facts *facts) {
    const scatter_terms *terms = w->terms;
    if (w->plan->domain && !region_holds(w->plan->domain, *position))
        return refuse(w, FILTER_REGION);
    if (terms->by_height) {
        double height = vec3_dot(*position, terms->up);
        if (height < terms->options->height.min || height > terms->options->height.max)
            return refuse(w, FILTER_HEIGHT);
    }
    if (weight == 0)
        return refuse(w, FILTER_WEIGHTS);
    if (facts->near_avoid && avoid_holds(&terms->avoid, *position, &w->yield->tally.steps))
        return refuse(w, FILTER_AVOID);
    return !w->plan->spacing || !spacing_refuses(w->plan->spacing, position, weight, &w->nearby);
}

/* Returns whether it has to wait for a later window. */
static bool offer(walker *w, const arrival *a, const cell_facts *facts) {
    double weight = facts->weight.max;
    if (facts->weight.min < weight)
        weight = clamp(weights_at(&w->terms->weights, &w->facet, a->at, a->position),
                       facts->weight.min, weight);
    double time = a->time / weight;
    if (time < w->plan->window.min || !judge_point(w, &a->position, weight, facts))
        return false;
    if (time >= w->plan->window.max)
        return true;
    candidate_list *found = &w->yield->found;
    octray_spot spot = {w->facet.instance, w->facet.triangle, a->at.u, a->at.v};
    if (make_room(w, &found->items, &found->capacity, found->count, sizeof(candidate)))
        found->items[found->count++] = (candidate){{spot, id_of(w, a->number)}, a->position, time};
    return false;
}

/* Returns whether any has to wait for a later window. Each step is done for several arrivals before
 * the next, since one at a time they are a long chain of divisions and unpredictable branches. */
static bool offer_arrivals(walker *w, const cell *c, cell_path path, const cell_facts *facts) {
    /* Widened against rounding: `offer` has the last word. */
    double from = w->plan->window.min * facts->weight.min * (1 - 0x1p-50);
    double until = min_double(w->plan->window.max * facts->weight.max * (1 + 0x1p-50), cell_end(c));
    arrival due[CELL_MAX_ARRIVALS + 1];
    size_t count = 0;
    double time = c->start;
    for (unsigned first = 0; first < CELL_MAX_ARRIVALS && time < until; first += ARRIVALS_AT_ONCE) {
        for (unsigned i = first; i < first + ARRIVALS_AT_ONCE; i++) {
            uint64_t number = arrival_number(path, i);
            time += arrival_wait(w->key, number) * c->spell;
            due[count].number = number;
            due[count].time = time;
            count += (time >= from) & (time < until);
        }
    }
    for (size_t i = 0; i < count; i++) {
        due[i].at = arrival_place(c, w->key, due[i].number);
        due[i].position = facet_point(&w->facet, due[i].at);
    }
    bool waiting = until < cell_end(c);
    for (size_t i = 0; i < count; i++)
        waiting |= offer(w, &due[i], facts);
    w->yield->tally.steps += count + 1;
    return waiting;
}

static void step_down(walker *w, cell_path path) {
    size_t depth = cell_depth(path);
    w->line[depth] = cell_child(&w->facet, &w->line[depth - 1], path);
    w->path = path;
}

static void fail_too_fine(walker *w) {
    w->yield->failed = true;
    octray_error_set(&w->yield->error, OCTRAY_INVALID,
                     "these points would lie too close together for the size of triangle %d: as "
                     "close as 10^17 of them on all of it",
                     w->facet.triangle);
}

/* The cell is the last in the walker's line. */
static void visit(walker *w, bool halved, bool near_avoid) {
    cell_path path = w->path;
    size_t depth = cell_depth(path);
    const cell *c = &w->line[depth];
    cell_facts facts = {.weight = {1, 1}, .near_avoid = near_avoid};
    if (!(c->spell < INFINITY) || !judge_cell(w, depth, &facts))
        return;
    bool waiting = offer_arrivals(w, c, path, &facts);
    bool spent = cell_end(c) / facts.weight.max < w->plan->window.max;
    if ((waiting || !spent) && !w->plan->last)
        add_bookmark(w, &w->yield->later, bookmark_of(w, path, spent));
    if (halved || !spent)
        return;
    if (facts.finest) {
        w->yield->open_cells++;
        return;
    }
    if (depth == CELL_MAX_DEPTH) {
        fail_too_fine(w);
        return;
    }
    for (cell_path half = 2 * path; half <= 2 * path + 1; half++) {
        if (is_out_of_time(w)) {
            add_bookmark(w, &w->yield->unfinished, bookmark_of(w, half, false));
            continue;
        }
        step_down(w, half);
        visit(w, false, facts.near_avoid);
    }
}

static uint64_t instance_key(const walker *w, size_t instance) {
    return random_bits(w->stream, instance);
}

/* Bookmarks come in the order of a walk, so most of a cell's ancestors are in the line already. */
static void go_to(walker *w, bookmark mark) {
    if (w->path == 0 || mark.instance != (uint32_t)w->facet.instance ||
        mark.triangle != (uint32_t)w->facet.triangle) {
        facet_init(&w->facet, w->terms->view, mark.instance, mark.triangle);
        w->key = random_bits(instance_key(w, mark.instance), mark.triangle);
        w->line[0] = cell_root(&w->facet);
        w->path = CELL_ROOT;
    }
    cell_path path = mark.path;
    size_t depth = cell_depth(path), held = cell_depth(w->path);
    size_t shared = depth < held ? depth : held;
    while (path >> (depth - shared) != w->path >> (held - shared))
        shared--;
    while (shared++ < depth)
        step_down(w, path >> (depth - shared));
    w->path = path;
}

static void take_up(walker *w, bookmark mark) {
    if (is_out_of_time(w)) {
        add_bookmark(w, &w->yield->unfinished, mark);
        return;
    }
    w->yield->tally.steps++;
    go_to(w, mark);
    visit(w, mark.halved, w->terms->avoid.count > 0);
}

/* Triangles that follow each other seldom lie near each other in memory. The corners' indices are
 * fetched first, and their positions when those have come. */
static void take_up_all(walker *w, const bookmark *marks, size_t count) {
    const octray_view *view = w->terms->view;
    for (size_t i = 0; i < count + 2 * PREFETCH_DISTANCE; i++) {
        if (i < count)
            __builtin_prefetch(
                view_model(view, marks[i].instance)->mesh.triangles[marks[i].triangle]);
        size_t near = i - PREFETCH_DISTANCE, now = near - PREFETCH_DISTANCE;
        for (size_t corner = 0; near < count && corner < 3; corner++) {
            const octray_mesh *mesh = &view_model(view, marks[near].instance)->mesh;
            const double *position = mesh->positions[mesh->triangles[marks[near].triangle][corner]];
            __builtin_prefetch(position);
            __builtin_prefetch(position + 2);
        }
        if (now < count)
            take_up(w, marks[now]);
    }
}

static void walker_init(walker *w, const walk_plan *plan, walk_yield *yield) {
    w->plan = plan;
    w->terms = plan->terms;
    w->yield = yield;
    w->stream = stream_key(plan->terms->options->seed, STREAM_ARRIVALS);
    w->path = 0;
    w->nearby.box = box_empty();
}

/* The members that may have an arrival in the window, from the table of areas alone. `pace` is the
 * most arrivals that a unit of object-space area can expect. */
static uint64_t members_due(const walker *w, const roster_block *block, double pace) {
    const octray_model *model = view_model(w->terms->view, block->instance);
    uint64_t key = instance_key(w, block->instance), due = 0;
    for (uint64_t left = block->members; left; left &= left - 1) {
        unsigned bit = (unsigned)__builtin_ctzll(left);
        size_t triangle = block->first + bit;
        /* A difference of two sums has their rounding. If it is 0, only a look will tell. */
        double area = model_area_between(model, triangle, triangle + 1);
        double most = (area + 0x1p-51 * model->area_sums[triangle]) * pace;
        double wait = arrival_least_wait(random_bits(key, triangle), arrival_number(CELL_ROOT, 0));
        due |= (uint64_t)((wait <= most) | (area == 0)) << bit;
    }
    return due;
}

void walk_blocks(const walk_plan *plan, roster_block *blocks, size_t count, walk_yield *yield) {
    walker w;
    walker_init(&w, plan, yield);
    double pace = 0;
    for (roster_block *block = blocks; block < blocks + count; block++) {
        if (block == blocks || block->instance != block[-1].instance)
            pace = instance_area_scale(w.terms->view, block->instance).most * plan->window.max *
                   (1 + 0x1p-10);
        uint64_t due = members_due(&w, block, pace);
        block->members ^= due;
        bookmark roots[ROSTER_BLOCK_SIZE];
        size_t root_count = 0;
        for (; due; due &= due - 1) {
            uint32_t triangle = block->first + (uint32_t)__builtin_ctzll(due);
            roots[root_count++] = (bookmark){block->instance, triangle, CELL_ROOT, false};
        }
        take_up_all(&w, roots, root_count);
    }
}

void walk_bookmarks(const walk_plan *plan, const bookmark *bookmarks, size_t count,
                    walk_yield *yield) {
    walker w;
    walker_init(&w, plan, yield);
    take_up_all(&w, bookmarks, count);
}
