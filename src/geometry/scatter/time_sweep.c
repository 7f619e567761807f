#include "geometry/scatter/time_sweep.h"

enum {
    BLOCKS_PER_TASK = 32,
    MAX_BOOKMARKS_PER_TASK = 2048,
    /* An unfinished cell may be huge, so a few of them are handed out one to a task. */
    TASKS_FOR_UNFINISHED = 64,
    /* Bounds the work between two checks of the limits, and the memory for the tasks' yields. */
    MAX_TASKS_PER_WAVE = 256,
    /* What the filters may turn down before the surface that they leave counts as a sliver. */
    FREE_REFUSALS = 1 << 23,
    REFUSALS_PER_CANDIDATE = 1024,
    REFUSALS_PER_BLOCK = 16 * TRIANGLE_BLOCK_SIZE,
};

bool sweep_init(scatter_sweep *sweep, const scatter_context *ctx, const triangle_set *triangles,
                poisson_disk *spacing, octray_error *error) {
    *sweep = (scatter_sweep){
        .plan = {.ctx = ctx, .domain = triangles->domain, .spacing = spacing},
        .spacing = spacing,
        .blocks = octray_allocate(ctx->host, triangles->count, sizeof(triangle_block), error),
        .stats = triangles->stats,
    };
    for (size_t i = 0; sweep->blocks && i < triangles->count; i++)
        if (triangles->blocks[i].members)
            sweep->blocks[sweep->block_count++] = triangles->blocks[i];
    return sweep->blocks != NULL;
}

static void drop_candidates(scatter_sweep *sweep) {
    while (sweep->list_count > 0)
        octray_free(sweep->plan.ctx->host, sweep->found[--sweep->list_count].items);
}

void sweep_finish(scatter_sweep *sweep) {
    const octray_host *host = sweep->plan.ctx->host;
    drop_candidates(sweep);
    octray_free(host, sweep->found);
    octray_free(host, sweep->cursors.items);
    octray_free(host, sweep->blocks);
}

bool sweep_is_over(const scatter_sweep *sweep) {
    for (size_t i = 0; i < sweep->block_count; i++)
        if (sweep->blocks[i].members)
            return false;
    return sweep->cursors.count == 0;
}

scatter_filter sweep_harshest_filter(const scatter_sweep *sweep) {
    const size_t *refused = sweep->stats.refused;
    scatter_filter harshest = FILTER_REGION;
    for (scatter_filter filter = FILTER_HEIGHT; filter < FILTER_EXPOSED; filter++)
        if (refused[filter] > refused[harshest])
            harshest = filter;
    return harshest;
}

static bool check_progress(const scatter_sweep *sweep, octray_error *error) {
    const hash_grid *earlier = sweep->plan.ctx->layer.earlier;
    size_t points = sweep->found_count + (earlier ? earlier->count : 0);
    size_t allowed =
        FREE_REFUSALS + REFUSALS_PER_CANDIDATE * points + REFUSALS_PER_BLOCK * sweep->block_count;
    scatter_filter harshest = sweep_harshest_filter(sweep);
    if (sweep->stats.refused[harshest] > allowed)
        return fail_sliver(harshest, error);
    return check_work(sweep->plan.ctx, (double)sweep->stats.steps, error);
}

/* Tasks that run together, over blocks or else over cursors. */
typedef struct wave {
    const walk_plan *plan;
    triangle_block *blocks;
    const cell_cursor *cursors;
    size_t count, grain;
    task_output *yields;
} wave;

static void walk_range(void *argument, size_t first, size_t end) {
    const wave *w = argument;
    task_output *output = &w->yields[first / w->grain];
    if (w->blocks)
        walk_blocks(w->plan, w->blocks + first, end - first, output);
    else
        walk_cursors(w->plan, w->cursors + first, end - first, output);
}

static bool append_bookmarks(cursor_list *list, const cursor_list *more, const octray_host *host,
                             octray_error *error) {
    if (more->count == 0)
        return true;
    if (!octray_grow(host, &list->items, &list->capacity, list->count + more->count,
                     sizeof(cell_cursor), error))
        return false;
    memcpy(list->items + list->count, more->items, more->count * sizeof(cell_cursor));
    list->count += more->count;
    return true;
}

