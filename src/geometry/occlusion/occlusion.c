/* A task takes a slice of the samples of a run of sensors: all samples of many sensors, or some of
 * one. Slices have a fixed size and are added up in order, so threads do not show in the result. */
#include "geometry/occlusion/occlusion.h"

#include <string.h>

#include "geometry/occlusion/hemisphere.h"
#include "geometry/rays/ray_offset.h"
#include "math/vec3.h"
#include "octray/surface.h"

enum {
    RAYS_PER_TASK = 64 * FAN_RAYS
};

/* A smooth normal that is this near its facet's is taken for it. */
static const double same_cosine = 1 - FAN_LEAST_COSINE * FAN_LEAST_COSINE / 64;

typedef struct sky_sums {
    double blocked, total;
    vec3 open; /* the weighted sum of the open directions */
} sky_sums;

typedef struct occlusion_job {
    const octray_view *view;
    const octray_sky *sky;
    const octray_sensor *sensors;
    size_t count;
    double *occlusion;
    double (*bent_normals)[3];
    const octray_host *host;
    const vec3 *smooth_normals; /* or NULL */
    offset_options offsets;
    cosine_sampler sampler;
    vec3 *directions;          /* the sky's, made unit; or NULL */
    size_t slices, run_length; /* for each sensor, and sensors for each task; one of them is 1 */
    sky_sums *partial_sums;    /* for each task, if there are several slices */
} occlusion_job;

