/* Running a query. A worker takes a chunk of rows all the way from the request's bytes to the
 * reply's while it is in its cache. */
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "math/srgb.h"
#include "server/query/query.h"
#include "wire/reply/reply_chunks.h"

enum {
    CHUNK_ROWS = 1024,       /* with their columns, they fit a core's second cache */
    TILED_CHUNK_ROWS = 4096, /* a few rows of a picture */
    FEWEST_TILED_CHUNKS = 16,
    RAGGED_CHUNK_ROWS = 256, /* each may become many */
    CHUNK_BITS = 1 << 18,    /* each of which may be a word of text */
    CHUNK_RAYS = 8192,       /* about a millisecond */
};

typedef struct buffer {
    char *bytes;
    size_t capacity;
} buffer;

typedef struct job_run job_run;

/* What one task works in. There are as many as tasks have run at once. */
typedef struct workspace {
    query_chunk chunk; /* first, so that `query_resize` can find the rest */
    job_run *run;
    buffer input, scratch, table, output;
    double seconds[PHASE_COUNT];
    struct workspace *next;
} workspace;

struct job_run {
    query_state *query;
    const query_job *job;
    const octray_host *host;
    const wire_encoding *encoding;
    size_t grain, row_size;
    reply_chunks chunks;
    atomic_size_t rows_out;
    pthread_mutex_t lock;
    workspace *idle;
};

/* What the buffer held is lost. */
static bool make_room(buffer *room, size_t size, const octray_host *host, octray_error *error) {
    if (room->bytes && size <= room->capacity)
        return true;
    octray_free(host, room->bytes);
    *room = (buffer){octray_allocate(host, size, 1, error), size};
    return room->bytes != NULL;
}

static workspace *take_workspace(job_run *run, octray_error *error) {
    pthread_mutex_lock(&run->lock);
    workspace *space = run->idle;
    if (space)
        run->idle = space->next;
    pthread_mutex_unlock(&run->lock);
    return space ? space : octray_allocate_zeroed(run->host, 1, sizeof *space, error);
}

static void return_workspace(job_run *run, workspace *space) {
    pthread_mutex_lock(&run->lock);
    space->next = run->idle;
    run->idle = space;
    pthread_mutex_unlock(&run->lock);
}

/* A PLY's colours are in sRGB, and its v runs up. */
static void conform_to_ply(const octray_scene *scene, const octray_spot *spots, wire_table *table) {
    const octray_instance *instances = octray_scene_describe(scene)->instances;
    for (size_t row = 0; row < table->row_count; row++) {
        if (spots[row].triangle < 0)
            continue;
        const octray_mesh *mesh = octray_model_mesh(instances[spots[row].instance].model);
        double(*sets[])[2] = {table->surface.uv, table->surface.uv1};
        for (size_t i = 0; mesh->v_runs_down && i < 2; i++)
            if (sets[i])
                sets[i][row][1] = 1 - sets[i][row][1];
        for (size_t i = 0; table->surface.color && mesh->colors_are_linear && i < 3; i++)
            table->surface.color[row][i] = srgb_from_linear(table->surface.color[row][i]);
    }
}

void query_describe(query_chunk *chunk, const octray_spot *spots) {
    wire_table *table = &chunk->table;
    for (size_t row = 0; table->hit && row < table->row_count; row++)
        table->hit[row] = spots[row].triangle >= 0;
    octray_surface_describe(&chunk->query->view, spots, table->row_count, &table->surface);
    if (chunk->query->layout.format == WIRE_PLY &&
        (table->surface.uv || table->surface.uv1 || table->surface.color))
        conform_to_ply(chunk->query->view.scene, spots, table);
}

bool query_resize(query_chunk *chunk, size_t row_count, octray_error *error) {
    workspace *space = (workspace *)chunk;
    const reply_format *layout = &chunk->query->layout;
    size_t limit = chunk->query->call->limits->rows;
    if (atomic_fetch_add(&space->run->rows_out, row_count) + row_count > limit)
        return octray_fail_limit(error, "rows", "the reply would pass the limit of %zu rows",
                                 limit);
    if (!make_room(&space->table, wire_table_size(layout, row_count), space->run->host, error))
        return false;
    wire_table_init(&chunk->table, layout, row_count, space->table.bytes);
    return true;
}

static bool decode(workspace *space, octray_error *error) {
    wire_rows *rows = space->run->job->rows;
    query_chunk *chunk = &space->chunk;
    if (!rows)
        return true;
    if (!make_room(&space->input, chunk->count * rows->width * sizeof(double), space->run->host,
                   error))
        return false;
    chunk->input = (double *)space->input.bytes;
    return wire_rows_read(rows, chunk->first, chunk->count, (double *)space->input.bytes, error);
}

/* A kernel that was stopped leaves answers that mean nothing, and must not be encoded. */
static bool compute(workspace *space, octray_error *error) {
    const job_run *run = space->run;
    query_chunk *chunk = &space->chunk;
    if (!make_room(&space->scratch, chunk->count * run->job->scratch, run->host, error))
        return false;
    chunk->scratch = space->scratch.bytes;
    return (run->job->ragged || query_resize(chunk, chunk->count, error)) &&
           run->job->fill(run->job->context, chunk, error) && octray_keep_going(run->host, error);
}

