#include "geometry/rays/cast.h"

#include "geometry/rays/tiles.h"
#include "geometry/scene/tolerance.h"

octray_batch batch_slice(const octray_batch *batch, size_t first, size_t limit) {
    octray_batch slice = *batch;
    slice.rays += first;
    slice.count = batch->count - first < limit ? batch->count - first : limit;
    slice.has_target = batch->has_target ? batch->has_target + first : NULL;
    return slice;
}

/* Kernels measure from where a ray begins, which tells nothing of an origin that lies ahead. */
static double clearance_of(const octray_view *view, const octray_batch *batch) {
    vec3 origins = {0}, directions = {0};
    double begin = 0;
    for (const octray_ray *ray = batch->rays; ray < batch->rays + batch->count; ray++) {
        origins = vec3_max(vec3_abs(vec3_load(ray->origin)), origins);
        begin = min_double(ray->min_distance, begin);
    }
    for (size_t i = 0; batch->has_target && i < batch->count; i++)
        directions = vec3_max(vec3_abs(vec3_load(batch->rays[i].direction)), directions);
    return begin < 0 ? INFINITY
                     : tolerance_bound_within(view, vec3_max_abs(vec3_add(origins, directions)),
                                              batch->tolerance);
}

void cast_run(cast *job) {
    const octray_view *view = job->view;
    view_tree root;
    if (!view_enter_root(view, &root)) {
        for (size_t i = 0; i < job->batch->count; i++)
            cast_record_miss(job, i);
        return;
    }
    job->clearance = job->batch->skip_self ? clearance_of(view, job->batch) : 0;
    uint16_t order[CAST_MAX_RAYS];
    order_in_tiles(view, job->batch, order);
    size_t count = job->mode <= CAST_ANY ? KERNEL_FOR(view->isa, cast_packets)(job, &root, order)
                                         : job->batch->count;
    KERNEL_FOR(view->isa, cast_stream)(job, &root, order, count);
}

static void run_in_slices(const cast *whole) {
    for (size_t first = 0; first < whole->batch->count; first += CAST_MAX_RAYS) {
        if (first > 0 && host_has_stopped(whole->batch->host))
            return;
        octray_batch slice = batch_slice(whole->batch, first, CAST_MAX_RAYS);
        cast_mode mode = whole->mode;
        cast_run(&(cast){whole->view, &slice, mode,
                         .spots = mode == CAST_CLOSEST ? whole->spots + first : NULL,
                         .distances = mode == CAST_CLOSEST ? whole->distances + first : NULL,
                         .hits = mode == CAST_ANY ? whole->hits + first : NULL,
                         .counts = mode == CAST_COUNT ? whole->counts + first : NULL});
    }
}

void octray_cast_closest(const octray_view *view, const octray_batch *batch, octray_spot *spots,
                         double *distances) {
    run_in_slices(&(cast){view, batch, CAST_CLOSEST, .spots = spots, .distances = distances});
}

void octray_cast_any(const octray_view *view, const octray_batch *batch, bool *hits) {
    run_in_slices(&(cast){view, batch, CAST_ANY, .hits = hits});
}

void octray_cast_count(const octray_view *view, const octray_batch *batch, int32_t *counts) {
    run_in_slices(&(cast){view, batch, CAST_COUNT, .counts = counts});
}
