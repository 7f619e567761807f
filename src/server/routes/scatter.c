/* POST /scatter. */
#include "server/routes/handlers.h"
#include "server/routes/scatter_options.h"

#define DEFAULT_FIELDS "point", "normal", "triangle", "barycentric"

static const char *const offered[] = {WIRE_SURFACE_FIELDS, "id", "rotation", "scale", NULL};
static const char *const plain_defaults[] = {DEFAULT_FIELDS, NULL};
static const char *const oriented_defaults[] = {DEFAULT_FIELDS, "rotation", "scale", NULL};

static bool fill(const void *context, query_chunk *chunk, octray_error *error) {
    (void)error;
    const octray_scatter *scatter = context;
    wire_table *table = &chunk->table;
    octray_spot *spots = chunk->scratch;
    octray_scatter_read(scatter, chunk->first, chunk->count, spots, table->id);
    query_describe(chunk, spots);
    if (table->rotation || table->scale)
        octray_scatter_orient(scatter, spots, chunk->count, table->rotation, table->scale);
    return true;
}

static bool reply_with(query_state *query, const octray_scatter *scatter, octray_error *error) {
    const octray_scatter_facts *facts = octray_scatter_describe(scatter);
    if (facts->warning && !wire_input_warn(&query->input, error, "%s", facts->warning))
        return false;
    wire_summary summary = {facts->area, query->input.warnings, query->input.warning_count};
    query_job job = {.heading = {.key = "points", .summary = &summary},
                     .count = facts->count,
                     .scratch = sizeof(octray_spot),
                     .fill = fill,
                     .context = scatter};
    if (!query_run(query, &job, error))
        return false;
    query->call->points += facts->count;
    return true;
}

static bool answer(query_state *query, octray_error *error) {
    octray_scatter_options options;
    bool oriented = wire_given(query_option(query, "orient"));
    query_fields fields = {offered, oriented ? oriented_defaults : plain_defaults, false};
    if (!scatter_read_options(query, &options, error))
        return false;
    query->casts_rays = options.exposed;
    if (!query_choose_fields(query, &fields, error))
        return false;
    query_end_phase(query, PHASE_DECODE);
    octray_scatter *scatter =
        octray_scatter_create(&query->view, &options, query->call->host, error);
    query_end_phase(query, PHASE_COMPUTE);
    bool ok = scatter && reply_with(query, scatter, error);
    octray_scatter_destroy(scatter, query->call->host);
    return ok;
}

bool route_scatter(server_call *call, octray_error *error) {
    static const char *const keys[] = {QUERY_KEYS, SCATTER_KEYS, NULL};
    return query_serve(call, &(query_route){.keys = keys, .answer = answer}, error);
}