static bool encode(workspace *space, octray_error *error) {
    job_run *run = space->run;
    const query_chunk *chunk = &space->chunk;
    const reply_format *layout = &run->query->layout;
    if (!make_room(&space->output, chunk->table.row_count * run->row_size + WIRE_TEXT_SLACK,
                   run->host, error))
        return false;
    char *start = space->output.bytes, *end = run->encoding->rows(layout, &chunk->table, start);
    return reply_chunks_put(&run->chunks, chunk->first / run->grain, start, end - start, error);
}

static bool run_chunk(void *argument, size_t first, size_t end, octray_error *error) {
    static bool (*const steps[])(workspace *, octray_error *) = {
        [PHASE_DECODE] = decode, [PHASE_COMPUTE] = compute, [PHASE_ENCODE] = encode};
    job_run *run = argument;
    workspace *space = take_workspace(run, error);
    if (!space)
        return false;
    space->run = run;
    space->chunk = (query_chunk){.query = run->query, .first = first, .count = end - first};
    bool ok = true;
    double before = clock_seconds();
    for (call_phase phase = PHASE_DECODE; ok && phase <= PHASE_ENCODE; phase++) {
        ok = steps[phase](space, error);
        double after = clock_seconds();
        space->seconds[phase] += after - before;
        before = after;
    }
    return_workspace(run, space);
    return ok;
}

/* The phases overlap, so each gets the share of the elapsed time that the workers spent on it. */
static void charge_phases(const job_run *run) {
    double spent[PHASE_COUNT] = {0}, total = 0, now = clock_seconds();
    for (const workspace *space = run->idle; space; space = space->next)
        for (call_phase phase = 0; phase < PHASE_COUNT; phase++) {
            spent[phase] += space->seconds[phase];
            total += space->seconds[phase];
        }
    for (call_phase phase = 0; phase < PHASE_COUNT && total > 0; phase++)
        run->query->call->seconds[phase] += (now - run->query->clock) * spent[phase] / total;
    run->query->clock = now;
}

/* A reply whose size is known is refused before any work if memory could not hold it. */
static bool admit_reply(const job_run *run, octray_error *error) {
    const octray_host *host = run->host;
    size_t size = run->job->count * run->row_size;
    if (!run->encoding->binary || run->job->ragged || run->job->count <= run->grain)
        return true;
    if (!host->reserve(host->context, size, error))
        return false;
    host->release(host->context, size);
    return true;
}

static bool assemble_reply(job_run *run, octray_error *error) {
    wire_reply *reply = &run->query->call->reply;
    const char *tail = run->encoding->tail;
    wire_input *input = &run->query->input;
    size_t voids = run->job->void_count + (run->job->rows ? run->job->rows->void_count : 0);
    if (voids > 0 &&
        !wire_input_warn(input, error, "%zu %s no value (NaN, null or a miss), and so no answer",
                         voids, voids == 1 ? "row has" : "rows have"))
        return false;
    bool has_own_header = run->job->heading.summary && run->query->layout.format != WIRE_JSON;
    return (has_own_header || wire_input_report(input, reply, error)) &&
           wire_begin_reply(reply, &run->query->layout, &run->job->heading, run->rows_out,
                            run->host, error) &&
           reply_chunks_drain(&run->chunks, run->encoding->separator, reply, error) &&
           (!tail ||
            wire_reply_append(reply, (wire_piece){tail, strlen(tail), NULL}, run->host, error));
}

static void finish_run(job_run *run) {
    for (workspace *space; (space = run->idle);) {
        run->idle = space->next;
        octray_free(run->host, space->input.bytes);
        octray_free(run->host, space->scratch.bytes);
        octray_free(run->host, space->table.bytes);
        octray_free(run->host, space->output.bytes);
        octray_free(run->host, space);
    }
    reply_chunks_finish(&run->chunks);
}

static size_t grain_of(const query_job *job, const reply_format *layout) {
    if (layout->bit_count > CHUNK_BITS / CHUNK_ROWS)
        return layout->bit_count < CHUNK_BITS ? CHUNK_BITS / layout->bit_count : 1;
    if (job->samples > CHUNK_RAYS / CHUNK_ROWS)
        return job->samples < CHUNK_RAYS ? CHUNK_RAYS / job->samples : 1;
    if (job->tiled && job->row_length > 0 && job->row_length <= TILED_CHUNK_ROWS / 2 &&
        job->count >= (size_t)FEWEST_TILED_CHUNKS * TILED_CHUNK_ROWS)
        return TILED_CHUNK_ROWS / job->row_length * job->row_length;
    if (job->tiled && job->count >= (size_t)FEWEST_TILED_CHUNKS * TILED_CHUNK_ROWS)
        return TILED_CHUNK_ROWS;
    return job->ragged ? RAGGED_CHUNK_ROWS : CHUNK_ROWS;
}

bool query_run(query_state *query, const query_job *job, octray_error *error) {
    if (!query_check_size(query, job->count, job->samples, error))
        return false;
    query_end_phase(query, PHASE_DECODE);
    const wire_encoding *encoding = wire_encoding_of(&query->layout);
    job_run run = {.query = query,
                   .job = job,
                   .host = query->call->host,
                   .encoding = encoding,
                   .grain = grain_of(job, &query->layout),
                   .row_size = encoding->row_size(&query->layout),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    bool ok =
        admit_reply(&run, error) &&
        reply_chunks_init(&run.chunks, (job->count + run.grain - 1) / run.grain, run.host, error) &&
        parallel_try_ranges(run.host, job->count, run.grain, run_chunk, &run, error);
    charge_phases(&run);
    ok = ok && assemble_reply(&run, error);
    finish_run(&run);
    return ok;
}
