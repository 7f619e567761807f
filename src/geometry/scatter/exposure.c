/* A ray leaves each candidate along its normal, and bounces at random until it escapes or is given
 * up. None escapes from a sealed space, however its walls are wound, and bouncing finds the way out
 * of a pocket that has no straight view of the sky. */
#include "geometry/scatter/exposure.h"

#include "base/parallel.h"
#include "geometry/tolerance.h"
#include "math/trig.h"
#include "octray/rays.h"

enum {
    TICKETS_PER_TASK = 128,
    TASKS_PER_WAVE = 256, /* between checks of the limit on work */
};

/* Where the way is clear, a ray starts this share of its model's size above the surface. Paths, and
 * so seeded points, depend on it: it must never change. */
static const double usual_lift = 0x1p-19;

/* Past this share of the model's median radius, a stray vertex has made that lift too long. */
static const double longest_lift = 0x1p-8;

/* Turning back short of a wall needs no lift, and so cannot pass through another in a corner. */
static const double flight_share = 0.875;

typedef struct probe {
    ticket *ticket;
    uint64_t key;
    double lift;
} probe;

typedef struct exposure_job {
    const scatter_terms *terms;
    ticket *tickets;
    size_t rays[TASKS_PER_WAVE];
} exposure_job;

static vec3 normal_at(const octray_view *view, const octray_spot *spot) {
    facet f;
    facet_init(&f, view, (size_t)spot->instance, (size_t)spot->triangle);
    return facet_normal(&f);
}

/* How high a ray must start for faces that touch the candidate to seal it in. */
static double touching_height(const scatter_terms *terms, const candidate *c, vec3 normal) {
    surface_tolerance allowed =
        tolerance_at(terms->view, (size_t)c->point.spot.instance, (size_t)c->point.spot.triangle,
                     c->position, terms->options->tolerance);
    return 2 * tolerance_along(&allowed, normal);
}

/* Aims the ray along the lift that the probe is to have, if nothing is in its way. */
static probe propose_lift(const scatter_terms *terms, ticket *t, octray_ray *ray) {
    const candidate *c = t->holder;
    const octray_model *model = view_model(terms->view, (size_t)c->point.spot.instance);
    octray_transform transform = view_transform(terms->view, (size_t)c->point.spot.instance);
    octray_box box = box_to_world(&transform, model->facts.bounds);
    double lift = usual_lift * vec3_max_abs(box_size(box));
    vec3 normal = normal_at(terms->view, &c->point.spot);
    if (terms->options->tolerance > 0 ||
        lift > longest_lift * model->tree.median.radius * transform_growth(&transform))
        lift = touching_height(terms, c, normal);
    else
        lift += 0x1p-44 * box_max_abs(box);
    *ray = (octray_ray){.max_distance = lift};
    vec3_store(ray->origin, c->position);
    vec3_store(ray->direction, normal);
    uint64_t stream = stream_key(terms->options->seed, STREAM_EXPOSURE);
    return (probe){t, spot_key(stream, &c->point.spot), lift};
}

/* `room` is how far the proposed lift got before it met a face that the candidate does not touch.
 */
static void launch(const scatter_terms *terms, probe *p, octray_ray *ray, double room) {
    vec3 normal = vec3_load(ray->direction);
    if (room < INFINITY)
        p->lift = min_double(touching_height(terms, p->ticket->holder, normal), room / 2);
    vec3_store(ray->origin, vec3_mul_add(vec3_load(ray->origin), normal, p->lift));
    ray->max_distance = INFINITY;
}

/* The normal plus a point on the unit sphere gives a matte surface's cosine distribution. */
static void bounce(octray_ray *ray, const probe *p, vec3 normal, double distance, uint64_t bits) {
    vec3 direction = vec3_load(ray->direction);
    double approach = vec3_dot(direction, normal);
    if ((1 - flight_share) * distance * fabs(approach) > p->lift)
        vec3_store(ray->origin,
                   vec3_mul_add(vec3_load(ray->origin), direction, flight_share * distance));
    double z = 2 * unit_from_high(bits) - 1, ring = sqrt(1 - z * z);
    trig_pair turn = trig_of_turns(unit_from_low(bits));
    vec3 on_sphere = {ring * turn.cosine, ring * turn.sine, z};
    vec3 away = vec3_scale(normal, approach > 0 ? -1 : 1);
    /* Never zero: a ray with no direction misses, which would pass for an escape. */
    vec3_store(ray->direction, vec3_normalize(vec3_mul_add(away, on_sphere, 1 - 0x1p-20)));
}

static void probe_tickets(void *argument, size_t first, size_t end) {
    exposure_job *job = argument;
    const octray_view *view = job->terms->view;
    probe probes[TICKETS_PER_TASK];
    octray_ray rays[TICKETS_PER_TASK];
    octray_spot hits[TICKETS_PER_TASK];
    double distances[TICKETS_PER_TASK];
    size_t count = end - first, cast = 0;
    for (size_t i = 0; i < count; i++)
        probes[i] = propose_lift(job->terms, &job->tickets[first + i], &rays[i]);
    const octray_host *host = job->terms->host;
    octray_batch lifts = {rays, count, .skip_self = true, .host = host,
                          .tolerance = job->terms->options->tolerance};
    octray_cast_closest(view, &lifts, hits, distances);
    if (host_has_stopped(host))
        return;
    for (size_t i = 0; i < count; i++)
        launch(job->terms, &probes[i], &rays[i], distances[i]);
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
            bounce(&rays[i], &probes[i], normal_at(view, &hits[i]), distances[i],
                   random_bits(probes[i].key, round));
            rays[caught] = rays[i];
            probes[caught++] = probes[i];
        }
        count = caught;
    }
    for (size_t i = 0; i < count; i++)
        probes[i].ticket->holder = NULL;
    job->rays[first / TICKETS_PER_TASK] = cast;
}

bool exposure_filter(const scatter_terms *terms, ticket_list *tickets, scatter_tally *tally,
                     octray_error *error) {
    size_t most = (size_t)TASKS_PER_WAVE * TICKETS_PER_TASK, kept = 0;
    for (size_t first = 0; first < tickets->count; first += most) {
        size_t count = tickets->count - first < most ? tickets->count - first : most;
        exposure_job job = {.terms = terms, .tickets = tickets->items + first};
        if (!octray_run_ranges(terms->host, count, TICKETS_PER_TASK, probe_tickets, &job, error))
            return false;
        size_t rays = 0;
        for (size_t task = 0; task < TASKS_PER_WAVE; task++)
            rays += job.rays[task];
        /* Tickets are in random order, so this wave's cost tells that of the rest. */
        double ahead = (double)rays * (double)(tickets->count - first) / (double)count;
        if (!terms_check_work(terms, (double)tally->steps + ahead, error))
            return false;
        tally->steps += rays;
        for (size_t i = 0; i < count; i++)
            if (job.tickets[i].holder)
                tickets->items[kept++] = job.tickets[i];
    }
    tally->refused[FILTER_EXPOSED] += tickets->count - kept;
    tickets->count = kept;
    return true;
}
