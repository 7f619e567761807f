/* POST /bake, and GET /bake/{id} for how far one has got. */
#include <string.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "math/vec3.h"
#include "server/routes/bake_options.h"
#include "server/routes/handlers.h"
#include "server/routes/model.h"
#include "server/routes/stored.h"
#include "server/state.h"
#include "text/number.h"

typedef struct bake_request {
    query_state query; /* its entry is the mesh, and its view is all that casts shade */
    bake_options options;
    catalog_entry *occluders;
    octray_scene *scene; /* of both, if there are occluders */
    octray_bake_facts facts;
} bake_request;

/* The mesh comes last, so that the occluders keep their indices. */
static bool join_occluders(bake_request *request, const octray_transform *transform,
                           octray_error *error) {
    query_state *query = &request->query;
    const octray_scene_facts *others =
        octray_scene_describe(catalog_entry_scene(request->occluders));
    size_t count = others->instance_count;
    octray_instance *all = arena_allocate(&query->input.arena, count + 1, sizeof *all, error);
    if (!all)
        return false;
    for (size_t i = 0; i < count; i++)
        all[i] = others->instances[i];
    all[count] = (octray_instance){catalog_entry_model(query->entry), *transform};
    request->options.bake.instance = count;
    request->scene = octray_scene_create(all, count + 1, query->call->host, error);
    return request->scene != NULL;
}

/* Pictures are decoded for the entry that owns them, so that the cache charges that one. */
static bool decode_cutouts(server_call *call, catalog_entry *entry, octray_error *error) {
    octray_view own;
    octray_view_init(&own, catalog_entry_scene(entry));
    return catalog_prepare_textures(call->catalog, entry, &own, (texture_needs){.alpha = true},
                                    true, &(texture_faults){0}, call->host, error);
}

static bool open_view(bake_request *request, octray_error *error) {
    static const char *const keys[] = {"mesh", "scene", "instances", NULL};
    query_state *query = &request->query;
    wire_value occluders = query_option(query, "occluders");
    octray_transform transform = octray_transform_identity();
    wire_object target;
    if (!wire_read_transform(query_option(query, "transform"), &transform, error) ||
        (wire_given(occluders) && !(wire_read_object(occluders, keys, &target, error) &&
                                    query_acquire(query, &target, &request->occluders, error) &&
                                    join_occluders(request, &transform, error))) ||
        !query_open_view(query, request->scene ? request->scene : catalog_entry_scene(query->entry),
                         error))
        return false;
    query->view.transform = request->scene ? octray_transform_identity() : transform;
    return !query->alpha ||
           ((!request->occluders || decode_cutouts(query->call, request->occluders, error)) &&
            query_prepare_textures(query->call, query->entry, &query->view,
                                   (texture_needs){.alpha = true}, &query->input, error));
}

/* A vector's -1 to 1 become 0 to 1. */
static float as_color(float value, size_t channels) {
    return channels == 3 ? 0.5F * value + 0.5F : value;
}

/* In place, as the whole numbers are shorter than the floats. */
static char *encode_png(const bake_request *request, float *texels, size_t *size,
                        octray_error *error) {
    const bake_options *options = &request->options;
    const octray_host *host = request->query.call->host;
    size_t channels = octray_bake_channels(options->bake.map), bytes = options->bits / 8;
    double full = options->bits == 8 ? UINT8_MAX : UINT16_MAX;
    for (size_t i = 0; i < options->atlas.width * options->atlas.height * channels; i++) {
        uint16_t level = (uint16_t)(clamp(as_color(texels[i], channels), 0, 1) * full + 0.5);
        if (!keep_going_at(i, host, error))
            return NULL;
        if (bytes == 1)
            ((uint8_t *)texels)[i] = (uint8_t)level;
        else
            memcpy((char *)texels + i * bytes, &level, sizeof level);
    }
    return export_png(texels, options->atlas.width, options->atlas.height,
                      channels == 3 ? EXPORT_RGB : EXPORT_GREY, options->bits, size, host, error);
}

static bool export_model(bake_request *request, const export_bake *baked, octray_error *error) {
    query_state *query = &request->query;
    return model_reply_baked(query->call, query->entry, &query->input, baked,
                             request->options.format == BAKE_PLY, error);
}

/* Takes over the texels. */
static bool reply_with_texture(bake_request *request, float *texels, octray_error *error) {
    const bake_options *options = &request->options;
    server_call *call = request->query.call;
    const size_t shape[] = {options->atlas.height, options->atlas.width,
                            octray_bake_channels(options->bake.map)};
    if (options->format == BAKE_NPY)
        return wire_reply_with_floats(&call->reply, texels, shape, shape[2] > 1 ? 3 : 2, call->host,
                                      error);
    size_t size;
    char *png = encode_png(request, texels, &size, error);
    octray_free(call->host, texels);
    if (png && options->format == BAKE_PNG) {
        call->reply.content_type = "image/png";
        return wire_reply_append(&call->reply, (wire_piece){png, size, png}, call->host, error);
    }
    bool ok = png && export_model(request,
                                  &(export_bake){{png, png + size},
                                                 options->atlas.uv_set,
                                                 .parts = options->bake.parts},
                                  error);
    octray_free(call->host, png);
    return ok;
}

