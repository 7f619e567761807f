/* Lists the items by district: a counting sort, with tallies for each task. */
#include "geometry/octree/districts.h"

enum {
    LEAD = 24, /* items fetched ahead, where the list jumps about */
    LEAST_GRAIN = 32768,
    MOST_TASKS = 256,  /* which keeps the tallies small beside the items */
    ITEMS_AT_ONCE = 8, /* on their way down, so that each waits for memory while the others move */
};

typedef struct census {
    districts *map;
    const item_source *source;
    uint32_t *homes;   /* each item's post. An unwanted one gets the index after the last. */
    uint32_t *tallies; /* [task][home]: first how many items, then where the next one goes */
    size_t grain;
} census;

static uint32_t *tallies_from(const census *job, size_t first) {
    return job->tallies + first / job->grain * (job->map->post_count + 1);
}

/* The lowest post at or above `place` that all the centres come by. In most files, neighbours in
 * the list are neighbours in space, so it is seldom far above the last item's district. */
ALWAYS_INLINE uint32_t shared_post(const signpost *posts, uint32_t place,
                                   const quad centres[ITEMS_AT_ONCE]) {
    quad low = centres[0], high = centres[0];
    for (size_t i = 1; i < ITEMS_AT_ONCE; i++) {
        low = quad_min(low, centres[i]);
        high = quad_max(high, centres[i]);
    }
    wide_box around = wide_of(low, -high);
    while (place > 0 && wide_less(wide_load(posts[place].cell), around) != wide_first(WIDE_LANES))
        place = posts[place].parent;
    return place;
}

ALWAYS_INLINE void follow_posts(const signpost *posts, uint32_t start,
                                const quad centres[ITEMS_AT_ONCE], uint32_t places[ITEMS_AT_ONCE]) {
    for (size_t i = 0; i < ITEMS_AT_ONCE; i++)
        places[i] = start;
    for (uint32_t moved = 1; moved;) {
        moved = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < ITEMS_AT_ONCE; i++) {
            const signpost *post = &posts[places[i]];
            uint32_t next = post->next + (centres[i][post->axis] >= post->place);
            moved |= next ^ places[i];
            places[i] = next;
        }
    }
}

static void find_homes(void *argument, size_t first, size_t end) {
    const census *job = argument;
    const item_source source = *job->source;
    const signpost *posts = job->map->posts;
    uint32_t *tallies = tallies_from(job, first), *homes = job->homes;
    uint32_t nowhere = job->map->post_count, last = nowhere - 1;
    for (; first < end; first += ITEMS_AT_ONCE) {
        size_t count = end - first < ITEMS_AT_ONCE ? end - first : ITEMS_AT_ONCE;
        quad centres[ITEMS_AT_ONCE];
        bool ordinary = count == ITEMS_AT_ONCE;
#pragma GCC unroll 8
        for (size_t i = 0; i < ITEMS_AT_ONCE; i++) {
            size_t index = i < count ? first + i : first;
            wide_box item = item_at(&source, index);
            centres[i] = wide_low(item) - wide_high(item);
            ordinary &= item_is_wanted(&source, index);
        }
        uint32_t start = shared_post(posts, last, centres);
        if (ordinary && start == last) {
            for (size_t i = 0; i < ITEMS_AT_ONCE; i++)
                homes[first + i] = last;
            tallies[last] += ITEMS_AT_ONCE;
            continue;
        }
        for (size_t i = first + LEAD; i < first + LEAD + ITEMS_AT_ONCE && i < end; i++)
            item_prefetch(&source, i);
        uint32_t places[ITEMS_AT_ONCE];
        follow_posts(posts, start, centres, places);
        last = places[ITEMS_AT_ONCE - 1];
        for (size_t i = 0; i < count; i++) {
            homes[first + i] = item_is_wanted(&source, first + i) ? places[i] : nowhere;
            tallies[homes[first + i]]++;
        }
    }
}

static void share_out_order(const census *job) {
    districts *map = job->map;
    uint32_t placed = 0;
    for (size_t home = 0; home <= map->post_count; home++) {
        uint32_t start = placed;
        for (size_t first = 0; first < job->source->count; first += job->grain) {
            uint32_t *tally = tallies_from(job, first) + home, count = *tally;
            *tally = placed;
            placed += count;
        }
        if (home < map->post_count) {
            map->posts[home].first = start;
            map->posts[home].count = placed - start;
            map->item_count = placed;
        }
    }
}

static void list_items(void *argument, size_t first, size_t end) {
    const census *job = argument;
    uint32_t *next = tallies_from(job, first), *order = job->map->order;
    for (size_t i = first; i < end; i++)
        order[next[job->homes[i]]++] = (uint32_t)i;
}

bool KERNEL(districts_fill)(districts *map, const item_source *source, const octray_host *host,
                            octray_error *error) {
    size_t count = source->count, grain = LEAST_GRAIN + count / MOST_TASKS;
    census job = {map, source, octray_allocate(host, count, sizeof(uint32_t), error),
                  .grain = grain};
    if (job.homes)
        job.tallies = octray_allocate_zeroed(host, (count / grain + 1) * (map->post_count + 1),
                                             sizeof(uint32_t), error);
    bool ok = job.tallies && octray_run_ranges(host, count, grain, find_homes, &job, error);
    if (ok)
        share_out_order(&job);
    ok = ok && octray_run_ranges(host, count, grain, list_items, &job, error);
    octray_free(host, job.homes);
    octray_free(host, job.tallies);
    return ok;
}
