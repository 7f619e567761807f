#include "geometry/solid/edges.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "geometry/solid/gaps.h"
#include "geometry/solid/weld.h"

enum {
    GRAIN = 1 << 15,
    /* Each has its own tally for every vertex. */
    TALLY_SETS = 2,
    INSERTION_SORT = 16,
    LEAD = 16, /* triangles; in many files their vertices lie anywhere */
};

/* Both are only ever wrong in taking a plain vertex for another, but for one time in 2^32. */
typedef struct vertex_tally {
    uint32_t balance; /* the hashes of the ends of its edges out, less those of its edges in */
    /* A Bloom filter of the former, with a bit in each half. All ones once one may have come twice.
     */
    uint32_t seen;
} vertex_tally;

typedef struct edge_builder {
    edge_table *edges;
    const octray_host *host;
    uint32_t *welded; /* what each vertex becomes, or NO_VERTEX */
    uint32_t (*replaced)[3];
    atomic_bool changes;
    vertex_tally *tallies; /* [set][vertex] */
    size_t round;
    uint8_t *masks; /* for each triangle, a bit for each half-edge to list */
} edge_builder;

static void void_bad_vertices(void *argument, size_t first, size_t end) {
    edge_builder *job = argument;
    bool changes = false;
    for (size_t v = first; v < end; v++) {
        const double *position = job->edges->mesh->positions[v];
        if (!isfinite(position[0] + position[1] + position[2]))
            job->welded[v] = NO_VERTEX;
        changes |= job->welded[v] != v;
    }
    if (changes)
        job->changes = true;
}

static void replace_corners(void *argument, size_t first, size_t end) {
    const edge_builder *job = argument;
    for (size_t t = first; t < end; t++) {
        const uint32_t *own = job->edges->triangles[t];
        uint32_t corners[3] = {job->welded[own[0]], job->welded[own[1]], job->welded[own[2]]};
        bool is_void =
            corners[0] == NO_VERTEX || corners[1] == NO_VERTEX || corners[2] == NO_VERTEX;
        for (size_t k = 0; k < 3; k++)
            job->replaced[t][k] = is_void ? 0 : corners[k];
    }
}

static bool apply_welds(edge_builder *job, octray_error *error) {
    edge_table *edges = job->edges;
    size_t count = edges->mesh->triangle_count;
    if (!job->replaced)
        job->replaced = octray_allocate(job->host, count, sizeof *job->replaced, error);
    if (!job->replaced)
        return false;
    bool ok = octray_run_ranges(job->host, count, GRAIN, replace_corners, job, error);
    edges->triangles = job->replaced;
    return ok;
}

/* One to one, and not linear, so that the neighbours in a grid do not cancel. */
static uint32_t vertex_hash(uint32_t vertex) {
    uint32_t bits = vertex * 0x9e3779b1U;
    return (bits ^ bits >> 15) * 0x85ebca6bU;
}

static void tally_corner(vertex_tally *tally, uint32_t next, uint32_t previous) {
    uint32_t bits = 1U << (next >> 28) | 0x10000U << (next >> 24 & 15);
    tally->balance += next - previous;
    tally->seen |= (tally->seen & bits) == bits ? UINT32_MAX : bits;
}

/* Each set takes one run of the triangles, a grain of it in each round. */
static void tally_triangles(void *argument, size_t set) {
    const edge_builder *job = argument;
    const octray_mesh *mesh = job->edges->mesh;
    uint32_t(*triangles)[3] = job->edges->triangles;
    vertex_tally *tallies = job->tallies + set * mesh->vertex_count;
    size_t first = mesh->triangle_count * set / TALLY_SETS + job->round * GRAIN;
    size_t end = mesh->triangle_count * (set + 1) / TALLY_SETS;
    if (job->round == 0)
        memset(tallies, 0, mesh->vertex_count * sizeof *tallies);
    for (size_t t = first; t < first + GRAIN && t < end; t++) {
        uint32_t a = triangles[t][0], b = triangles[t][1], c = triangles[t][2];
        for (size_t k = 0; t + LEAD < end && k < 3; k++)
            __builtin_prefetch(&tallies[triangles[t + LEAD][k]], 1);
        if (is_collapsed(triangles[t]))
            continue;
        tally_corner(&tallies[a], vertex_hash(b), vertex_hash(c));
        tally_corner(&tallies[b], vertex_hash(c), vertex_hash(a));
        tally_corner(&tallies[c], vertex_hash(a), vertex_hash(b));
    }
}

