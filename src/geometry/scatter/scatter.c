/* Chooses how to make the points that the options ask for, and says why if some are missing. */
#include "geometry/scatter/scatter.h"

#include <stdarg.h>
#include <stdio.h>

#include "geometry/scatter/region.h"
#include "geometry/scatter/sampler.h"
#include "octray/surface.h"

enum {
    POINTS_PER_RUN = 256,
    /* The first margin around a tile, in spacings. Doubt seldom gets half as far. */
    TILE_MARGIN = 16,
    /* An estimate is rough, so a scatter that may be only this far past the limit is tried. */
    POINTS_WORTH_TRYING = 100000,
};

/* How many points fill a plane, per spacing squared. */
static const double jammed_density = 0.69;

typedef struct maker {
    octray_scatter *scatter;
    const scatter_context *ctx;
    const octray_scatter_options *options;
    triangle_set triangles;
    sample_set samples;
} maker;

octray_scatter_options octray_scatter_defaults(void) {
    return (octray_scatter_options){
        .up = {0, 1, 0},
        .slope = {0, 180},
        .height = {-INFINITY, INFINITY},
        .yaw = {0, 360},
        .scale = {1, 1},
        .max_points = SIZE_MAX,
        .max_work = SIZE_MAX,
    };
}

OCTRAY_PRINTF(2, 3) static void warn(octray_scatter *scatter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(scatter->warning, sizeof scatter->warning, format, arguments);
    va_end(arguments);
    scatter->facts.warning = scatter->warning;
}

/* Of the filters that turned surface down, the last one took what the others had left. */
static void warn_of_no_surface(octray_scatter *scatter, const scatter_stats *stats, bool certain) {
    size_t filter = FILTER_COUNT;
    while (filter > 0 && stats->refused[filter - 1] == 0)
        filter--;
    if (filter == 0)
        warn(scatter, "there is no surface to place points on");
    else
        warn(scatter, "%s leaves %s surface to place points on%s", filter_names[filter - 1],
             certain ? "no" : "next to no",
             filter - 1 != FILTER_REGION && stats->refused[FILTER_REGION] ? " in this region" : "");
}

static bool check_count(const octray_scatter_options *options, double count, octray_error *error) {
    if (count <= (double)options->max_points && count < 0x1p53)
        return true;
    if (options->amount == OCTRAY_BY_COUNT)
        return octray_fail_limit(error, "rows", "count is %.0f, but a scatter may have %zu points",
                                 count, options->max_points);
    return octray_fail_limit(
        error, "rows", "this %s gives about %.3g points, but a scatter may have %zu%s",
        options->amount == OCTRAY_BY_DENSITY ? "density" : "min_distance", min_double(count, 1e300),
        options->max_points, options->even ? "" : "; ask for one region at a time");
}

/* Keeps those of the scatter's points that lie in the region. */
static bool cut_to_region(octray_scatter *scatter, const octray_box *region,
                          const octray_host *host, octray_error *error) {
    point_list kept = {0};
    bool ok = octray_grow(host, &kept.items, &kept.capacity, 1, sizeof(scatter_point), error);
    for (size_t first = 0; ok && first < scatter->facts.count; first += POINTS_PER_RUN) {
        size_t left = scatter->facts.count - first;
        size_t count = left < POINTS_PER_RUN ? left : POINTS_PER_RUN;
        octray_spot spots[POINTS_PER_RUN];
        int64_t ids[POINTS_PER_RUN];
        double positions[POINTS_PER_RUN][3];
        octray_scatter_read(scatter, first, count, spots, ids);
        octray_surface_describe(scatter->view, spots, count,
                                &(octray_surface_columns){.point = positions});
        ok = octray_keep_going(host, error) &&
             octray_grow(host, &kept.items, &kept.capacity, kept.count + count,
                         sizeof(scatter_point), error);
        for (size_t i = 0; ok && i < count; i++)
            if (region_holds(region, vec3_load(positions[i])))
                kept.items[kept.count++] = (scatter_point){spots[i], ids[i]};
    }
    octray_free(host, scatter->points.items);
    scatter->points = kept;
    scatter->facts.count = kept.count;
    return ok;
}

