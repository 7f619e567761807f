/* POST /scatter. */
#include "server/routes/handlers.h"
#include "server/routes/scatter_options.h"

#define DEFAULT_FIELDS "point", "normal", "triangle", "barycentric"

static const char *const offered[] = {
    WIRE_SURFACE_FIELDS, "id", "rotation", "scale", "layer", NULL};
static const char *const plain_defaults[] = {DEFAULT_FIELDS, NULL};
static const char *const oriented_defaults[] = {DEFAULT_FIELDS, "rotation", "scale", NULL};

static bool fill(const void *context, query_chunk *chunk, octray_error *error) {
    (void)error;
    const octray_scatter *scatter = context;
    wire_table *table = &chunk->table;
    octray_spot *spots = chunk->scratch;
    octray_scatter_read(scatter, chunk->first, chunk->count, spots, table->id);
    query_describe(chunk, spots);
    octray_scatter_place(scatter, chunk->first, chunk->count, spots,
                         &(octray_placement_columns){table->layer, table->rotation, table->scale,
                                                     table->surface.point});
    return true;
}

static bool describe_layers(query_state *query, const scatter_request *request,
                            const octray_scatter *scatter, wire_layer *layers,
                            octray_error *error) {
    for (size_t i = 0; i < request->layer_count; i++) {
        const octray_scatter_facts *facts = octray_scatter_describe_layer(scatter, i);
        layers[i] = (wire_layer){request->layers[i].name, request->places[i], facts->count};
        if (facts->warning && !wire_input_warn(&query->input, error, "in the layer \"%s\", %s",
                                               layers[i].name, facts->warning))
            return false;
    }
    return true;
}

static bool reply_with(query_state *query, const scatter_request *request,
                       const octray_scatter *scatter, octray_error *error) {
    const octray_scatter_facts *facts = octray_scatter_describe(scatter);
    wire_layer layers[OCTRAY_MAX_LAYERS];
    if ((facts->warning && !wire_input_warn(&query->input, error, "%s", facts->warning)) ||
        !describe_layers(query, request, scatter, layers, error))
        return false;
    wire_summary summary = {facts->area, query->input.warnings, query->input.warning_count, layers,
                            request->layer_count};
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

static bool answer_with(scatter_sources *sources, octray_error *error) {
    query_state *query = sources->query;
    const octray_host *host = query->call->host;
    scatter_request request;
    if (!scatter_read_request(sources, &request, error))
        return false;
    query_fields fields = {offered, request.is_oriented ? oriented_defaults : plain_defaults,
                           false};
    query->casts_rays = request.casts_rays;
    if (!query_choose_fields(query, &fields, error))
        return false;
    if (request.is_layered && !wire_given(query_option(query, "fields")))
        reply_format_add(&query->layout, "layer");
    query_end_phase(query, PHASE_DECODE);
    octray_scatter *scatter =
        request.is_layered
            ? octray_scatter_create_layers(&query->view, request.layers, request.layer_count,
                                           request.options.region, host, error)
            : octray_scatter_create(&query->view, &request.options, host, error);
    query_end_phase(query, PHASE_COMPUTE);
    if (!scatter)
        scatter_place_error(query, &request, error);
    bool ok = scatter && reply_with(query, &request, scatter, error);
    octray_scatter_destroy(scatter, host);
    return ok;
}

static bool answer(query_state *query, octray_error *error) {
    scatter_sources sources = {.query = query};
    bool ok = answer_with(&sources, error);
    scatter_sources_finish(&sources);
    return ok;
}

bool route_scatter(server_call *call, octray_error *error) {
    static const char *const keys[] = {QUERY_KEYS, SCATTER_KEYS, NULL};
    return query_serve(call, &(query_route){.keys = keys, .answer = answer}, error);
}