static size_t at_most(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

/* Rays that would dip into the point's facet skim over it instead. */
static void trace_over_facet(const occlusion_job *job, ray_fan *fan, vec3 facet, size_t count) {
    ray_fan raised = *fan;
    raised.normal = facet;
    for (size_t i = 0; i < count; i++) {
        vec3 direction = fan_direction(fan, i);
        double shortfall = FAN_LEAST_COSINE - vec3_dot(direction, facet);
        if (shortfall > 0)
            fan_set_direction(&raised, i,
                              vec3_normalize(vec3_mul_add(direction, facet, shortfall)));
    }
    fan_trace(job->view, &raised, NULL, job->host);
    memcpy(fan->open, raised.open, sizeof fan->open);
}

static void trace(const occlusion_job *job, ray_fan *fan, const double (*exact)[3], vec3 facet,
                  size_t count) {
    if (vec3_max_abs(facet) > 0)
        trace_over_facet(job, fan, facet, count);
    else
        fan_trace(job->view, fan, exact, job->host);
}

static void sum_given(const occlusion_job *job, ray_fan *fan, vec3 facet, size_t first,
                      size_t count, sky_sums *sums) {
    const octray_sky *sky = job->sky;
    const vec3 *directions = job->directions + first;
    double weights[FAN_RAYS];
    memset(fan->open, 0, sizeof fan->open);
    for (size_t i = 0; i < count; i++) {
        double cosine = vec3_dot(directions[i], fan->normal);
        weights[i] = (sky->weights ? sky->weights[first + i] : 1) *
                     (sky->cosine ? max_double(cosine, 0) : 1);
        fan->open[i / RAY_LANES] |= ((cosine >= 0) & (weights[i] > 0)) << i % RAY_LANES;
    }
    for (size_t i = 0; i < count || i % RAY_LANES != 0; i++)
        fan_set_direction(fan, i, directions[at_most(i, count - 1)]);
    trace(job, fan, sky->directions + first, facet, count);
    for (size_t i = 0; i < count; i++) {
        double open = weights[i] * fan_is_open(fan, i);
        sums->total += weights[i];
        sums->blocked += weights[i] - open;
        sums->open = vec3_mul_add(sums->open, directions[i], open);
    }
}

static void sum_sampled(const occlusion_job *job, ray_fan *fan, vec3 facet, size_t count,
                        sky_sums *sums) {
    trace(job, fan, NULL, facet, count);
    uint64_t words[FAN_RAYS / 64];
    memcpy(words, fan->open, sizeof words);
    size_t blocked = count;
    for (size_t word = 0; word < FAN_RAYS / 64; word++)
        blocked -= (size_t)__builtin_popcountll(words[word]);
    sums->total += (double)count;
    sums->blocked += (double)blocked;
    for (size_t i = 0; job->bent_normals && i < count; i++)
        sums->open = vec3_mul_add(sums->open, fan_direction(fan, i), fan_is_open(fan, i));
}

static sky_sums sum_slice(const occlusion_job *job, ray_fan *fan, vec3 point, vec3 facet,
                          size_t slice) {
    size_t first = slice * RAYS_PER_TASK;
    size_t end = first + at_most(job->sky->samples - first, RAYS_PER_TASK);
    sky_sums sums = {0};
    octray_error stopped;
    for (; first < end && octray_keep_going(job->host, &stopped); first += FAN_RAYS) {
        size_t count = at_most(end - first, FAN_RAYS);
        if (job->directions) {
            sum_given(job, fan, facet, first, count, &sums);
        } else {
            cosine_sampler_fill(&job->sampler, point, first, fan);
            sum_sampled(job, fan, facet, count, &sums);
        }
    }
    return sums;
}

static vec3 normal_of(const octray_sensor *sensor) {
    vec3 normal = vec3_load(sensor->normal);
    bool usable = vec3_is_finite(normal) && vec3_is_finite(vec3_load(sensor->point));
    return usable ? vec3_direction(normal) : (vec3){0, 0, 0};
}

static void report(const occlusion_job *job, size_t row, sky_sums sums) {
    vec3 normal = normal_of(&job->sensors[row]);
    job->occlusion[row] = sums.total > 0 ? sums.blocked / sums.total : vec3_max_abs(normal) > 0;
    if (job->bent_normals)
        vec3_store(job->bent_normals[row],
                   vec3_max_abs(sums.open) > 0 ? vec3_direction(sums.open) : normal);
}

static void run_task(void *argument, size_t task) {
    const occlusion_job *job = argument;
    size_t first = task / job->slices * job->run_length;
    size_t count = at_most(job->count - first, job->run_length);
    const octray_sensor *sensors = job->sensors + first;
    ray_origin origins[OFFSET_BATCH];
    for (size_t i = 0; i < count; i++) {
        vec3 normal = origins[i].normal = normal_of(&sensors[i]);
        /* NaN spares a sensor that faces nowhere the search. */
        origins[i].point =
            vec3_max_abs(normal) > 0 ? vec3_load(sensors[i].point) : (vec3){NAN, 0, 0};
    }
    offset_ray_origins(&job->offsets, origins, count);

    ray_fan fan;
    fan.max_distance = job->sky->max_distance;
    for (size_t i = 0; i < count; i++) {
        fan.origin = origins[i].point;
        fan.normal = origins[i].normal;
        if (job->smooth_normals &&
            vec3_dot(job->smooth_normals[first + i], fan.normal) < same_cosine) {
            origins[i].facet = fan.normal;
            fan.normal = job->smooth_normals[first + i];
        }
        sky_sums sums = {0};
        if (vec3_is_finite(fan.origin))
            sums = sum_slice(job, &fan, vec3_load(sensors[i].point), origins[i].facet,
                             task % job->slices);
        if (job->partial_sums)
            job->partial_sums[task] = sums;
        else
            report(job, first + i, sums);
    }
}

static void join_slices(const occlusion_job *job) {
    const sky_sums *slice = job->partial_sums;
    for (size_t row = 0; row < job->count; row++) {
        sky_sums sums = {0};
        for (size_t i = 0; i < job->slices; i++, slice++)
            sums = (sky_sums){sums.blocked + slice->blocked, sums.total + slice->total,
                              vec3_add(sums.open, slice->open)};
        report(job, row, sums);
    }
}

static bool prepare_sky(occlusion_job *job, octray_error *error) {
    const octray_sky *sky = job->sky;
    if (!sky->directions) {
        cosine_sampler_init(&job->sampler, sky->samples, sky->seed);
        return true;
    }
    job->directions = octray_allocate(job->host, sky->samples, sizeof(vec3), error);
    for (size_t i = 0; job->directions && i < sky->samples; i++) {
        vec3 direction = job->directions[i] = vec3_direction(vec3_load(sky->directions[i]));
        if (!vec3_is_finite(direction) || vec3_max_abs(direction) == 0)
            return octray_fail(error, OCTRAY_INVALID,
                               "direction %zu (from 0) is zero or not finite", i);
    }
    return job->directions != NULL;
}

static bool occlude(occlusion_job job, bool smooth, octray_error *error) {
    size_t samples = job.sky->samples;
    if (samples == 0)
        return octray_fail(error, OCTRAY_INVALID, "occlusion needs at least one sample");
    job.slices = (samples - 1) / RAYS_PER_TASK + 1;
    job.run_length = at_most(RAYS_PER_TASK / at_most(samples, RAYS_PER_TASK), OFFSET_BATCH);
    job.offsets = (offset_options){job.view, .tolerance = job.sky->tolerance, .smooth = smooth,
                                   .host = job.host};
    bool ok = prepare_sky(&job, error);
    if (ok && job.slices > 1) {
        job.partial_sums =
            octray_allocate(job.host, job.count, job.slices * sizeof(sky_sums), error);
        ok = job.partial_sums != NULL;
    }
    size_t runs = (job.count + job.run_length - 1) / job.run_length;
    ok = ok && octray_run(job.host, runs * job.slices, run_task, &job, error);
    if (ok && job.partial_sums)
        join_slices(&job);
    octray_free(job.host, job.partial_sums);
    octray_free(job.host, job.directions);
    return ok;
}

bool occlude_on_facets(const octray_view *view, const octray_sky *sky, const octray_sensor *sensors,
                       const vec3 *smooth_normals, size_t count, double *occlusion,
                       double (*bent_normals)[3], const octray_host *host, octray_error *error) {
    return occlude((occlusion_job){view, sky, sensors, count, occlusion, bent_normals, host,
                                   .smooth_normals = smooth_normals},
                   false, error);
}

bool octray_occlude(const octray_view *view, const octray_sky *sky, const octray_sensor *sensors,
                    size_t count, double *occlusion, double (*bent_normals)[3],
                    const octray_host *host, octray_error *error) {
    return octray_surface_prepare_smooth(view, host, error) &&
           occlude(
               (occlusion_job){view, sky, sensors, count, occlusion, bent_normals, .host = host},
               true, error);
}
