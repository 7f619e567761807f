#include "geometry/octree/districts.h"

#include "geometry/octree/cut.h"

enum {
    ITEMS_PER_SAMPLE = 16,
    DISTRICT_SAMPLES = 96, /* at most */
    ITEMS_PER_TASK = 32768,
    ITEMS_AT_ONCE = 8, /* on their way down, so that each waits for memory while the others move */
    PROBES = 64,
    LARGE_FACTOR = 32,
};

static const uint32_t unwanted = UINT32_MAX;

typedef struct survey {
    districts *map;
    const item_source *source;
    uint32_t *marks; /* for each item: first whether it is a sample, then its district's post */
    float large;
    const octray_host *host;
    octray_error *error;
} survey;

/* A few large items can decide the top cuts, so all are sampled. This is the area that makes one
 * large: far above what most items have. */
static float large_area(const item_source *source) {
    float areas[PROBES];
    for (size_t i = 0; i < PROBES; i++) {
        float area = quad_box_half_area(item_at(source, source->count * i / PROBES));
        size_t place = i;
        for (; place > 0 && areas[place - 1] > area; place--)
            areas[place] = areas[place - 1];
        areas[place] = area;
    }
    return LARGE_FACTOR * areas[PROBES * 7 / 8];
}

static void mark_samples(void *argument, size_t first, size_t end) {
    const survey *job = argument;
    const item_source source = *job->source;
    for (size_t i = first; i < end; i++) {
        /* Steps of the golden ratio fall in with no pattern that a mesh has. */
        bool drawn = (uint32_t)i * 0x9e3779b9U < UINT32_MAX / ITEMS_PER_SAMPLE;
        bool large = quad_box_half_area(item_at(&source, i)) > job->large;
        job->marks[i] = (drawn | large) & item_is_wanted(&source, i);
    }
}

static bool add_posts(survey *job, size_t count, size_t depth) {
    districts *map = job->map;
    if (!octray_grow(job->host, &map->posts, &map->post_capacity, map->post_count + count,
                     sizeof *map->posts, job->error))
        return false;
    for (; count > 0; count--, map->post_count++)
        map->posts[map->post_count] =
            (signpost){.place = INFINITY, .next = map->post_count, .depth = depth};
    return true;
}

static bool divide(survey *job, size_t index, const span *samples) {
    size_t depth = job->map->posts[index].depth, next = job->map->post_count;
    if (samples->count <= DISTRICT_SAMPLES || depth == MAX_CHOSEN_DEPTH)
        return true;
    if (!add_posts(job, 2, depth + 1) || !octray_keep_going(job->host, job->error))
        return false;
    span sides[2];
    int axis = span_cut(samples, 0, sides);
    /* Each sample stays on its own side, so no district is empty. */
    float below = sides[0].centres.max[axis], above = sides[1].centres.min[axis];
    float middle = (below + above) / 2;
    job->map->posts[index] = (signpost){middle > below ? middle : above, next, axis, depth, 0, 0};
    return divide(job, next, &sides[0]) && divide(job, next + 1, &sides[1]);
}

static bool plant_posts(survey *job) {
    size_t total = job->source->count, count = 0;
    if (total <= ITEMS_PER_SAMPLE * DISTRICT_SAMPLES)
        return true;
    job->large = large_area(job->source);
    if (!octray_run_ranges(job->host, total, ITEMS_PER_TASK, mark_samples, job, job->error))
        return false;
    uint32_t *chosen = job->marks;
    for (size_t i = 0; i < total; i++) {
        uint32_t mark = job->marks[i];
        chosen[count] = (uint32_t)i;
        count += mark;
    }
    quad_box *items = octray_allocate(job->host, 2 * count, sizeof *items, job->error);
    if (!items)
        return false;
    for (size_t i = 0; i < count; i++)
        items[i] = item_at(job->source, chosen[i]);
    span samples = span_of(items, items + count, count);
    bool ok = divide(job, 0, &samples);
    octray_free(job->host, items);
    return ok;
}

static void follow_posts(void *argument, size_t first, size_t end) {
    const survey *job = argument;
    const item_source source = *job->source;
    const signpost *posts = job->map->posts;
    for (; first < end; first += ITEMS_AT_ONCE) {
        quad centres[ITEMS_AT_ONCE];
        uint32_t places[ITEMS_AT_ONCE] = {0}, moved = 1;
        for (size_t i = 0; i < ITEMS_AT_ONCE; i++)
            centres[i] = item_centre(item_at(&source, first + i < end ? first + i : first));
        while (moved) {
            moved = 0;
#pragma GCC unroll 8
            for (size_t i = 0; i < ITEMS_AT_ONCE; i++) {
                const signpost *post = &posts[places[i]];
                uint32_t next = post->next + (centres[i][post->axis] >= post->place);
                moved |= next ^ places[i];
                places[i] = next;
            }
        }
        for (size_t i = 0; i < ITEMS_AT_ONCE && first + i < end; i++)
            job->marks[first + i] = item_is_wanted(&source, first + i) ? places[i] : unwanted;
    }
}

static void list_by_district(districts *map, const uint32_t *marks, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (marks[i] != unwanted)
            map->posts[marks[i]].count++;
    uint32_t end = 0;
    for (size_t i = 0; i < map->post_count; i++)
        map->posts[i].first = end += map->posts[i].count;
    for (size_t i = count; i-- > 0;)
        if (marks[i] != unwanted)
            map->order[--map->posts[marks[i]].first] = (uint32_t)i;
}

bool districts_init(districts *map, const item_source *source, const octray_host *host,
                    octray_error *error) {
    *map = (districts){.order = octray_allocate(host, source->count, sizeof(uint32_t), error)};
    survey job = {map, source, .host = host, .error = error};
    job.marks = map->order ? octray_allocate(host, source->count, sizeof(uint32_t), error) : NULL;
    bool ok = job.marks && add_posts(&job, 1, 0) && plant_posts(&job) &&
              octray_run_ranges(host, source->count, ITEMS_PER_TASK, follow_posts, &job, error);
    if (ok)
        list_by_district(map, job.marks, source->count);
    octray_free(host, job.marks);
    return ok;
}

void districts_finish(districts *map, const octray_host *host) {
    octray_free(host, map->posts);
    octray_free(host, map->order);
}
