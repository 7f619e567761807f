/* What all queries share: the target, the options that shape a reply, and the run from rows in to
 * bytes out. A query's route reads its own options and says how to answer a chunk of rows:
 *
 *     static bool answer(query_state *query, octray_error *error) {
 *         wire_rows rows;
 *         return wire_rows_open(&rows, &query->input, &shape, error) &&
 *                query_choose_fields(query, &fields, error) &&
 *                query_run(query, &(query_job){.heading.key = "points", .rows = &rows,
 *                                              .count = rows.count, .fill = fill}, error);
 *     }
 */
#ifndef SERVER_QUERY_QUERY_H
#define SERVER_QUERY_QUERY_H

#include "catalog/textures.h"
#include "server/routes/call.h"
#include "wire/reply/encode.h"
#include "wire/request/rows.h"

/* A route's keys start with these. One that can take its rows as the body adds "input". */
#define QUERY_KEYS                                                                                 \
    "mesh", "scene", "instances", "exclude", "transform", "fields", "format", "precision",         \
        "vectors", "alpha"

typedef struct query_state {
    server_call *call;
    wire_input input;
    octray_view view; /* moved, and with its exclusions */
    bool on_scene;    /* as opposed to one mesh */
    bool casts_rays;  /* the route's, which it may change until it chooses its fields */
    bool alpha;       /* the option: those rays pass through cut-outs */
    reply_format layout;
    catalog_entry *entry;
    double clock; /* when the current phase began */
} query_state;

typedef struct query_route {
    const char *const *keys; /* ends in NULL */
    bool (*answer)(query_state *query, octray_error *error);
    bool casts_rays;
} query_route;

/* All that a query's `route_handler` has to call. */
bool query_serve(server_call *call, const query_route *route, octray_error *error);

/* The steps of that, for a route whose reply is no table. `target` has "mesh", or "scene",
 * "instances" or both, and the view gets the options "transform", "alpha" and "exclude". */
bool query_acquire(query_state *query, const wire_object *target, catalog_entry **entry,
                   octray_error *error);
bool query_open_view(query_state *query, const octray_scene *scene, octray_error *error);

/* The stored thing whose ID is `name`. The caller releases it. */
bool query_acquire_stored(query_state *query, catalog_kind kind, wire_value name,
                          catalog_entry **entry, octray_error *error);

/* `list` has the groups' names. */
bool query_hide_groups(query_state *query, octray_view *view, wire_value list, octray_error *error);

static inline wire_value query_option(const query_state *query, const char *key) {
    return wire_get(&query->input.options, key);
}

/* Both lists end in NULL. On a scene, defaults that have "triangle" gain "instance". */
typedef struct query_fields {
    const char *const *offered, *const *defaults;
    bool can_miss;
} query_fields;

/* Reads the option `fields` into the layout, and gets the surface ready for them and for rays. */
bool query_choose_fields(query_state *query, const query_fields *fields, octray_error *error);

/* For any view of the entry. Pictures that cannot be decoded become the input's warnings. */
bool query_prepare_textures(server_call *call, catalog_entry *entry, octray_view *view,
                            texture_needs needs, wire_input *input, octray_error *error);

/* The `up` that the entry's mesh declares. NULL if it declares none, and for a scene. */
const double *query_declared_up(const catalog_entry *entry);

/* The same if it is the query's default, which it is not under a `transform`. */
const double *query_default_up(const query_state *query);

/* Whether any mesh has values for the attribute at this offset in an `octray_mesh`. */
bool query_has_attribute(const query_state *query, size_t member);

/* Reads the option `tolerance`, as the library takes it: 0 if it is not given. */
bool query_read_tolerance(const query_state *query, double *tolerance, octray_error *error);

/* Reads the option `range`, which narrows `*count` rows of `things` to those from `*first`. */
bool query_read_range(const query_state *query, const char *things, size_t *first, size_t *count,
                      octray_error *error);

/* Charges the time since the last such call to `phase`. Reading options is decoding, so a route
 * that computes before `query_run` calls this before and after. */
void query_end_phase(query_state *query, call_phase phase);

/* A count of rows that is SIZE_MAX if it overflows, which is past every limit. */
static inline size_t query_count_product(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

/* Checks the limits "rows" and "work". `query_run` does so too. */
bool query_check_size(const query_state *query, size_t rows, size_t samples, octray_error *error);

typedef struct query_chunk {
    const query_state *query;
    size_t first, count;
    const double *input; /* `count` rows of the job's `rows` */
    void *scratch;       /* `count` times the job's `scratch` bytes, uninitialised */
    wire_table table;    /* `count` rows to fill */
} query_chunk;

typedef struct query_job {
    wire_heading heading;
    size_t count;
    wire_rows *rows;   /* or NULL */
    size_t void_count; /* of rows that the route has read itself */
    size_t samples;    /* rays that a row costs, if more than one; makes chunks smaller */
    size_t scratch;    /* bytes for each row */
    bool ragged;       /* `fill` calls `query_resize`, since rows out are not rows in */
    bool tiled;        /* rows are quicker in longer runs, where the kernel finds tiles */
    size_t row_length; /* if they are tiled and it is known, so that a chunk has whole strips */
    /* Runs as a task. Of several failures, the one in the first rows is reported. */
    bool (*fill)(const void *context, query_chunk *chunk, octray_error *error);
    const void *context;
} query_job;

/* Decodes, fills and encodes chunk by chunk on the workers, into the call's reply. The route counts
 * its own `rays` and `points`, once this has succeeded. */
bool query_run(query_state *query, const query_job *job, octray_error *error);

/* Fills the table's surface fields and `hit`, from a spot for each of its rows. In a PLY, colours
 * and UVs follow that format's conventions. */
void query_describe(query_chunk *chunk, const octray_spot *spots);

/* Gives a ragged job's chunk a table of `row_count` rows. */
bool query_resize(query_chunk *chunk, size_t row_count, octray_error *error);

#endif
