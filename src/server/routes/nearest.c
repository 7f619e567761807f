/* POST /nearest */
#include <math.h>

#include "math/vec3.h"
#include "octray/nearest.h"
#include "server/query/query.h"
#include "server/routes/handlers.h"

/* Distances are found from their squares, which must stay finite. */
static const wire_range coordinate = {.min = -1e100, .max = 1e100};

static const wire_shape shape = {
    .option = "points",
    .parts = {{.key = "point", .width = 3, .range = &coordinate, .plain = true}},
    .takes_replies = true,
    .takes_void = true,
};

#define DEFAULT_FIELDS "hit", "distance", "point", "normal", "triangle", "barycentric"

static const char *const offered[] = {"hit",     "distance",          "inside", "signed_distance",
                                      "winding", WIRE_SURFACE_FIELDS, NULL};
static const char *const plain_defaults[] = {DEFAULT_FIELDS, NULL};
static const char *const truncated_defaults[] = {DEFAULT_FIELDS, "signed_distance", NULL};

typedef struct nearest_job {
    double max_distance, truncate;
    /* No field needs a spot beyond `truncate`, so the search ends there, and is no miss. */
    bool ends_at_truncate;
    bool has_grid;
    octray_grid grid;
    size_t first;                     /* of its points */
    octray_winding *solid, *as_wound; /* each is NULL unless a field needs it */
} nearest_job;

static void write_distances(wire_table *table, const double *distances, const bool *inside,
                            double truncate) {
    for (size_t row = 0; table->distance && row < table->row_count; row++)
        table->distance[row] = distances[row];
    for (size_t row = 0; table->winding && row < table->row_count; row++)
        table->winding[row] = table->hit[row] ? table->winding[row] : NAN;
    for (size_t row = 0; inside && row < table->row_count; row++) {
        bool within = table->hit[row] && distances[row] > 0 && inside[row];
        double clamped = min_double(distances[row], truncate);
        if (table->inside)
            table->inside[row] = within;
        if (table->signed_distance)
            table->signed_distance[row] = !table->hit[row] ? NAN : within ? -clamped : clamped;
    }
}

/* A row's scratch holds its spot, its distance, a grid's clearance and point, and whether it is
 * inside. */
enum {
    SCRATCH_SIZE = sizeof(octray_spot) + 2 * sizeof(double) + sizeof(double[3]) + sizeof(bool)
};

static bool fill(const void *context, query_chunk *chunk, octray_error *error) {
    const nearest_job *job = context;
    const octray_host *host = chunk->query->call->host;
    octray_spot *spots = chunk->scratch;
    double *distances = (double *)(spots + chunk->count);
    double *clearances = distances + chunk->count;
    double(*made)[3] = (double(*)[3])(clearances + chunk->count);
    bool *inside = job->solid ? (bool *)(made + chunk->count) : NULL;
    if (job->has_grid)
        octray_grid_points(&job->grid, job->first + chunk->first, chunk->count, made);
    const double(*points)[3] = (const double(*)[3])(job->has_grid ? *made : chunk->input);

    double reach = job->ends_at_truncate ? job->truncate : job->max_distance;
    (job->has_grid ? octray_find_nearest_along : octray_find_nearest)(
        &chunk->query->view, points, chunk->count, reach, spots, distances, host);
    for (size_t row = 0; inside && job->has_grid && row < chunk->count; row++)
        clearances[row] = min_double(distances[row], reach);
    if (inside && job->has_grid)
        octray_find_inside_clear(job->solid, points, clearances, chunk->count, inside, host);
    else if (inside)
        octray_find_inside(job->solid, points, chunk->count, inside, host);
    if (job->as_wound)
        octray_find_winding(job->as_wound, points, chunk->count, chunk->table.winding, host);
    if (!octray_keep_going(host, error))
        return false;
    query_describe(chunk, spots);
    for (size_t row = 0; job->ends_at_truncate && row < chunk->count; row++)
        chunk->table.hit[row] = !isnan(points[row][0]);
    write_distances(&chunk->table, distances, inside, job->truncate);
    return true;
}

static bool prepare_sides(query_state *query, nearest_job *job, octray_error *error) {
    const reply_format *layout = &query->layout;
    const octray_host *host = query->call->host;
    bool needs_solid =
        reply_format_has(layout, "inside") || reply_format_has(layout, "signed_distance");
    query_end_phase(query, PHASE_DECODE);
    bool ok = (!needs_solid || (job->solid = octray_winding_create(&query->view, host, error))) &&
              (!reply_format_has(layout, "winding") ||
               (job->as_wound = octray_winding_create_as_wound(&query->view, host, error)));
    query_end_phase(query, PHASE_COMPUTE);
    return ok;
}