static void judge_vertices(void *argument, size_t first, size_t end) {
    const edge_builder *job = argument;
    for (size_t v = first; v < end; v++) {
        vertex_tally a = job->tallies[v], b = job->tallies[job->edges->mesh->vertex_count + v];
        uint32_t seen = a.seen | b.seen, both = a.seen & b.seen;
        job->edges->is_plain[v] = (a.balance + b.balance == 0) & (seen != 0) &
                                  (seen != UINT32_MAX) & ((both >> 16 == 0) | (both << 16 == 0));
    }
}

static bool find_plain_vertices(edge_builder *job, octray_error *error) {
    const octray_mesh *mesh = job->edges->mesh;
    if (mesh->triangle_count <= THOROUGH_TRIANGLES)
        return true;
    job->tallies =
        octray_allocate(job->host, mesh->vertex_count, TALLY_SETS * sizeof(vertex_tally), error);
    bool ok = job->tallies != NULL;
    for (job->round = 0; ok && job->round * GRAIN <= mesh->triangle_count / TALLY_SETS;
         job->round++)
        ok = octray_run(job->host, TALLY_SETS, tally_triangles, job, error);
    ok = ok && octray_run_ranges(job->host, mesh->vertex_count, GRAIN, judge_vertices, job, error);
    octray_free(job->host, job->tallies);
    return ok;
}

static void mask_triangles(void *argument, size_t first, size_t end) {
    const edge_builder *job = argument;
    uint32_t(*triangles)[3] = job->edges->triangles;
    const bool *is_plain = job->edges->is_plain;
    uint8_t *restrict masks = job->masks;
    for (size_t t = first; t < end; t++) {
        unsigned a = is_plain[triangles[t][0]], b = is_plain[triangles[t][1]];
        unsigned c = is_plain[triangles[t][2]];
        masks[t] = is_collapsed(triangles[t]) ? 0 : 7 ^ ((a | b) | (b | c) << 1 | (c | a) << 2);
    }
}

/* Counts each vertex's half-edges, or with `listed` puts them at the places that `starts` gives. */
static bool deal_half_edges(const edge_builder *job, uint32_t *starts, half_edge *listed,
                            octray_error *error) {
    size_t count = job->edges->mesh->triangle_count;
    for (size_t first = 0; first < count; first += sizeof(uint64_t)) {
        uint64_t bits;
        memcpy(&bits, job->masks + first, sizeof bits);
        if (!keep_going_at(first, job->host, error))
            return false;
        for (; bits; bits &= bits - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(bits);
            half_edge edge = (half_edge)(3 * (first + bit / 8) + bit % 8);
            uint32_t place = starts[ends_in(job->edges->triangles, edge).low]++;
            if (listed)
                listed[place] = edge;
        }
    }
    return true;
}

static int compare_half_edges(const void *first, const void *second, void *triangles) {
    half_edge one = *(const half_edge *)first, other = *(const half_edge *)second;
    edge_ends a = ends_in(triangles, one), b = ends_in(triangles, other);
    if (a.high != b.high)
        return a.high < b.high ? -1 : 1;
    if (a.opposite != b.opposite)
        return a.opposite < b.opposite ? -1 : 1;
    return (one > other) - (one < other);
}

