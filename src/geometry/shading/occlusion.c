/* A task takes a slice of the samples of a run of sensors: all samples of many sensors, or some of
 * one. Slices have a fixed size and are added up in order, so threads do not show in the result. */
#include "octray/occlusion.h"

#include <string.h>

#include "geometry/direction.h"
#include "geometry/random.h"
#include "geometry/shading/lift.h"
#include "geometry/trig.h"
#include "octray/rays.h"

enum {
    RAYS_PER_TASK = 4096,
    RAYS_PER_LIFT = 8, /* what lifting a sensor costs, about */
    SENSORS_PER_TASK = RAYS_PER_TASK / RAYS_PER_LIFT,
    RAYS_PER_BATCH = 1024,
};

static const double golden_turn = 0.3819660112501051;

/* No ray is flatter than this, so none meets a flat surface that rounding has tilted. Those left
 * out weigh a millionth. */
static const double least_cosine = 0x1p-10;

typedef struct tally {
    double blocked, total;
    vec3 open; /* the weighted sum of the open directions */
} tally;

typedef struct occlusion_job {
    const octray_view *view;
    const octray_sky *sky;
    const octray_sensor *sensors;
    size_t count;
    double *occlusion;
    double (*bent_normals)[3];
    const octray_host *host;
    tree_space root;
    size_t slices, run_length; /* for each sensor, and sensors for each task; one of them is 1 */
    tally *tallies;            /* for each task, if there are several slices */
} occlusion_job;

/* Rays that wait to be cast, and where each one counts. */
typedef struct ray_queue {
    const occlusion_job *job;
    size_t count;
    octray_ray rays[RAYS_PER_BATCH];
    double weights[RAYS_PER_BATCH];
    tally *tallies[RAYS_PER_BATCH];
} ray_queue;

/* One sensor's part of a task. */
typedef struct ray_fan {
    vec3 origin, normal;
    size_t first, end; /* samples */
    tally *sums;
} ray_fan;

static void cast_queued(ray_queue *queue) {
    const occlusion_job *job = queue->job;
    bool hits[RAYS_PER_BATCH] = {0};
    octray_cast_any(job->view,
                    &(octray_batch){.rays = queue->rays, .count = queue->count, .host = job->host},
                    hits);
    for (size_t i = 0; i < queue->count;) {
        tally *owner = queue->tallies[i], sums = *owner;
        for (; i < queue->count && queue->tallies[i] == owner; i++) {
            double weight = queue->weights[i], blocked = weight * hits[i];
            sums.total += weight;
            sums.blocked += blocked;
            sums.open = vec3_step(sums.open, vec3_load(queue->rays[i].direction), weight - blocked);
        }
        *owner = sums;
    }
    queue->count = 0;
}

static inline void enqueue(ray_queue *queue, const ray_fan *fan, vec3 direction, double weight) {
    octray_ray *ray = &queue->rays[queue->count];
    vec3_store(ray->origin, fan->origin);
    vec3_store(ray->direction, direction);
    ray->min_distance = 0;
    ray->max_distance = queue->job->sky->max_distance;
    queue->weights[queue->count] = weight;
    queue->tallies[queue->count] = fan->sums;
    if (++queue->count == RAYS_PER_BATCH)
        cast_queued(queue);
}

/* Their weights wait until the end, so that the sums run in the same order wherever a batch ends.
 */
static double enqueue_given(ray_queue *queue, const ray_fan *fan) {
    const octray_sky *sky = queue->job->sky;
    double behind = 0;
    for (size_t i = fan->first; i < fan->end; i++) {
        vec3 direction = vec3_direction(vec3_load(sky->directions[i]));
        double cosine = vec3_dot(direction, fan->normal);
        double weight =
            (sky->weights ? sky->weights[i] : 1) * (sky->cosine ? greater(cosine, 0) : 1);
        if (cosine < 0)
            behind += weight;
        else if (weight > 0)
            enqueue(queue, fan, direction, weight);
    }
    return behind;
}

/* From float32's digits alone, so that a point keeps its samples however it was sent. */
static uint64_t key_of(uint64_t seed, const double point[3]) {
    uint64_t key = random_key(seed);
    for (int axis = 0; axis < 3; axis++) {
        float rounded = (float)point[axis] + 0.0F;
        uint32_t bits;
        memcpy(&bits, &rounded, sizeof bits);
        key = random_bits(key, bits);
    }
    return key;
}

/* Vogel's golden-angle spiral covers the unit disc evenly, and raising it onto the hemisphere
 * spreads it by the cosine. Each sensor shifts the spiral at random, which removes its bias. */
