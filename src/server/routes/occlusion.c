/* POST /occlusion. One point may have millions of samples, so the library shares the rays out among
 * the workers first, and the rows are written afterwards. */
#include <math.h>
#include <string.h>

#include "math/srgb.h"
#include "math/vec3.h"
#include "octray/occlusion.h"
#include "server/query/query.h"
#include "server/routes/handlers.h"
#include "server/routes/occlusion_mesh.h"
#include "server/routes/sky_options.h"

/* Their squares must stay finite. */
static const wire_range coordinate = {.min = -1e100, .max = 1e100};

/* A row is an `octray_sensor`. */
static const wire_shape shape = {
    .option = "points",
    .parts =
        {{.key = "point", .width = 3, .range = &coordinate, .plain = true},
         {.key = "normal", .option = "normals", .width = 3, .range = &wire_finite, .plain = true}},
    .takes_replies = true,
    .takes_void = true,
};

typedef struct occlusion_bake {
    size_t first, count;
    bool of_vertices;
    double *occlusion, *sky_view; /* each is NULL unless a field needs it */
    uint8_t *visible;
    wire_field visible_field;
    baked_mesh mesh; /* has no rows unless the reply is a whole mesh */
    /* For vertices, each of these is NULL unless a field needs it. */
    octray_sensor *sensors;
    double (*bent_normals)[3];
    int32_t *instances;
    float (*colors)[4]; /* of the vertices, before the bake; given points are white */
} occlusion_bake;

static bool read_range(const query_state *query, occlusion_bake *bake, octray_error *error) {
    wire_value range = query_option(query, "range");
    if (wire_given(range) && !bake->of_vertices)
        return wire_fail(range, error,
                         "chooses vertices, and cannot be given together with points");
    return query_read_range(query, "vertices", &bake->first, &bake->count, error);
}

static bool choose_fields(query_state *query, bool of_vertices, bool as_mesh, octray_error *error) {
#define POINT_FIELDS "occlusion", "bent_normal", "point", "normal", "color", "sky_view", "visible"
    static const char *const of_point[] = {POINT_FIELDS, NULL};
    static const char *const of_vertex[] = {POINT_FIELDS, "instance", NULL};
    const char *defaults[] = {"occlusion", of_vertices && query->on_scene ? "instance" : NULL,
                              NULL};
    query_fields fields = {of_vertices ? of_vertex : of_point, defaults, false};
    if (!query_choose_fields(query, &fields, error))
        return false;
    if (query->layout.format == WIRE_PLY) {
        reply_format asked = query->layout;
        query->layout.field_count = 0;
        reply_format_add(&query->layout, "point");
        reply_format_add(&query->layout, "color");
        if (as_mesh && query_has_attribute(query, offsetof(octray_mesh, normals)))
            reply_format_add(&query->layout, "normal");
        if (as_mesh && query_has_attribute(query, offsetof(octray_mesh, uvs)))
            reply_format_add(&query->layout, "uv");
        for (size_t i = 0; i < asked.field_count; i++)
            reply_format_add(&query->layout, asked.fields[i]->name);
    }
    return true;
}

static bool sense_points(wire_rows *rows, occlusion_bake *bake, octray_error *error) {
    bake->sensors = (octray_sensor *)wire_rows_load(rows, error);
    for (size_t row = 0; bake->sensors && row < bake->count; row++)
        if (vec3_max_abs(vec3_load(bake->sensors[row].normal)) == 0)
            return wire_rows_fail(rows, row, "normal", error, "must not be zero");
    return bake->sensors != NULL;
}

/* Sets `*column`, the address of a pointer, to room for every row if the reply has the field. */
static bool add_column(query_state *query, const char *field, size_t count, size_t size,
                       void *column, octray_error *error) {
    if (!reply_format_has(&query->layout, field))
        return true;
    void *room = arena_allocate(&query->input.arena, count, size, error);
    memcpy(column, &room, sizeof room);
    return room != NULL;
}

static bool describe_vertices(query_state *query, occlusion_bake *bake, octray_error *error) {
    const reply_format *layout = &query->layout;
    size_t count = bake->count;
    if (!add_column(query, "color", count, sizeof *bake->colors, &bake->colors, error))
        return false;
    if (bake->colors)
        occlusion_mesh_colors(query->view.scene, bake->first, count, layout->format == WIRE_PLY,
                              bake->colors);
    if (!reply_format_has(layout, "point") && !reply_format_has(layout, "normal") &&
        !reply_format_has(layout, "instance"))
        return true;
    bake->sensors = arena_allocate(&query->input.arena, count, sizeof *bake->sensors, error);
    return bake->sensors &&
           add_column(query, "instance", count, sizeof *bake->instances, &bake->instances, error) &&
           octray_sense_vertices(&query->view, bake->first, count, bake->sensors, bake->instances,
                                 query->call->host, error);
}

