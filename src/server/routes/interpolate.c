/* POST /interpolate. */
#include <math.h>

#include "server/query/query.h"
#include "server/routes/handlers.h"

/* Keeps their sum finite. */
static const wire_range weight_range = {.min = -1e300, .max = 1e300};

/* Working out the third weight in float32 can leave it this far below zero. */
static const double rounded_share = -1e-6;

static const wire_shape shape = {
    .option = "points",
    .parts = {{"triangle", "triangles", 1, &wire_index, .plain = true},
              {"barycentric", "barycentrics", 3, &weight_range, .plain = true},
              {"instance", "instance", 1, &wire_index, .optional = true}},
    .takes_replies = true,
    .takes_void = true,
};

/* As the shape's parts lie in a row. */
typedef struct input_row {
    double triangle, weights[3], instance;
} input_row;

static const query_fields fields = {
    .offered = (const char *const[]){WIRE_SURFACE_FIELDS, NULL},
    .defaults = (const char *const[]){"point", "normal", NULL},
    .can_miss = true,
};

static bool find_spot(const octray_scene_facts *scene, const wire_rows *rows, size_t index,
                      const input_row *row, octray_spot *spot, octray_error *error) {
    if (isnan(row->triangle)) {
        *spot = (octray_spot){-1, -1, NAN, NAN};
        return true;
    }
    if (isnan(row->instance) && scene->instance_count != 1)
        return wire_rows_fail(rows, index, "instance", error,
                              "is missing, and the scene has %zu instances", scene->instance_count);
    size_t instance = isnan(row->instance) ? 0 : (size_t)row->instance;
    if (instance >= scene->instance_count)
        return wire_rows_fail(rows, index, "instance", error, "is %zu, but there are %zu, from 0",
                              instance, scene->instance_count);
    size_t triangle_count = octray_model_mesh(scene->instances[instance].model)->triangle_count;
    if (row->triangle >= (double)triangle_count)
        return wire_rows_fail(rows, index, "triangle", error,
                              "is %.0f, but the mesh has %zu triangles, from 0", row->triangle,
                              triangle_count);
    const double *w = row->weights;
    double sum = w[0] + w[1] + w[2], least = rounded_share * sum;
    if (!(sum > 0 && w[0] >= least && w[1] >= least && w[2] >= least))
        return wire_rows_fail(rows, index, "barycentric", error,
                              "is [%g,%g,%g], but weights must not be negative or all zero", w[0],
                              w[1], w[2]);
    /* Weights that add up to 1 but for rounding stay as they are, and so give the same bits. */
    if (fabs(sum - 1) <= 0x1p-51)
        sum = 1;
    *spot = (octray_spot){(int32_t)instance, (int32_t)row->triangle, w[1] / sum, w[2] / sum};
    return true;
}

static bool fill(const void *context, query_chunk *chunk, octray_error *error) {
    const octray_scene_facts *scene = octray_scene_describe(chunk->query->view.scene);
    const input_row *input = (const input_row *)chunk->input;
    octray_spot *spots = chunk->scratch;
    for (size_t i = 0; i < chunk->count; i++)
        if (!find_spot(scene, context, chunk->first + i, &input[i], &spots[i], error))
            return false;
    query_describe(chunk, spots);
    return true;
}

static bool answer(query_state *query, octray_error *error) {
    wire_rows rows;
    if (!wire_rows_open(&rows, &query->input, &shape, error) ||
        !(rows.given || wire_require(query_option(query, "triangles"), error)) ||
        !query_choose_fields(query, &fields, error))
        return false;
    query->layout.hides_hits = true;
    query_job job = {.heading.key = "points",
                     .count = rows.count,
                     .rows = &rows,
                     .scratch = sizeof(octray_spot),
                     .fill = fill,
                     .context = &rows};
    if (!query_run(query, &job, error))
        return false;
    query->call->points += rows.count;
    return true;
}

bool route_interpolate(server_call *call, octray_error *error) {
    static const char *const keys[] = {QUERY_KEYS,     "input",    "points", "triangles",
                                       "barycentrics", "instance", NULL};
    return query_serve(call, &(query_route){.keys = keys, .answer = answer}, error);
}