static bool make_uniformly(maker *m, octray_error *error) {
    octray_scatter *scatter = m->scatter;
    if (!uniform_init(&scatter->uniform, m->ctx, error))
        return false;
    scatter->facts.area = scatter->uniform.area;
    scatter->facts.count = scatter->uniform.area > 0 ? m->options->count : 0;
    if (scatter->facts.count < m->options->count) {
        scatter_stats stats = {.refused[FILTER_EXCLUDE] = m->ctx->view->hidden_instances != NULL};
        warn_of_no_surface(scatter, &stats, true);
    }
    return true;
}

/* The time by which the options' density has arrived. */
static double time_limit(const maker *m) {
    return m->options->amount == OCTRAY_BY_DENSITY ? m->options->density * m->ctx->weights.most
                                                   : INFINITY;
}

/* Sets `*wanted` if the options give a density. */
static bool gather_evenly(maker *m, size_t *wanted, octray_error *error) {
    double area;
    if (!estimate_area(&m->samples, m->ctx, &m->triangles, INFINITY, &area, error))
        return false;
    if (area == 0)
        return true;
    if (m->options->amount == OCTRAY_BY_DENSITY) {
        double count = floor(area * time_limit(m) + 0.5);
        if (!check_count(m->options, count, error))
            return false;
        *wanted = (size_t)count;
    }
    return generate_blue_noise(&m->samples, m->ctx, &m->triangles, *wanted, area, error);
}

static bool gather_by_count(maker *m, octray_error *error) {
    size_t wanted = m->options->count;
    sampling_goal goal = {
        .count = wanted, .time = INFINITY, .spacing.least = m->options->min_distance};
    if (!triangle_set_init(&m->triangles, m->ctx, NULL, error) ||
        !(m->options->even && m->triangles.area > 0
              ? gather_evenly(m, &wanted, error)
              : generate_samples(&m->samples, m->ctx, &m->triangles, goal, error)))
        return false;
    size_t count = m->samples.points.count;
    if (count == 0 && m->samples.exhausted)
        warn_of_no_surface(m->scatter, &m->samples.stats, true);
    else if (count < wanted)
        warn(m->scatter, "only %zu of the %zu points fit at a min_distance of %g", count, wanted,
             m->options->min_distance);
    return true;
}

/* Refuses far too many points without making them. */
static bool check_estimate(maker *m, octray_error *error) {
    double spacing = m->options->min_distance, area = m->triangles.area;
    double area_per_point = 1 / time_limit(m) + spacing * spacing / jammed_density;
    double allowed =
        min_double(1.25 * (double)m->options->max_points + POINTS_WORTH_TRYING, 0x1p53);
    if (area <= allowed * area_per_point || area_per_point == INFINITY)
        return true;
    return estimate_area(&m->samples, m->ctx, &m->triangles, time_limit(m), &area, error) &&
           (area <= allowed * area_per_point ||
            check_count(m->options, area / area_per_point, error));
}

static bool gather_with_margin(maker *m, sampling_goal goal, octray_error *error) {
    double margin = TILE_MARGIN * goal.spacing.least;
    goal.spacing.tile = m->options->region;
    bool ok;
    do {
        octray_box domain = box_grown(*goal.spacing.tile, margin);
        triangle_set triangles;
        ok = triangle_set_init(&triangles, m->ctx, &domain, error) &&
             generate_samples(&m->samples, m->ctx, &triangles, goal, error);
        triangle_set_finish(&triangles, m->ctx->host);
        margin *= 2;
    } while (ok && m->samples.tile_is_uncertain);
    return ok;
}

static bool gather_by_time(maker *m, octray_error *error) {
    sampling_goal goal = {
        .count = SIZE_MAX, .time = time_limit(m), .spacing.least = m->options->min_distance};
    if (!triangle_set_init(&m->triangles, m->ctx, m->options->region, error) ||
        !check_estimate(m, error))
        return false;
    if (m->options->region && goal.spacing.least > 0 && m->triangles.area > 0)
        return gather_with_margin(m, goal, error);
    return generate_samples(&m->samples, m->ctx, &m->triangles, goal, error);
}

