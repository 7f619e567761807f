/* POST /raycast. */
#include <math.h>

#include "base/parallel.h"
#include "math/vec3.h"
#include "server/query/query.h"
#include "server/routes/handlers.h"
#include "server/routes/ray_source.h"

typedef struct casting casting;

typedef struct cast_mode {
    query_fields fields;
    bool (*cast)(const casting *job, const octray_batch *batch, query_chunk *chunk, void *scratch,
                 octray_error *error);
} cast_mode;

struct casting {
    ray_source source;
    const cast_mode *mode;
    octray_cull cull;
    bool skip_self;
    double tolerance;
    size_t max_hits;
};

/* Which side a ray met. Culling has settled that already, and rounding must not say otherwise. */
static bool meets_front(const query_chunk *chunk, octray_cull cull, const octray_ray *ray,
                        const octray_spot *spot, const double *normal) {
    if (cull != OCTRAY_CULL_NONE)
        return cull == OCTRAY_CULL_BACK;
    double found[3];
    if (!normal)
        octray_surface_describe(&chunk->query->view, spot, 1,
                                &(octray_surface_columns){.normal = &found});
    return vec3_dot(vec3_direction(vec3_load(ray->direction)), vec3_load(normal ? normal : found)) <
           0;
}

/* Fills the fields of a row that depend on its ray. */
static void describe_approach(query_chunk *chunk, size_t row, octray_cull cull,
                              const octray_ray *ray, const octray_spot *spot, double distance) {
    wire_table *table = &chunk->table;
    bool hit = spot->triangle >= 0;
    if (table->depth)
        table->depth[row] = hit ? octray_camera_depth(ray, distance) : NAN;
    if (table->front)
        table->front[row] =
            hit && meets_front(chunk, cull, ray, spot,
                               table->surface.normal ? table->surface.normal[row] : NULL);
}

static bool cast_closest(const casting *job, const octray_batch *batch, query_chunk *chunk,
                         void *scratch, octray_error *error) {
    wire_table *table = &chunk->table;
    octray_spot *spots = scratch;
    double *distances = table->distance ? table->distance : (double *)(spots + batch->count);
    octray_cast_closest(&chunk->query->view, batch, spots, distances);
    if (!octray_keep_going(batch->host, error))
        return false;
    query_describe(chunk, spots);
    for (size_t i = 0; (table->depth || table->front) && i < batch->count; i++)
        describe_approach(chunk, i, job->cull, &batch->rays[i], &spots[i], distances[i]);
    return true;
}

static bool cast_any(const casting *job, const octray_batch *batch, query_chunk *chunk,
                     void *scratch, octray_error *error) {
    (void)job, (void)scratch, (void)error;
    octray_cast_any(&chunk->query->view, batch, chunk->table.hit);
    return true;
}

static bool cast_count(const casting *job, const octray_batch *batch, query_chunk *chunk,
                       void *scratch, octray_error *error) {
    (void)job, (void)scratch, (void)error;
    octray_cast_count(&chunk->query->view, batch, chunk->table.count);
    return true;
}

static bool describe_crossings(const octray_batch *batch, const octray_crossings *crossings,
                               query_chunk *chunk, octray_error *error) {
    octray_spot *spots = octray_allocate(batch->host, crossings->count, sizeof *spots, error);
    if (!spots)
        return false;
    for (size_t i = 0; i < crossings->count; i++)
        spots[i] = crossings->items[i].spot;
    query_describe(chunk, spots);
    octray_free(batch->host, spots);

    wire_table *table = &chunk->table;
    for (size_t i = 0; i < crossings->count; i++) {
        if (!keep_going_at(i, batch->host, error))
            return false;
        const octray_crossing *crossing = &crossings->items[i];
        if (table->ray)
            table->ray[i] = (int32_t)(chunk->first + crossing->ray);
        if (table->distance)
            table->distance[i] = crossing->distance;
        describe_approach(chunk, i, batch->cull, &batch->rays[crossing->ray], &crossing->spot,
                          crossing->distance);
    }
    return true;
}