static bool read_corner(wire_value value, double corner[3], octray_error *error) {
    return wire_require(value, error) && wire_read_vector(value, 3, corner, error) &&
           (vec3_max_abs(vec3_load(corner)) <= coordinate.max ||
            wire_fail(value, error, "must have no coordinate past %g", coordinate.max));
}

static bool read_grid(query_state *query, nearest_job *job, size_t *count, octray_error *error) {
    static const char *const keys[] = {"min", "max", "shape", NULL};
    octray_grid *grid = &job->grid;
    wire_value value = query_option(query, "grid");
    wire_object object;
    if (query->input.kind != WIRE_BODY_OPTIONS)
        return wire_fail(value, error, "cannot be given together with a body of rows");
    if (!wire_not_both(value, query_option(query, "points"), error) ||
        !wire_read_object(value, keys, &object, error))
        return false;
    wire_value min = wire_get(&object, "min"), counts = wire_get(&object, "shape");
    double *numbers;
    size_t axes;
    if (!read_corner(min, grid->min, error) ||
        !read_corner(wire_get(&object, "max"), grid->max, error) || !wire_require(counts, error) ||
        !wire_read_numbers(counts, 1, &(wire_range){1, 0x1p53, .whole = true}, &numbers, &axes,
                           error))
        return false;
    if (axes != 3)
        return wire_fail(counts, error, "must be three numbers: the points along x, y and z");
    *count = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        if (grid->min[axis] > grid->max[axis])
            return wire_fail(min, error, "must not be above max, but is in %c", "xyz"[axis]);
        grid->shape[axis] = (size_t)numbers[axis];
        *count = query_count_product(*count, grid->shape[axis]);
    }
    return query_read_range(query, "points", &job->first, count, error) &&
           query_check_size(query, *count, 1, error);
}

static bool open_points(query_state *query, wire_rows *rows, size_t *count, octray_error *error) {
    if (wire_given(query_option(query, "range")))
        return wire_fail(query_option(query, "range"), error, "needs \"grid\"");
    if (!wire_rows_open(rows, &query->input, &shape, error))
        return false;
    *count = rows->count;
    return rows->given || wire_require(query_option(query, "points"), error);
}

static bool choose_fields(query_state *query, nearest_job *job, octray_error *error) {
    wire_value truncate = query_option(query, "truncate");
    query_fields fields = {offered, wire_given(truncate) ? truncated_defaults : plain_defaults,
                           true};
    if (!wire_read_number(truncate, &wire_positive, &job->truncate, error) ||
        !query_choose_fields(query, &fields, error))
        return false;
    if (!wire_given(truncate))
        return true;
    const reply_format *layout = &query->layout;
    size_t spotless = 1U + reply_format_has(layout, "hit") + reply_format_has(layout, "inside") +
                      reply_format_has(layout, "winding");
    job->ends_at_truncate = job->max_distance == INFINITY && layout->field_count == spotless;
    return reply_format_has(layout, "signed_distance") ||
           wire_fail(truncate, error, "needs the field \"signed_distance\"");
}

static bool answer(query_state *query, octray_error *error) {
    nearest_job job = {INFINITY, INFINITY, .has_grid = wire_given(query_option(query, "grid"))};
    wire_rows rows;
    query_job run = {.heading.key = "points",
                     .rows = job.has_grid ? NULL : &rows,
                     .scratch = SCRATCH_SIZE,
                     .fill = fill,
                     .context = &job};
    bool ok = wire_read_number(query_option(query, "max_distance"), &wire_distance,
                               &job.max_distance, error) &&
              (job.has_grid ? read_grid(query, &job, &run.count, error)
                            : open_points(query, &rows, &run.count, error)) &&
              choose_fields(query, &job, error) && prepare_sides(query, &job, error) &&
              query_run(query, &run, error);
    octray_winding_destroy(job.solid, query->call->host);
    octray_winding_destroy(job.as_wound, query->call->host);
    if (ok)
        query->call->points += run.count;
    return ok;
}

bool route_nearest(server_call *call, octray_error *error) {
    static const char *const keys[] = {QUERY_KEYS, "input", "points",   "max_distance",
                                       "grid",     "range", "truncate", NULL};
    return query_serve(call, &(query_route){.keys = keys, .answer = answer}, error);
}
