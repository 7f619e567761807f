/* POST /nearest */
#include <math.h>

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

static const query_fields fields = {
    .offered = (const char *const[]){"hit", "distance", "inside", "signed_distance", "winding",
                                     WIRE_SURFACE_FIELDS, NULL},
    .defaults = (const char *const[]){"hit", "distance", "point", "normal", "triangle",
                                      "barycentric", NULL},
    .can_miss = true,
};

typedef struct nearest_job {
    double max_distance;
    octray_winding *solid, *as_wound; /* each is NULL unless a field needs it */
} nearest_job;

static void write_distances(wire_table *table, const double *distances, const bool *inside) {
    for (size_t row = 0; table->distance && row < table->row_count; row++)
        table->distance[row] = distances[row];
    for (size_t row = 0; table->winding && row < table->row_count; row++)
        table->winding[row] = table->hit[row] ? table->winding[row] : NAN;
    for (size_t row = 0; inside && row < table->row_count; row++) {
        bool within = table->hit[row] && distances[row] > 0 && inside[row];
        if (table->inside)
            table->inside[row] = within;
        if (table->signed_distance)
            table->signed_distance[row] = !table->hit[row] ? NAN
                                          : within         ? -distances[row]
                                                           : distances[row];
    }
}

static bool fill(const void *context, query_chunk *chunk, octray_error *error) {
    const nearest_job *job = context;
    const octray_host *host = chunk->query->call->host;
    const double(*points)[3] = (const double(*)[3])chunk->input;
    octray_spot *spots = chunk->scratch;
    double *distances = (double *)(spots + chunk->count);
    bool *inside = job->solid ? (bool *)(distances + chunk->count) : NULL;

    octray_find_nearest(&chunk->query->view, points, chunk->count, job->max_distance, spots,
                        distances, host);
    if (inside)
        octray_find_inside(job->solid, points, chunk->count, inside, host);
    if (job->as_wound)
        octray_find_winding(job->as_wound, points, chunk->count, chunk->table.winding, host);
    if (!octray_keep_going(host, error))
        return false;
    query_describe(chunk, spots);
    write_distances(&chunk->table, distances, inside);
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

static bool answer(query_state *query, octray_error *error) {
    nearest_job job = {.max_distance = INFINITY};
    wire_rows rows;
    bool ok = wire_read_number(query_option(query, "max_distance"), &wire_distance,
                               &job.max_distance, error) &&
              wire_rows_open(&rows, &query->input, &shape, error) &&
              (rows.given || wire_require(query_option(query, "points"), error)) &&
              query_choose_fields(query, &fields, error) && prepare_sides(query, &job, error) &&
              query_run(query,
                        &(query_job){.heading.key = "points",
                                     .count = rows.count,
                                     .rows = &rows,
                                     .scratch = sizeof(octray_spot) + sizeof(double) + sizeof(bool),
                                     .fill = fill,
                                     .context = &job},
                        error);
    octray_winding_destroy(job.solid, query->call->host);
    octray_winding_destroy(job.as_wound, query->call->host);
    if (ok)
        query->call->points += rows.count;
    return ok;
}

bool route_nearest(server_call *call, octray_error *error) {
    static const char *const keys[] = {QUERY_KEYS, "input", "points", "max_distance", NULL};
    return query_serve(call, &(query_route){.keys = keys, .answer = answer}, error);
}
