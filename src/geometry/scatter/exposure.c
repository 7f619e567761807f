/* A ray leaves each candidate along its normal, and bounces at random until it escapes or is given
 * up. None escapes from a sealed space, however its walls are wound, and bouncing finds the way out
 * of a pocket that has no straight view of the sky. */
#include "geometry/scatter/exposure.h"

#include "base/parallel.h"
#include "geometry/scene/tolerance.h"
#include "math/trig.h"
#include "octray/rays.h"

enum {
    PATHS_PER_TASK = 128,
    TASKS_PER_WAVE = 256, /* between checks of the limit on work */
};

/* Where the way is clear, a ray starts this share of its model's size above the surface. Paths, and
 * so seeded points, depend on it: it must never change. */
static const double usual_offset = 0x1p-19;

/* Past this share of the model's median radius, a stray vertex has made that offset too long. */
static const double longest_offset = 0x1p-8;

/* Turning back short of a wall needs no offset, and so cannot pass through another in a corner. */
static const double travel_share = 0.875;

typedef struct light_path {
    sort_key *sort_key;
    uint64_t key;
    double offset;
} light_path;

typedef struct exposure_job {
    const scatter_context *ctx;
    sort_key *keys;
    size_t rays[TASKS_PER_WAVE];
} exposure_job;

static vec3 normal_at(const octray_view *view, const octray_spot *spot) {
    world_triangle f;
    world_triangle_init(&f, view, (size_t)spot->instance, (size_t)spot->triangle);
    return world_triangle_normal(&f);
}

/* How high a ray must start for faces that touch the candidate to seal it in. */
static double touching_height(const scatter_context *ctx, const candidate *c, vec3 normal) {
    surface_tolerance allowed =
        tolerance_at(ctx->view, (size_t)c->point.spot.instance, (size_t)c->point.spot.triangle,
                     c->position, ctx->options->tolerance);
    return 2 * tolerance_along(&allowed, normal);
}

/* Aims the ray along the offset that the path is to have, if nothing is in its way. */
static light_path propose_offset(const scatter_context *ctx, sort_key *t, octray_ray *ray) {
    const candidate *c = t->candidate;
    const octray_model *model = view_model(ctx->view, (size_t)c->point.spot.instance);
    octray_transform transform = view_transform(ctx->view, (size_t)c->point.spot.instance);
    octray_box box = box_to_world(&transform, model->facts.bounds);
    double offset = usual_offset * vec3_max_abs(box_size(box));
    vec3 normal = normal_at(ctx->view, &c->point.spot);
    if (ctx->options->tolerance > 0 ||
        offset > longest_offset * model->tree.median.radius * transform_growth(&transform))
        offset = touching_height(ctx, c, normal);
    else
        offset += 0x1p-44 * box_max_abs(box);
    *ray = (octray_ray){.max_distance = offset};
    vec3_store(ray->origin, c->position);
    vec3_store(ray->direction, normal);
    uint64_t stream = stream_key(ctx->options->seed, STREAM_EXPOSURE);
    return (light_path){t, spot_key(stream, ctx->view, ctx->options->anchor, &c->point.spot),
                        offset};
}

/* `room` is how far the proposed offset got before it met a face that the candidate does not touch.
 */
static void launch(const scatter_context *ctx, light_path *p, octray_ray *ray, double room) {
    vec3 normal = vec3_load(ray->direction);
    if (room < INFINITY)
        p->offset = min_double(touching_height(ctx, p->sort_key->candidate, normal), room / 2);
    vec3_store(ray->origin, vec3_mul_add(vec3_load(ray->origin), normal, p->offset));
    ray->max_distance = INFINITY;
}

/* The normal plus a point on the unit sphere gives a matte surface's cosine distribution. */
static void bounce(octray_ray *ray, const light_path *p, vec3 normal, double distance,
                   uint64_t bits) {
    vec3 direction = vec3_load(ray->direction);
    double approach = vec3_dot(direction, normal);
    if ((1 - travel_share) * distance * fabs(approach) > p->offset)
        vec3_store(ray->origin,
                   vec3_mul_add(vec3_load(ray->origin), direction, travel_share * distance));
    double z = 2 * unit_from_high(bits) - 1, ring = sqrt(1 - z * z);
    trig_pair turn = trig_of_turns(unit_from_low(bits));
    vec3 on_sphere = {ring * turn.cosine, ring * turn.sine, z};
    vec3 away = vec3_scale(normal, approach > 0 ? -1 : 1);
    /* Never zero: a ray with no direction misses, which would pass for an escape. */
    vec3_store(ray->direction, vec3_normalize(vec3_mul_add(away, on_sphere, 1 - 0x1p-20)));
}

static void trace_paths(void *argument, size_t first, size_t end) {
    exposure_job *job = argument;
    const octray_view *view = job->ctx->view;
    light_path paths[PATHS_PER_TASK];
    octray_ray rays[PATHS_PER_TASK];
    octray_spot hits[PATHS_PER_TASK];
    double distances[PATHS_PER_TASK];
    size_t count = end - first, cast = 0;
    for (size_t i = 0; i < count; i++)
        paths[i] = propose_offset(job->ctx, &job->keys[first + i], &rays[i]);
    const octray_host *host = job->ctx->host;
    octray_batch offsets = {rays, count, .skip_self = true, .host = host,
                            .tolerance = job->ctx->options->tolerance};
    octray_cast_closest(view, &offsets, hits, distances);
    if (host_has_stopped(host))
        return;
    for (size_t i = 0; i < count; i++)
        launch(job->ctx, &paths[i], &rays[i], distances[i]);
    for (uint64_t round = 0; round < EXPOSURE_MAX_RAYS && count > 0; round++) {
        octray_cast_closest(view, &(octray_batch){.rays = rays, .count = count, .host = host}, hits,
                            distances);
        if (host_has_stopped(host))
            return;
        cast += count;
        size_t caught = 0;
        for (size_t i = 0; i < count; i++) {
            if (hits[i].triangle < 0)
                continue;
            bounce(&rays[i], &paths[i], normal_at(view, &hits[i]), distances[i],
                   random_bits(paths[i].key, round));
            rays[caught] = rays[i];
            paths[caught++] = paths[i];
        }
        count = caught;
    }
    for (size_t i = 0; i < count; i++)
        paths[i].sort_key->candidate = NULL;
    job->rays[first / PATHS_PER_TASK] = cast;
}

bool exposure_filter(const scatter_context *ctx, sort_key_list *keys, scatter_stats *stats,
                     octray_error *error) {
    size_t most = (size_t)TASKS_PER_WAVE * PATHS_PER_TASK, kept = 0;
    for (size_t first = 0; first < keys->count; first += most) {
        size_t count = keys->count - first < most ? keys->count - first : most;
        exposure_job job = {.ctx = ctx, .keys = keys->items + first};
        if (!octray_run_ranges(ctx->host, count, PATHS_PER_TASK, trace_paths, &job, error))
            return false;
        size_t rays = 0;
        for (size_t task = 0; task < TASKS_PER_WAVE; task++)
            rays += job.rays[task];
        /* Keys are in random order, so this wave's cost tells that of the rest. */
        double ahead = (double)rays * (double)(keys->count - first) / (double)count;
        if (!check_work(ctx, (double)stats->steps + ahead, error))
            return false;
        stats->steps += rays;
        for (size_t i = 0; i < count; i++)
            if (job.keys[i].candidate)
                keys->items[kept++] = job.keys[i];
    }
    stats->refused[FILTER_EXPOSED] += keys->count - kept;
    keys->count = kept;
    return true;
}