/* No points may be chance, or there may be no surface. Waiting far longer for one tells which. */
static bool explain_emptiness(maker *m, octray_error *error) {
    double spacing = m->options->min_distance;
    double asked = spacing > 0 ? min_double(time_limit(m), 1 / spacing / spacing) : time_limit(m);
    sampling_goal goal = {.count = 1, .time = 1e4 * max_double(asked, 100 / m->triangles.area)};
    octray_error trouble;
    if (generate_samples(&m->samples, m->ctx, &m->triangles, goal, &trouble)) {
        if (m->samples.points.count == 0)
            warn_of_no_surface(m->scatter, &m->samples.stats, m->samples.exhausted);
        return true;
    }
    if (trouble.kind != OCTRAY_INVALID) {
        *error = trouble;
        return false;
    }
    warn(m->scatter, "%.190s", trouble.message);
    return true;
}

static bool make_from_arrivals(maker *m, bool counted, octray_error *error) {
    if (!(counted ? gather_by_count(m, error) : gather_by_time(m, error)))
        return false;
    m->scatter->points = m->samples.points;
    m->scatter->facts.count = m->samples.points.count;
    m->scatter->facts.area = m->triangles.area;
    m->samples = (sample_set){0};
    return true;
}

static bool make(maker *m, octray_error *error) {
    const octray_scatter_options *options = m->options;
    octray_scatter *scatter = m->scatter;
    bool by_count = options->amount == OCTRAY_BY_COUNT;
    bool counted = by_count || (options->even && options->amount == OCTRAY_BY_DENSITY);
    bool uniform = uniform_serves(m->ctx);
    if ((by_count && !check_count(options, (double)options->count, error)) ||
        !(uniform ? make_uniformly(m, error) : make_from_arrivals(m, counted, error)))
        return false;
    size_t made = scatter->facts.count;
    if (options->region) {
        scatter->facts.area = NAN;
        if ((counted || options->min_distance > 0) &&
            !cut_to_region(scatter, options->region, m->ctx->host, error))
            return false;
    }
    if (scatter->facts.count > 0)
        return check_count(options, (double)scatter->facts.count, error);
    if (counted && made > 0)
        warn(scatter, "region holds none of the %zu points", made);
    return counted || explain_emptiness(m, error);
}

octray_scatter *octray_scatter_create(const octray_view *view,
                                      const octray_scatter_options *options,
                                      const octray_host *host, octray_error *error) {
    octray_scatter *scatter = octray_allocate(host, 1, sizeof *scatter, error);
    if (!scatter)
        return NULL;
    scatter_context ctx;
    bool ok = context_init(&ctx, view, options, host, error);
    *scatter = (octray_scatter){.view = view,
                                .seed = options->seed,
                                .up = ctx.up,
                                .align = options->align,
                                .yaw = options->yaw,
                                .scale = options->scale};
    maker m = {.scatter = scatter, .ctx = &ctx, .options = options};
    ok = ok && make(&m, error);
    octray_free(host, m.samples.points.items);
    triangle_set_finish(&m.triangles, host);
    context_finish(&ctx);
    if (ok)
        return scatter;
    octray_scatter_destroy(scatter, host);
    return NULL;
}

void octray_scatter_destroy(octray_scatter *scatter, const octray_host *host) {
    if (!scatter)
        return;
    uniform_finish(&scatter->uniform, host);
    octray_free(host, scatter->points.items);
    octray_free(host, scatter);
}

const octray_scatter_facts *octray_scatter_describe(const octray_scatter *scatter) {
    return &scatter->facts;
}

void octray_scatter_read(const octray_scatter *scatter, size_t first, size_t count,
                         octray_spot *spots, int64_t *ids) {
    const scatter_point *points = scatter->points.items;
    if (!points) {
        uniform_read(&scatter->uniform, first, count, spots);
        for (size_t i = 0; ids && i < count; i++)
            ids[i] = (int64_t)(first + i);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        spots[i] = points[first + i].spot;
        if (ids)
            ids[i] = points[first + i].id;
    }
}