static bool size_visible(query_state *query, const octray_sky *sky, occlusion_bake *bake,
                         octray_error *error) {
    if (!reply_format_has(&query->layout, "visible"))
        return true;
    reply_format_size_bits(&query->layout, sky->samples, &bake->visible_field);
    return sky->directions || wire_fail(query_option(query, "fields"), error,
                                        "names \"visible\", which needs \"directions\"");
}

/* Beside given directions, `sky_view` takes samples of its own. */
static size_t rays_per_row(const query_state *query, const octray_sky *sky) {
    bool samples_too = sky->directions && reply_format_has(&query->layout, "sky_view");
    return sky->samples + (samples_too ? SKY_DEFAULT_SAMPLES : 0);
}

static bool measure(query_state *query, const octray_sky *sky, const occlusion_bake *bake,
                    octray_sky_columns columns, octray_error *error) {
    const octray_host *host = query->call->host;
    if (!bake->of_vertices)
        return octray_measure_sky(&query->view, sky, bake->sensors, bake->count, &columns, host,
                                  error);
    if (!columns.occlusion)
        columns.occlusion = arena_allocate(&query->input.arena, bake->count, sizeof(double), error);
    return columns.occlusion && octray_measure_vertex_sky(&query->view, sky, bake->first,
                                                          bake->count, &columns, host, error);
}

static bool compute(query_state *query, const octray_sky *sky, occlusion_bake *bake,
                    octray_error *error) {
    size_t count = bake->count;
    const char *shade = reply_format_has(&query->layout, "color") ? "color" : "occlusion";
    query_end_phase(query, PHASE_DECODE);
    bool ok =
        add_column(query, shade, count, sizeof(double), &bake->occlusion, error) &&
        add_column(query, "bent_normal", count, sizeof(double[3]), &bake->bent_normals, error) &&
        add_column(query, "sky_view", count, sizeof(double), &bake->sky_view, error) &&
        add_column(query, "visible", count, bake->visible_field.width, &bake->visible, error);
    octray_sky_columns columns = {bake->occlusion, bake->bent_normals, bake->sky_view,
                                  bake->visible};
    if (ok && sky->directions && bake->sky_view) {
        octray_sky spread = *sky;
        spread.directions = NULL;
        spread.samples = SKY_DEFAULT_SAMPLES;
        columns.sky_view = NULL;
        ok = measure(query, &spread, bake, (octray_sky_columns){.sky_view = bake->sky_view}, error);
    }
    ok = ok && measure(query, sky, bake, columns, error) &&
         (!bake->of_vertices || describe_vertices(query, bake, error));
    query_end_phase(query, PHASE_COMPUTE);
    return ok;
}

/* For a PLY, the light is taken away in linear terms, as it is in the world. `color` is then the
 * corner's, in sRGB, if that differs from its vertex's. */
static void shade(const occlusion_bake *bake, size_t row, double occlusion, bool as_srgb,
                  bool has_own, double color[4]) {
    for (int channel = 0; channel < 4; channel++) {
        double own = bake->colors ? bake->colors[row][channel] : 1;
        if (has_own && !isnan(color[channel]))
            own = channel < 3 ? srgb_to_linear(color[channel]) : color[channel];
        double lit = own * (1 - occlusion);
        color[channel] = channel == 3 ? own : as_srgb ? srgb_from_linear(lit) : lit;
    }
}

/* A vertex's is unit already. Left as it is, it gives the same bits when it is sent back. */
static vec3 unit_normal(const occlusion_bake *bake, size_t row) {
    vec3 normal = vec3_load(bake->sensors[row].normal);
    return bake->of_vertices ? normal : vec3_direction(normal);
}

/* Gives a mesh's rows the normals, UVs and colours of their corners. */
static void describe_corners(const occlusion_bake *bake, query_chunk *chunk) {
    octray_spot *spots = chunk->scratch;
    for (size_t i = 0; i < chunk->count; i++)
        spots[i] = baked_row_spot(&bake->mesh.rows[chunk->first + i]);
    octray_surface_columns all = chunk->table.surface;
    chunk->table.surface =
        (octray_surface_columns){.smooth_normal = all.normal, .uv = all.uv, .color = all.color};
    query_describe(chunk, spots);
    chunk->table.surface = all;
    for (size_t i = 0; all.uv && i < chunk->count; i++)
        if (isnan(all.uv[i][0]))
            all.uv[i][0] = all.uv[i][1] = 0;
}

