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

enum {
    DEFAULT_SAMPLES = 256
};

/* Their squares, and their sums, must stay finite. */
static const wire_range coordinate = {.min = -1e100, .max = 1e100}, weight = {.max = 1e100};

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
    double *occlusion;
    baked_mesh mesh; /* has no rows unless the reply is a whole mesh */
    /* For vertices, each of these is NULL unless a field needs it. */
    octray_sensor *sensors;
    double (*bent_normals)[3];
    int32_t *instances;
    float (*colors)[4]; /* of the vertices, before the bake; given points are white */
} occlusion_bake;

static bool is_zero(const double vector[3]) {
    return vector[0] == 0 && vector[1] == 0 && vector[2] == 0;
}

static bool read_directions(wire_value value, octray_sky *sky, octray_error *error) {
    double *numbers;
    if (!wire_read_numbers(value, 3, &wire_finite, &numbers, &sky->samples, error))
        return false;
    if (sky->samples == 0)
        return wire_fail(value, error, "must hold at least one direction");
    sky->directions = (const double(*)[3])numbers;
    for (size_t i = 0; i < sky->samples; i++)
        if (is_zero(sky->directions[i])) {
            octray_error_set(error, OCTRAY_INVALID, "direction %zu (from 0) is zero", i);
            if (wire_count(value) == sky->samples)
                octray_error_point_at(error, "/%zu", i);
            return wire_fail_at(value, error);
        }
    return true;
}

static bool read_weights(wire_value value, octray_sky *sky, octray_error *error) {
    double *weights;
    size_t count;
    if (!wire_given(value))
        return true;
    if (!wire_read_numbers(value, 1, &weight, &weights, &count, error))
        return false;
    if (count != sky->samples)
        return wire_fail(value, error, "must have a number for each of the %zu directions, not %zu",
                         sky->samples, count);
    sky->weights = weights;
    for (size_t i = 0; i < count; i++)
        if (weights[i] > 0)
            return true;
    return wire_fail(value, error, "must not all be 0");
}

static bool read_sky(const query_state *query, octray_sky *sky, octray_error *error) {
    wire_value samples = query_option(query, "samples"), cosine = query_option(query, "cosine");
    wire_value directions = query_option(query, "directions");
    wire_value weights = query_option(query, "weights");
    *sky = (octray_sky){
        .samples = DEFAULT_SAMPLES, .max_distance = INFINITY, .cosine = !wire_given(directions)};
    if (!wire_not_both(samples, directions, error) ||
        !wire_read_size(samples, 1, &sky->samples, error) ||
        !wire_read_number(query_option(query, "max_distance"), &wire_distance, &sky->max_distance,
                          error) ||
        !wire_read_seed(query_option(query, "seed"), &sky->seed, error) ||
        !wire_read_flag(cosine, &sky->cosine, error) ||
        !query_read_tolerance(query, &sky->tolerance, error))
        return false;
    if (wire_given(directions))
        return read_directions(directions, sky, error) && read_weights(weights, sky, error);
    if (wire_given(weights))
        return wire_fail(weights, error, "needs \"directions\"");
    return sky->cosine ||
           wire_fail(cosine, error,
                     "can be false only with \"directions\": samples always have it");
}

static bool read_range(const query_state *query, occlusion_bake *bake, octray_error *error) {
    wire_value range = query_option(query, "range");
    double *numbers;
    size_t given;
    if (!wire_given(range))
        return true;
    if (!bake->of_vertices)
        return wire_fail(range, error,
                         "chooses vertices, and cannot be given together with points");
    if (!wire_read_numbers(range, 1, &(wire_range){0, 0x1p53, .whole = true}, &numbers, &given,
                           error))
        return false;
    if (given != 2)
        return wire_fail(range, error, "must be [first, count]");
    if (numbers[0] + numbers[1] > (double)bake->count)
        return wire_fail(range, error, "ends after %.0f vertices, but there are %zu",
                         numbers[0] + numbers[1], bake->count);
    bake->first = (size_t)numbers[0];
    bake->count = (size_t)numbers[1];
    return true;
}

static bool choose_fields(query_state *query, bool of_vertices, bool as_mesh, octray_error *error) {
#define POINT_FIELDS "occlusion", "bent_normal", "point", "normal", "color"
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
        if (is_zero(bake->sensors[row].normal))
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

static bool compute(query_state *query, const octray_sky *sky, occlusion_bake *bake,
                    octray_error *error) {
    const octray_host *host = query->call->host;
    query_end_phase(query, PHASE_DECODE);
    bake->occlusion = arena_allocate(&query->input.arena, bake->count, sizeof(double), error);
    bool ok = bake->occlusion && add_column(query, "bent_normal", bake->count,
                                            sizeof *bake->bent_normals, &bake->bent_normals, error);
    if (ok && bake->of_vertices)
        ok = octray_occlude_vertices(&query->view, sky, bake->first, bake->count, bake->occlusion,
                                     bake->bent_normals, host, error) &&
             describe_vertices(query, bake, error);
    else if (ok)
        ok = octray_occlude(&query->view, sky, bake->sensors, bake->count, bake->occlusion,
                            bake->bent_normals, host, error);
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
        double occlusion = is_void ? NAN : bake->occlusion[row];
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
    if (!read_sky(query, &sky, error) || !wire_rows_open(&rows, &query->input, &shape, error))
        return false;
    occlusion_bake bake = {
        .count = rows.given ? rows.count : octray_count_vertices(query->view.scene),
        .of_vertices = !rows.given,
    };
    bool as_mesh = bake.of_vertices && query->layout.format == WIRE_PLY &&
                   !wire_given(query_option(query, "range"));
    bool ok =
        read_range(query, &bake, error) && choose_fields(query, bake.of_vertices, as_mesh, error) &&
        query_check_size(query, bake.count, sky.samples, error) &&
        (!as_mesh || baked_mesh_init(&bake.mesh, query, error)) &&
        (bake.of_vertices || sense_points(&rows, &bake, error)) &&
        compute(query, &sky, &bake, error) && reply_with(query, &bake, rows.void_count, error);
    baked_mesh_finish(&bake.mesh, query->call->host);
    if (ok) {
        query->call->points += bake.count;
        query->call->rays += bake.count * sky.samples;
    }
    return ok;
}

bool route_occlusion(server_call *call, octray_error *error) {
    static const char *const keys[] = {
        QUERY_KEYS,     "input",      "points",  "normals",   "samples", "seed", "cosine",
        "max_distance", "directions", "weights", "tolerance", "range",   NULL};
    return query_serve(call, &(query_route){.keys = keys, .answer = answer, .casts_rays = true},
                       error);
}