typedef struct bucket_sort {
    const edge_table *edges;
    const uint32_t *ends; /* of each vertex's half-edges */
} bucket_sort;

static void sort_buckets(void *argument, size_t first, size_t end) {
    const bucket_sort *job = argument;
    for (size_t v = first; v < end; v++) {
        size_t start = v > 0 ? job->ends[v - 1] : 0, count = job->ends[v] - start;
        half_edge *bucket = job->edges->listed + start;
        if (count > INSERTION_SORT)
            qsort_r(bucket, count, sizeof *bucket, compare_half_edges, job->edges->triangles);
        for (size_t i = 1; i < count && count <= INSERTION_SORT; i++) {
            half_edge edge = bucket[i];
            size_t place = i;
            for (; place > 0 &&
                   compare_half_edges(&edge, &bucket[place - 1], job->edges->triangles) < 0;
                 place--)
                bucket[place] = bucket[place - 1];
            bucket[place] = edge;
        }
    }
}

/* A counting sort by the lower end. It borrows `welded`. */
static bool list_edges(edge_builder *job, octray_error *error) {
    edge_table *edges = job->edges;
    size_t vertex_count = edges->mesh->vertex_count;
    uint32_t *starts = memset(job->welded, 0, vertex_count * sizeof *starts), count = 0;
    if (!find_plain_vertices(job, error) ||
        !octray_run_ranges(job->host, edges->mesh->triangle_count, GRAIN, mask_triangles, job,
                           error) ||
        !deal_half_edges(job, starts, NULL, error))
        return false;
    for (size_t v = 0; v < vertex_count; v++) {
        count += starts[v];
        starts[v] = count - starts[v];
    }
    octray_free(job->host, edges->listed);
    edges->listed = octray_allocate(job->host, edges->count = count, sizeof(half_edge), error);
    return edges->listed && deal_half_edges(job, starts, edges->listed, error) &&
           octray_run_ranges(job->host, vertex_count, GRAIN / 8, sort_buckets,
                             &(bucket_sort){edges, starts}, error);
}

static bool build(edge_builder *job, const median_scale *median, octray_error *error) {
    const octray_mesh *mesh = job->edges->mesh;
    point_soup vertices = {.doubles = (const vec3 *)mesh->positions};
    bool has_gaps = false;
    return weld_points(vertices, mesh->vertex_count, false, job->welded, job->host, error) &&
           octray_run_ranges(job->host, mesh->vertex_count, GRAIN, void_bad_vertices, job, error) &&
           (!job->changes || apply_welds(job, error)) && list_edges(job, error) &&
           weld_gaps(job->edges, median, job->welded, &has_gaps, job->host, error) &&
           (!has_gaps || (apply_welds(job, error) && list_edges(job, error)));
}

bool edges_init(edge_table *edges, const octray_mesh *mesh, const median_scale *median,
                const octray_host *host, octray_error *error) {
    *edges = (edge_table){mesh, .triangles = mesh->triangles};
    if (mesh->vertex_count + 2 * mesh->triangle_count >= INT32_MAX)
        return octray_fail(error, OCTRAY_TOO_LARGE, "the mesh has too many edges to match");
    edge_builder job = {edges, .host = host};
    bool ok = (edges->is_plain = octray_allocate_zeroed(host, mesh->vertex_count, 1, error)) &&
              (job.welded = octray_allocate(host, mesh->vertex_count, sizeof(uint32_t), error)) &&
              (job.masks = octray_allocate_zeroed(host, mesh->triangle_count + sizeof(uint64_t), 1,
                                                  error)) &&
              build(&job, median, error);
    octray_free(host, job.welded);
    octray_free(host, job.masks);
    return ok;
}

void edges_finish(edge_table *edges, const octray_host *host) {
    if (edges->triangles != edges->mesh->triangles)
        octray_free(host, edges->triangles);
    octray_free(host, edges->is_plain);
    octray_free(host, edges->listed);
}