/* Takes over the yield's candidates if it succeeds. */
static bool collect(scatter_sweep *sweep, task_output *output, cursor_list *unfinished,
                    octray_error *error) {
    const octray_host *host = sweep->plan.ctx->host;
    if (output->failed) {
        *error = output->error;
        return false;
    }
    if (!append_bookmarks(unfinished, &output->unfinished, host, error) ||
        !append_bookmarks(&sweep->cursors, &output->later, host, error) ||
        (output->doubt_count > 0 &&
         !disk_mark_uncertain(sweep->spacing, output->doubts, output->doubt_count, error)) ||
        !octray_grow(host, &sweep->found, &sweep->list_capacity, sweep->list_count + 1,
                     sizeof(candidate_list), error))
        return false;
    stats_add(&sweep->stats, &output->stats);
    sweep->open_cells += output->open_cells;
    sweep->found_count += output->found.count;
    sweep->found[sweep->list_count++] = output->found;
    output->found.items = NULL;
    return true;
}

static bool run_wave(scatter_sweep *sweep, wave w, cursor_list *unfinished, octray_error *error) {
    const octray_host *host = sweep->plan.ctx->host;
    size_t task_count = (w.count + w.grain - 1) / w.grain;
    w.plan = &sweep->plan;
    w.yields = octray_allocate_zeroed(host, task_count, sizeof(task_output), error);
    if (!w.yields)
        return false;
    bool ok = octray_run_ranges(host, w.count, w.grain, walk_range, &w, error);
    for (task_output *output = w.yields; output < w.yields + task_count; output++) {
        ok = ok && collect(sweep, output, unfinished, error);
        octray_free(host, output->found.items);
        octray_free(host, output->unfinished.items);
        octray_free(host, output->later.items);
        octray_free(host, output->doubts);
    }
    octray_free(host, w.yields);
    return ok && check_progress(sweep, error);
}

static bool run_waves(scatter_sweep *sweep, wave all, cursor_list *unfinished,
                      octray_error *error) {
    size_t most = MAX_TASKS_PER_WAVE * all.grain;
    for (size_t first = 0; first < all.count; first += most) {
        wave part = {.blocks = all.blocks ? all.blocks + first : NULL,
                     .cursors = all.blocks ? NULL : all.cursors + first,
                     .count = all.count - first < most ? all.count - first : most,
                     .grain = all.grain};
        if (!run_wave(sweep, part, unfinished, error))
            return false;
    }
    return true;
}

/* Frees the cursors. */
static bool resume(scatter_sweep *sweep, cursor_list cursors, size_t grain, cursor_list *unfinished,
                   octray_error *error) {
    wave all = {.cursors = cursors.items, .count = cursors.count, .grain = grain};
    bool ok = run_waves(sweep, all, unfinished, error);
    octray_free(sweep->plan.ctx->host, cursors.items);
    return ok;
}

bool sweep_advance(scatter_sweep *sweep, double time, bool last, octray_error *error) {
    drop_candidates(sweep);
    sweep->plan.window = (octray_range){sweep->plan.window.max, time};
    sweep->plan.last = last;
    cursor_list due = sweep->cursors, unfinished = {0};
    sweep->cursors = (cursor_list){0};
    wave fresh = {.blocks = sweep->blocks, .count = sweep->block_count, .grain = BLOCKS_PER_TASK};
    bool ok = resume(sweep, due, MAX_BOOKMARKS_PER_TASK, &unfinished, error) &&
              run_waves(sweep, fresh, &unfinished, error);
    while (ok && unfinished.count > 0) {
        size_t grain = unfinished.count / TASKS_FOR_UNFINISHED + 1;
        due = unfinished;
        unfinished = (cursor_list){0};
        ok = resume(sweep, due, grain < MAX_BOOKMARKS_PER_TASK ? grain : MAX_BOOKMARKS_PER_TASK,
                    &unfinished, error);
    }
    octray_free(sweep->plan.ctx->host, unfinished.items);
    return ok;
}