static bool cast_all(const casting *job, const octray_batch *batch, query_chunk *chunk,
                     void *scratch, octray_error *error) {
    (void)scratch;
    octray_crossings crossings = {0};
    bool ok = octray_cast_all(&chunk->query->view, batch, job->max_hits, &crossings, error) &&
              octray_keep_going(batch->host, error) &&
              query_resize(chunk, crossings.count, error) &&
              describe_crossings(batch, &crossings, chunk, error);
    octray_free(batch->host, crossings.items);
    return ok;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define HIT_DEFAULTS "distance", "point", "normal", "triangle", "barycentric"
#define HIT_FIELDS "hit", "distance", WIRE_SURFACE_FIELDS, "front", "depth"

static const char *const mode_names[] = {"closest", "any", "count", "all", NULL};
static const cast_mode modes[] = {
    {{NAMES(HIT_FIELDS), NAMES("hit", HIT_DEFAULTS), true}, cast_closest},
    {{NAMES("hit"), NAMES("hit"), true}, cast_any},
    {{NAMES("count"), NAMES("count"), false}, cast_count},
    {{NAMES("ray", HIT_FIELDS), NAMES("ray", HIT_DEFAULTS), false}, cast_all},
};

/* A row's scratch holds its ray, then its spot and distance, then whether it has a target. */
enum {
    ANSWER_SIZE = sizeof(octray_spot) + sizeof(double),
    SCRATCH_SIZE = sizeof(octray_ray) + ANSWER_SIZE + sizeof(bool),
};

static bool fill(const void *context, query_chunk *chunk, octray_error *error) {
    const casting *job = context;
    octray_ray *rays = chunk->scratch;
    char *answers = (char *)(rays + chunk->count);
    octray_batch batch = {.cull = job->cull,
                          .skip_self = job->skip_self,
                          .host = chunk->query->call->host,
                          .tolerance = job->tolerance};
    return ray_source_fill(&job->source, chunk, rays,
                           (bool *)(answers + chunk->count * ANSWER_SIZE), &batch, error) &&
           job->mode->cast(job, &batch, chunk, answers, error);
}

static bool read_options(query_state *query, casting *job, octray_error *error) {
    static const char *const sides[] = {"none", "back", "front", NULL};
    int mode = 0, cull = OCTRAY_CULL_NONE;
    wire_value max_hits = query_option(query, "max_hits");
    job->skip_self = false;
    job->max_hits = SIZE_MAX;
    if (!wire_read_choice(query_option(query, "mode"), mode_names, &mode, error) ||
        !wire_read_choice(query_option(query, "cull"), sides, &cull, error) ||
        !wire_read_flag(query_option(query, "skip_self"), &job->skip_self, error) ||
        !wire_read_size(max_hits, 1, &job->max_hits, error) ||
        !query_read_tolerance(query, &job->tolerance, error))
        return false;
    if (job->tolerance > 0 && !job->skip_self)
        return wire_fail(query_option(query, "tolerance"), error, "needs \"skip_self\"");
    job->mode = &modes[mode];
    job->cull = (octray_cull)cull;
    return !wire_given(max_hits) || job->mode->cast == cast_all ||
           wire_fail(max_hits, error, "needs the mode \"all\", not \"%s\"", mode_names[mode]);
}

static bool answer(query_state *query, octray_error *error) {
    casting job;
    if (!read_options(query, &job, error) || !ray_source_open(&job.source, query, error) ||
        !query_choose_fields(query, &job.mode->fields, error))
        return false;
    if (!job.source.from_camera && reply_format_has(&query->layout, "depth"))
        return wire_fail(query_option(query, "fields"), error,
                         "names \"depth\", which needs a camera; other rays have \"distance\"");
    query_job run = {.heading.key = "hits",
                     .count = job.source.count,
                     .rows =
                         job.source.row_length > 0 || job.source.poses ? NULL : &job.source.rows,
                     .void_count = job.source.void_count,
                     .scratch = SCRATCH_SIZE,
                     .ragged = job.mode->cast == cast_all,
                     .tiled = job.mode->cast == cast_closest || job.mode->cast == cast_any,
                     .row_length = job.source.row_length,
                     .fill = fill,
                     .context = &job};
    if (!query_run(query, &run, error))
        return false;
    query->call->rays += run.count;
    return true;
}

bool route_raycast(server_call *call, octray_error *error) {
    static const char *const keys[] = {QUERY_KEYS,  RAY_SOURCE_KEYS, "mode",     "cull",
                                       "skip_self", "tolerance",     "max_hits", NULL};
    return query_serve(call, &(query_route){.keys = keys, .answer = answer, .casts_rays = true},
                       error);
}
