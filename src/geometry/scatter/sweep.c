#include "geometry/scatter/sweep.h"

enum {
    BLOCKS_PER_TASK = 32,
    MAX_BOOKMARKS_PER_TASK = 2048,
    /* An unfinished cell may be huge, so a few of them are dealt out one to a task. */
    TASKS_FOR_UNFINISHED = 64,
    /* Bounds the work between two checks of the limits, and the memory for the tasks' yields. */
    MAX_TASKS_PER_WAVE = 256,
    /* What the filters may turn down before the surface that they leave counts as a sliver. */
    FREE_REFUSALS = 1 << 23,
    REFUSALS_PER_CANDIDATE = 1024,
    REFUSALS_PER_BLOCK = 16 * ROSTER_BLOCK_SIZE,
};

bool sweep_init(scatter_sweep *sweep, const scatter_terms *terms, const scatter_roster *roster,
                spacing_state *spacing, octray_error *error) {
    *sweep = (scatter_sweep){
        .plan = {.terms = terms, .domain = roster->domain, .spacing = spacing},
        .spacing = spacing,
        .blocks = octray_allocate(terms->host, roster->count, sizeof(roster_block), error),
        .tally = roster->tally,
    };
    for (size_t i = 0; sweep->blocks && i < roster->count; i++)
        if (roster->blocks[i].members)
            sweep->blocks[sweep->block_count++] = roster->blocks[i];
    return sweep->blocks != NULL;
}

static void drop_candidates(scatter_sweep *sweep) {
    while (sweep->list_count > 0)
        octray_free(sweep->plan.terms->host, sweep->found[--sweep->list_count].items);
}

void sweep_finish(scatter_sweep *sweep) {
    const octray_host *host = sweep->plan.terms->host;
    drop_candidates(sweep);
    octray_free(host, sweep->found);
    octray_free(host, sweep->bookmarks.items);
    octray_free(host, sweep->blocks);
}

bool sweep_is_over(const scatter_sweep *sweep) {
    for (size_t i = 0; i < sweep->block_count; i++)
        if (sweep->blocks[i].members)
            return false;
    return sweep->bookmarks.count == 0;
}

scatter_filter sweep_harshest_filter(const scatter_sweep *sweep) {
    const size_t *refused = sweep->tally.refused;
    scatter_filter harshest = FILTER_REGION;
    for (scatter_filter filter = FILTER_HEIGHT; filter < FILTER_EXPOSED; filter++)
        if (refused[filter] > refused[harshest])
            harshest = filter;
    return harshest;
}

static bool check_progress(const scatter_sweep *sweep, octray_error *error) {
    size_t allowed = FREE_REFUSALS + REFUSALS_PER_CANDIDATE * sweep->found_count +
                     REFUSALS_PER_BLOCK * sweep->block_count;
    scatter_filter harshest = sweep_harshest_filter(sweep);
    if (sweep->tally.refused[harshest] > allowed)
        return terms_fail_sliver(harshest, error);
    return terms_check_work(sweep->plan.terms, (double)sweep->tally.steps, error);
}

/* Tasks that run together, over blocks or else over bookmarks. */
typedef struct wave {
    const walk_plan *plan;
    roster_block *blocks;
    const bookmark *bookmarks;
    size_t count, grain;
    walk_yield *yields;
} wave;

static void walk_range(void *argument, size_t first, size_t end) {
    const wave *w = argument;
    walk_yield *yield = &w->yields[first / w->grain];
    if (w->blocks)
        walk_blocks(w->plan, w->blocks + first, end - first, yield);
    else
        walk_bookmarks(w->plan, w->bookmarks + first, end - first, yield);
}

static bool append_bookmarks(bookmark_list *list, const bookmark_list *more,
                             const octray_host *host, octray_error *error) {
    if (more->count == 0)
        return true;
    if (!octray_grow(host, &list->items, &list->capacity, list->count + more->count,
                     sizeof(bookmark), error))
        return false;
    memcpy(list->items + list->count, more->items, more->count * sizeof(bookmark));
    list->count += more->count;
    return true;
}

