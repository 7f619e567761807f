/* Plants the signposts, by cutting a sample of the items. */
#include "geometry/octree/cut.h"
#include "geometry/octree/districts.h"

enum {
    ITEMS_PER_SAMPLE = 32,
    DISTRICT_SAMPLES = 192, /* at most */
    ITEMS_PER_TASK = 32768,
    PROBES = 64,
    LARGE_FACTOR = 32,
};

typedef struct planner {
    districts *map;
    const item_source *source;
    double large;
    size_t *sample_counts; /* of each task, which lists its samples in its own part of the order */
    const octray_host *host;
    octray_error *error;
} planner;

/* A triangle's own area is at hand, where its box would have to be gathered. */
ALWAYS_INLINE double item_area(const item_source *source, size_t index) {
    return source->triangles ? source->areas[index] : wide_box_half_area(item_at(source, index));
}

/* A few large items can decide the top cuts, so all are sampled. This is the area that makes one
 * large: far above what most items have. */
static double large_area(const item_source *source) {
    double areas[PROBES];
    for (size_t i = 0; i < PROBES; i++) {
        double area = item_area(source, source->count * i / PROBES);
        size_t place = i;
        for (; place > 0 && areas[place - 1] > area; place--)
            areas[place] = areas[place - 1];
        areas[place] = area;
    }
    return LARGE_FACTOR * areas[PROBES * 7 / 8];
}

static void list_samples(void *argument, size_t first, size_t end) {
    const planner *job = argument;
    const item_source source = *job->source;
    uint32_t *chosen = job->map->order + first;
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        bool drawn = golden_fraction(i) < UINT32_MAX / ITEMS_PER_SAMPLE;
        if ((drawn || item_area(&source, i) > job->large) && item_is_wanted(&source, i))
            chosen[count++] = (uint32_t)i;
    }
    job->sample_counts[first / ITEMS_PER_TASK] = count;
}

/* Copies of `model`, each a district for now. */
static bool add_posts(planner *job, size_t count, signpost model) {
    districts *map = job->map;
    if (!octray_grow(job->host, &map->posts, &map->post_capacity, map->post_count + count,
                     sizeof *map->posts, job->error))
        return false;
    for (; count > 0; count--, map->post_count++) {
        model.place = INFINITY;
        model.next = map->post_count;
        map->posts[map->post_count] = model;
    }
    return true;
}

/* Each sample stays on its own side, so no district is empty. */
static float place_between(const span sides[2], int axis) {
    float below = -INFINITY, above = INFINITY;
    for (size_t i = 0; i < sides[0].count; i++) {
        float centre = item_centre_on(&sides[0].items[i], axis);
        below = centre > below ? centre : below;
    }
    for (size_t i = 0; i < sides[1].count; i++) {
        float centre = item_centre_on(&sides[1].items[i], axis);
        above = centre < above ? centre : above;
    }
    float middle = (below + above) / 2;
    return middle > below ? middle : above;
}

static bool divide(planner *job, size_t index, const span *samples) {
    signpost post = job->map->posts[index];
    if (samples->count <= DISTRICT_SAMPLES || post.depth == MAX_CHOSEN_DEPTH)
        return true;
    post.next = job->map->post_count;
    signpost child = post;
    child.parent = index;
    child.depth++;
    if (!add_posts(job, 2, child) || !octray_keep_going(job->host, job->error))
        return false;
    span sides[2];
    post.axis = KERNEL(span_cut)(samples, (cut_terms){0}, sides);
    post.place = place_between(sides, post.axis);
    signpost *posts = job->map->posts;
    posts[index] = post;
    posts[post.next].cell[4 + post.axis] = -post.place;
    posts[post.next + 1].cell[post.axis] = post.place;
    return divide(job, post.next, &sides[0]) && divide(job, post.next + 1, &sides[1]);
}

static bool divide_samples(planner *job, size_t task_count) {
    size_t count = 0;
    for (size_t task = 0; task < task_count; task++)
        count += job->sample_counts[task];
    wide_box *items = octray_allocate(job->host, 2 * count, sizeof *items, job->error);
    if (!items)
        return false;
    for (size_t task = 0, made = 0; task < task_count; task++) {
        items_gather(job->source, job->map->order + task * ITEMS_PER_TASK, job->sample_counts[task],
                     items + made);
        made += job->sample_counts[task];
    }
    bool ok = divide(job, 0, &(span){items, items + count, count});
    octray_free(job->host, items);
    return ok;
}

bool KERNEL(districts_plan)(districts *map, const item_source *source, const octray_host *host,
                            octray_error *error) {
    planner job = {map, source, .host = host, .error = error};
    map->order = octray_allocate(host, source->count, sizeof *map->order, error);
    signpost root = {0};
    wide_store(root.cell, wide_splat(-INFINITY));
    if (!map->order || !add_posts(&job, 1, root))
        return false;
    if (source->count <= ITEMS_PER_SAMPLE * DISTRICT_SAMPLES)
        return true;
    size_t task_count = (source->count + ITEMS_PER_TASK - 1) / ITEMS_PER_TASK;
    job.large = large_area(source);
    job.sample_counts = octray_allocate(host, task_count, sizeof *job.sample_counts, error);
    bool ok = job.sample_counts &&
              octray_run_ranges(host, source->count, ITEMS_PER_TASK, list_samples, &job, error) &&
              divide_samples(&job, task_count);
    octray_free(host, job.sample_counts);
    return ok;
}