static bool bake_texture(bake_request *request, octray_error *error) {
    const bake_options *options = &request->options;
    query_state *query = &request->query;
    const octray_host *host = query->call->host;
    float *texels =
        octray_allocate(host, options->atlas.width * options->atlas.height,
                        octray_bake_channels(options->bake.map) * sizeof *texels, error);
    bool ok =
        texels &&
        octray_bake_texture(&query->view, &options->bake, &options->atlas, texels, &request->facts,
                            host, error) &&
        (request->facts.overlap == 0 ||
         wire_input_warn(&query->input, error,
                         "the UVs overlap on %.3g%% of the texels in use, which show only the "
                         "first triangle there; bake another UV set, some groups, or vertices",
                         100 * request->facts.overlap));
    query_end_phase(query, PHASE_COMPUTE);
    if (ok)
        return reply_with_texture(request, texels, error);
    octray_free(host, texels);
    return false;
}

static bool bake_vertices(bake_request *request, octray_error *error) {
    query_state *query = &request->query;
    const octray_bake *bake = &request->options.bake;
    size_t count = 3 * octray_model_mesh(catalog_entry_model(query->entry))->triangle_count;
    size_t channels = octray_bake_channels(bake->map);
    float *colors = arena_allocate(&query->input.arena, count, 3 * sizeof *colors, error);
    if (!colors ||
        !octray_bake_corners(&query->view, bake, colors, &request->facts, query->call->host, error))
        return false;
    query_end_phase(query, PHASE_COMPUTE);
    /* From the end, since a grey grows to three channels in place. */
    for (size_t i = 3 * count; i-- > 0;)
        colors[i] = as_color(colors[channels == 3 ? i : i / 3], channels);
    return export_model(request,
                        &(export_bake){.corners = (const float(*)[3])colors,
                                       .is_light = bake->map == OCTRAY_BAKE_OCCLUSION},
                        error);
}

static void note_progress(void *context, size_t done, size_t total) {
    progress_entry *progress = context;
    progress->total = total;
    progress->done = done;
}

static bool run(bake_request *request, octray_error *error) {
    server_call *call = request->query.call;
    progress_entry progress = {.request_id = call->request_id};
    request->options.bake.report = note_progress;
    request->options.bake.context = &progress;
    query_end_phase(&request->query, PHASE_DECODE);
    progress_add(&call->server->bakes, &progress);
    bool ok = (request->options.onto_texture ? bake_texture : bake_vertices)(request, error);
    progress_withdraw(&call->server->bakes, &progress);
    request->options.bake.context = NULL;
    if (!ok)
        return false;
    call->points += request->facts.spots;
    call->rays += request->facts.rays;
    char reach[NUMBER_MAX_LENGTH + 1];
    *number_print_double(reach, request->facts.max_distance) = '\0';
    return wire_reply_add_header(&call->reply, "X-Octray-Max-Distance", reach, call->host, error) &&
           wire_input_report(&request->query.input, &call->reply, error);
}

bool route_bake(server_call *call, octray_error *error) {
    static const char *const keys[] = {"mesh",  "transform", "exclude", "occluders",
                                       "alpha", BAKE_KEYS,   NULL};
    bake_request request = {.query = {.call = call, .clock = clock_seconds()}};
    query_state *query = &request.query;
    bool ok = wire_input_open(&query->input, &call->request, keys, call->host, error) &&
              wire_require(query_option(query, "mesh"), error) &&
              query_acquire(query, &query->input.options, &query->entry, error) &&
              bake_read_options(query, &request.options, error) && open_view(&request, error) &&
              run(&request, error);
    octray_view_finish(&query->view, call->host);
    octray_scene_destroy(request.scene);
    catalog_release(call->catalog, request.occluders);
    catalog_release(call->catalog, query->entry);
    wire_input_close(&query->input, ok ? NULL : error);
    query_end_phase(query, ok ? PHASE_ENCODE : PHASE_DECODE);
    return ok;
}

/* The key "mesh" is only there for a proxy to choose the replica by. */
bool route_bake_progress(server_call *call, octray_error *error) {
    static const char *const keys[] = {"mesh", NULL};
    wire_input input;
    size_t done, total;
    bool ok = stored_open_query(call, keys, &input, error);
    wire_input_close(&input, NULL);
    if (!ok)
        return false;
    if (!progress_read(&call->server->bakes, call->id, &done, &total))
        return octray_fail(error, OCTRAY_NOT_FOUND, "no running bake has the request ID \"%.80s\"",
                           call->id);
    text_writer writer = writer_growing(call->host, error);
    json_open(&writer, NULL, '{');
    json_put_integer(&writer, "done", (int64_t)done);
    json_put_integer(&writer, "total", (int64_t)total);
    json_close(&writer, '}');
    return stored_reply_json(call, &writer);
}
