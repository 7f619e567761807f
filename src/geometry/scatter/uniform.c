/* Triangles are drawn by area with a guide table (Chen and Asau 1974), and points within them by
 * folding the unit square. */
#include "geometry/scatter/uniform.h"

enum {
    GUIDE_STEPS_PER_ITEM = 2,
    /* Each stage is done for a whole run, so that the run's cache misses overlap. */
    RUN_LENGTH = 64,
    DRAWS_PER_POINT = 3,
};

static uint32_t *make_guide(const double *sums, size_t count, const octray_host *host,
                            octray_error *error) {
    size_t steps = GUIDE_STEPS_PER_ITEM * count;
    uint32_t *guide = octray_allocate(host, steps, sizeof *guide, error);
    for (size_t step = 0, item = 0; guide && step < steps; step++) {
        /* Just short of the step, so that rounding never starts a search too late. */
        double sum = (double)step / (double)steps * sums[count - 1] * (1 - 0x1p-48);
        while (sums[item] <= sum && item + 1 < count)
            item++;
        guide[step] = (uint32_t)item;
    }
    return guide;
}

static void *make_model_guide(const octray_model *model, const octray_host *host,
                              octray_error *error) {
    return make_guide(model->area_sums, model->mesh.triangle_count, host, error);
}

static cdf triangle_table(const octray_model *model) {
    return (cdf){model->area_sums, model_peek_table(model, MODEL_SAMPLING),
                 model->mesh.triangle_count};
}

/* A share is below 1 by at least 2^-53, so its product with a number rounds to below that. */
static const uint32_t *guide_for(const cdf *table, double share) {
    return &table->guide[(int64_t)(share * (double)(int64_t)(GUIDE_STEPS_PER_ITEM * table->count))];
}

static int32_t search_from(const cdf *table, size_t item, double share) {
    double sum = share * table->sums[table->count - 1];
    /* One step is so common that it must not be a branch. */
    item += table->sums[item] <= sum;
    while (table->sums[item] <= sum)
        item++;
    return (int32_t)item;
}

bool uniform_serves(const scatter_context *ctx) {
    const octray_scatter_options *options = ctx->options;
    bool plain = options->amount == OCTRAY_BY_COUNT && ctx->spacing.min == 0 && !options->even &&
                 !filters_pick_triangles(ctx) && !filters_cut_triangles(ctx);
    for (size_t i = 0; plain && i < ctx->view->scene->facts.instance_count; i++)
        plain = instance_area_scale(ctx->view, i).uniform ||
                ctx->view->scene->facts.instances[i].transform.singular;
    return plain;
}

bool uniform_init(uniform_sampler *sampler, const scatter_context *ctx, octray_error *error) {
    const octray_view *view = ctx->view;
    const octray_scene_facts *scene = &view->scene->facts;
    double *sums = octray_allocate(ctx->host, scene->instance_count, sizeof *sums, error);
    *sampler = (uniform_sampler){.view = view,
                                 .key = stream_key(ctx->options->seed, STREAM_UNIFORM),
                                 .instances = {.sums = sums, .count = scene->instance_count}};
    if (!sums)
        return false;
    for (size_t i = 0; i < scene->instance_count; i++) {
        if (!view_hides_instance(view, i))
            sampler->area += view_model(view, i)->facts.area * instance_area_scale(view, i).most;
        sums[i] = sampler->area;
    }
    for (size_t m = 0; m < scene->model_count; m++)
        if (!model_need_table(scene->models[m], MODEL_SAMPLING, make_model_guide, ctx->host, error))
            return false;
    sampler->instances.guide = make_guide(sums, scene->instance_count, ctx->host, error);
    return sampler->instances.guide != NULL;
}

void uniform_finish(uniform_sampler *sampler, const octray_host *host) {
    octray_free(host, (void *)sampler->instances.sums);
    octray_free(host, (void *)sampler->instances.guide);
}

static double share_at(const uniform_sampler *sampler, size_t row, size_t draw) {
    return random_unit(sampler->key, DRAWS_PER_POINT * row + draw);
}

static void place_within_triangle(const uniform_sampler *sampler, size_t row, octray_spot *spot) {
    uint64_t bits = random_bits(sampler->key, DRAWS_PER_POINT * row + 2);
    /* Flipping every bit turns u and v into 1 - u and 1 - v. */
    bits ^= 0 - (((bits >> 32) + (bits & UINT32_MAX)) >> 32);
    spot->u = unit_from_high(bits);
    spot->v = unit_from_low(bits);
}

static void read_run_of_model(const uniform_sampler *sampler, size_t first, size_t count,
                              octray_spot *spots) {
    cdf table = triangle_table(view_model(sampler->view, 0));
    double shares[RUN_LENGTH];
    uint32_t starts[RUN_LENGTH];
    for (size_t i = 0; i < count; i++) {
        shares[i] = share_at(sampler, first + i, 1);
        starts[i] = *guide_for(&table, shares[i]);
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&table.sums[starts[i]]);
        place_within_triangle(sampler, first + i, &spots[i]);
    }
    for (size_t i = 0; i < count; i++) {
        spots[i].instance = 0;
        spots[i].triangle = search_from(&table, starts[i], shares[i]);
    }
}

static int32_t draw_from(const cdf *table, double share) {
    return search_from(table, *guide_for(table, share), share);
}

void uniform_read(const uniform_sampler *sampler, size_t first, size_t count, octray_spot *spots) {
    if (sampler->instances.count == 1) {
        for (size_t done = 0; done < count; done += RUN_LENGTH)
            read_run_of_model(sampler, first + done,
                              count - done < RUN_LENGTH ? count - done : RUN_LENGTH, spots + done);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        spots[i].instance = draw_from(&sampler->instances, share_at(sampler, first + i, 0));
        cdf table = triangle_table(view_model(sampler->view, (size_t)spots[i].instance));
        spots[i].triangle = draw_from(&table, share_at(sampler, first + i, 1));
        place_within_triangle(sampler, first + i, &spots[i]);
    }
}