/* Takes over the yield's candidates if it succeeds. */
static bool collect(scatter_sweep *sweep, walk_yield *yield, bookmark_list *unfinished,
                    octray_error *error) {
    const octray_host *host = sweep->plan.terms->host;
    if (yield->failed) {
        *error = yield->error;
        return false;
    }
    if (!append_bookmarks(unfinished, &yield->unfinished, host, error) ||
        !append_bookmarks(&sweep->bookmarks, &yield->later, host, error) ||
        (yield->doubt_count > 0 &&
         !spacing_doubt_cells(sweep->spacing, yield->doubts, yield->doubt_count, error)) ||
        !octray_grow(host, &sweep->found, &sweep->list_capacity, sweep->list_count + 1,
                     sizeof(candidate_list), error))
        return false;
    tally_add(&sweep->tally, &yield->tally);
    sweep->open_cells += yield->open_cells;
    sweep->found_count += yield->found.count;
    sweep->found[sweep->list_count++] = yield->found;
    yield->found.items = NULL;
    return true;
}

static bool run_wave(scatter_sweep *sweep, wave w, bookmark_list *unfinished, octray_error *error) {
    const octray_host *host = sweep->plan.terms->host;
    size_t task_count = (w.count + w.grain - 1) / w.grain;
    w.plan = &sweep->plan;
    w.yields = octray_allocate_zeroed(host, task_count, sizeof(walk_yield), error);
    if (!w.yields)
        return false;
    bool ok = octray_run_ranges(host, w.count, w.grain, walk_range, &w, error);
    for (walk_yield *yield = w.yields; yield < w.yields + task_count; yield++) {
        ok = ok && collect(sweep, yield, unfinished, error);
        octray_free(host, yield->found.items);
        octray_free(host, yield->unfinished.items);
        octray_free(host, yield->later.items);
        octray_free(host, yield->doubts);
    }
    octray_free(host, w.yields);
    return ok && check_progress(sweep, error);
}

static bool run_waves(scatter_sweep *sweep, wave all, bookmark_list *unfinished,
                      octray_error *error) {
    size_t most = MAX_TASKS_PER_WAVE * all.grain;
    for (size_t first = 0; first < all.count; first += most) {
        wave part = {.blocks = all.blocks ? all.blocks + first : NULL,
                     .bookmarks = all.blocks ? NULL : all.bookmarks + first,
                     .count = all.count - first < most ? all.count - first : most,
                     .grain = all.grain};
        if (!run_wave(sweep, part, unfinished, error))
            return false;
    }
    return true;
}

/* Frees the bookmarks. */
static bool resume(scatter_sweep *sweep, bookmark_list bookmarks, size_t grain,
                   bookmark_list *unfinished, octray_error *error) {
    wave all = {.bookmarks = bookmarks.items, .count = bookmarks.count, .grain = grain};
    bool ok = run_waves(sweep, all, unfinished, error);
    octray_free(sweep->plan.terms->host, bookmarks.items);
    return ok;
}

bool sweep_advance(scatter_sweep *sweep, double time, bool last, octray_error *error) {
    drop_candidates(sweep);
    sweep->plan.window = (octray_range){sweep->plan.window.max, time};
    sweep->plan.last = last;
    bookmark_list due = sweep->bookmarks, unfinished = {0};
    sweep->bookmarks = (bookmark_list){0};
    wave fresh = {.blocks = sweep->blocks, .count = sweep->block_count, .grain = BLOCKS_PER_TASK};
    bool ok = resume(sweep, due, MAX_BOOKMARKS_PER_TASK, &unfinished, error) &&
              run_waves(sweep, fresh, &unfinished, error);
    while (ok && unfinished.count > 0) {
        size_t grain = unfinished.count / TASKS_FOR_UNFINISHED + 1;
        due = unfinished;
        unfinished = (bookmark_list){0};
        ok = resume(sweep, due, grain < MAX_BOOKMARKS_PER_TASK ? grain : MAX_BOOKMARKS_PER_TASK,
                    &unfinished, error);
    }
    octray_free(sweep->plan.terms->host, unfinished.items);
    return ok;
}