static void enqueue_spread(ray_queue *queue, const ray_fan *fan, uint64_t key) {
    /* Duff and others, "Building an orthonormal basis, revisited" (2017). */
    vec3 n = fan->normal;
    double sign = n.z < 0 ? -1 : 1, a = -1 / (sign + n.z), b = n.x * n.y * a;
    vec3 tangent = {1 + sign * n.x * n.x * a, sign * b, -sign * n.x};
    vec3 bitangent = {b, sign + n.y * n.y * a, -n.y};

    double shift = random_unit(key, 0);
    double step = (1 - least_cosine * least_cosine) / (double)queue->job->sky->samples;
    trig_pair turn = trig_of_turns(golden_turn);
    trig_pair angle = trig_of_turns(random_unit(key, 1) + (double)fan->first * golden_turn);
    for (size_t i = fan->first; i < fan->end; i++) {
        double square = ((double)(int64_t)i + shift) * step, radius = sqrt(square);
        vec3 direction = vec3_step(vec3_scale(n, sqrt(1 - square)), tangent, radius * angle.cosine);
        enqueue(queue, fan, vec3_step(direction, bitangent, radius * angle.sine), 1);
        angle = (trig_pair){angle.sine * turn.cosine + angle.cosine * turn.sine,
                            angle.cosine * turn.cosine - angle.sine * turn.sine};
    }
}

static vec3 normal_of(const octray_sensor *sensor) {
    vec3 normal = vec3_load(sensor->normal);
    bool usable = vec3_is_finite(normal) && vec3_is_finite(vec3_load(sensor->point));
    return usable ? vec3_direction(normal) : (vec3){0, 0, 0};
}

static void report(const occlusion_job *job, size_t row, tally sums) {
    vec3 normal = normal_of(&job->sensors[row]);
    job->occlusion[row] = sums.total > 0 ? sums.blocked / sums.total : vec3_magnitude(normal) > 0;
    if (job->bent_normals)
        vec3_store(job->bent_normals[row],
                   vec3_magnitude(sums.open) > 0 ? vec3_direction(sums.open) : normal);
}

static size_t at_most(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

static void run_task(void *argument, size_t task) {
    const occlusion_job *job = argument;
    size_t first_row = task / job->slices * job->run_length;
    size_t count = at_most(job->count - first_row, job->run_length);
    size_t first = task % job->slices * RAYS_PER_TASK;
    size_t end = first + at_most(job->sky->samples - first, RAYS_PER_TASK);
    tally tallies[SENSORS_PER_TASK];
    double behind[SENSORS_PER_TASK];
    ray_queue queue;
    queue.job = job;
    queue.count = 0;
    for (size_t i = 0; i < count; i++) {
        const octray_sensor *sensor = &job->sensors[first_row + i];
        ray_fan fan = {vec3_load(sensor->point), normal_of(sensor), first, end, &tallies[i]};
        tallies[i] = (tally){0};
        behind[i] = 0;
        if (vec3_magnitude(fan.normal) == 0)
            continue;
        lift_off_surface(job->view, &job->root, &fan.origin, &fan.normal, 1, job->host);
        if (job->sky->directions)
            behind[i] = enqueue_given(&queue, &fan);
        else
            enqueue_spread(&queue, &fan, key_of(job->sky->seed, sensor->point));
    }
    cast_queued(&queue);
    for (size_t i = 0; i < count; i++) {
        tallies[i].blocked += behind[i];
        tallies[i].total += behind[i];
        if (job->tallies)
            job->tallies[task] = tallies[i];
        else
            report(job, first_row + i, tallies[i]);
    }
}

static void join_slices(const occlusion_job *job) {
    const tally *slice = job->tallies;
    for (size_t row = 0; row < job->count; row++) {
        tally sums = {0};
        for (size_t i = 0; i < job->slices; i++, slice++)
            sums = (tally){sums.blocked + slice->blocked, sums.total + slice->total,
                           vec3_add(sums.open, slice->open)};
        report(job, row, sums);
    }
}

bool octray_occlude(const octray_view *view, const octray_sky *sky, const octray_sensor *sensors,
                    size_t count, double *occlusion, double (*bent_normals)[3],
                    const octray_host *host, octray_error *error) {
    if (sky->samples == 0)
        return octray_fail(error, OCTRAY_INVALID, "occlusion needs at least one sample");
    size_t cost = at_most(at_most(sky->samples, RAYS_PER_TASK) + RAYS_PER_LIFT, RAYS_PER_TASK);
    occlusion_job job = {view,
                         sky,
                         sensors,
                         count,
                         occlusion,
                         bent_normals,
                         host,
                         .slices = (sky->samples - 1) / RAYS_PER_TASK + 1,
                         .run_length = RAYS_PER_TASK / cost};
    tree_space_init_root(&job.root, view);
    if (job.slices > 1) {
        job.tallies = octray_allocate(host, count, job.slices * sizeof(tally), error);
        if (!job.tallies)
            return false;
    }
    size_t runs = (count + job.run_length - 1) / job.run_length;
    bool ok = octray_run(host, runs * job.slices, run_task, &job, error);
    if (ok && job.tallies)
        join_slices(&job);
    octray_free(host, job.tallies);
    return ok;
}