static bool fill(const void *context, query_chunk *chunk, octray_error *error) {
    (void)error;
    const occlusion_bake *bake = context;
    wire_table *table = &chunk->table;
    if (bake->mesh.rows)
        describe_corners(bake, chunk);
    for (size_t i = 0; i < chunk->count; i++) {
        size_t row = bake->mesh.rows ? bake->mesh.rows[chunk->first + i].vertex : chunk->first + i;
        bool is_void = !bake->of_vertices && isnan(bake->sensors[row].point[0]);
        double occlusion = is_void || !bake->occlusion ? NAN : bake->occlusion[row];
        size_t width = bake->visible_field.width;
        if (table->visible)
            memcpy(table->visible + i * width, bake->visible + row * width, width);
        if (table->sky_view)
            table->sky_view[i] = is_void ? NAN : bake->sky_view[row];
        if (table->occlusion)
            table->occlusion[i] = occlusion;
        if (table->bent_normal)
            vec3_store(table->bent_normal[i],
                       is_void ? (vec3){NAN, NAN, NAN} : vec3_load(bake->bent_normals[row]));
        if (table->surface.point)
            memcpy(table->surface.point[i], bake->sensors[row].point, sizeof(double[3]));
        if (table->surface.normal && (!bake->mesh.rows || isnan(table->surface.normal[i][0])))
            vec3_store(table->surface.normal[i], unit_normal(bake, row));
        if (table->surface.instance)
            table->surface.instance[i] = bake->instances[row];
        if (table->surface.color)
            shade(bake, row, occlusion, chunk->query->layout.format == WIRE_PLY,
                  chunk->first + i != row, table->surface.color[i]);
    }
    return true;
}

static bool reply_with(query_state *query, occlusion_bake *bake, size_t void_count,
                       octray_error *error) {
    bool as_mesh = bake->mesh.rows != NULL;
    query_job job = {
        .heading = {.key = "points", .ply_elements = as_mesh ? bake->mesh.header : NULL},
        .count = as_mesh ? bake->mesh.row_count : bake->count,
        .void_count = void_count,
        .scratch = as_mesh ? sizeof(octray_spot) : 0,
        .fill = fill,
        .context = bake};
    return query_run(query, &job, error) &&
           (!as_mesh || baked_mesh_append_faces(&bake->mesh, query, error));
}

static bool answer(query_state *query, octray_error *error) {
    octray_sky sky;
    wire_rows rows;
    if (!sky_read_options(query, &sky, error) ||
        !wire_rows_open(&rows, &query->input, &shape, error))
        return false;
    occlusion_bake bake = {
        .count = rows.given ? rows.count : octray_count_vertices(query->view.scene),
        .of_vertices = !rows.given,
    };
    bool as_mesh = bake.of_vertices && query->layout.format == WIRE_PLY &&
                   !wire_given(query_option(query, "range"));
    octray_transmittance *transmittance = NULL;
    bool ok = read_range(query, &bake, error) &&
              choose_fields(query, bake.of_vertices, as_mesh, error) &&
              size_visible(query, &sky, &bake, error) &&
              query_check_size(query, bake.count, rays_per_row(query, &sky), error) &&
              sky_read_transmittance(query, &transmittance, error);
    sky.transmittance = transmittance;
    ok = ok && (!as_mesh || baked_mesh_init(&bake.mesh, query, error)) &&
         (bake.of_vertices || sense_points(&rows, &bake, error)) &&
         compute(query, &sky, &bake, error) && reply_with(query, &bake, rows.void_count, error);
    octray_transmittance_destroy(transmittance, query->call->host);
    baked_mesh_finish(&bake.mesh, query->call->host);
    if (ok) {
        query->call->points += bake.count;
        query->call->rays += bake.count * rays_per_row(query, &sky);
    }
    return ok;
}

bool route_occlusion(server_call *call, octray_error *error) {
    static const char *const keys[] = {QUERY_KEYS,      "input",   "points",    "normals",
                                       "samples",       "seed",    "cosine",    "max_distance",
                                       "directions",    "weights", "tolerance", "range",
                                       "transmittance", "up",      NULL};
    return query_serve(call, &(query_route){.keys = keys, .answer = answer, .casts_rays = true},
                       error);
}
