#include "geometry/solid/border.h"

#include "base/parallel.h"
#include "base/random.h"
#include "geometry/solid/weld.h"

enum {
    /* Edges that join two of the border's vertices, for each that is on it. */
    MOST_CANDIDATES = 8
};

typedef struct border_search {
    const octray_mesh *mesh;
    const int8_t *signs;
    uint32_t *welded;
    /* For each vertex, hashes of those that its edges reach, less those that they come from. It is
     * zero unless the vertex is on the border. */
    uint64_t *balances;
    const octray_host *host;
} border_search;

/* In the order that they count in. False if the triangle does not count. */
static bool read_corners(const border_search *job, size_t triangle, uint32_t corners[3]) {
    int sign = job->signs ? job->signs[triangle] : 1;
    bool counts = sign != 0;
    for (size_t k = 0; k < 3; k++) {
        corners[k] = job->welded[job->mesh->triangles[triangle][sign < 0 ? 2 - k : k]];
        counts &= !isnan(job->mesh->positions[corners[k]][0]);
    }
    return counts;
}

static bool weigh_vertices(const border_search *job, octray_error *error) {
    for (size_t t = 0; t < job->mesh->triangle_count; t++) {
        uint32_t corners[3];
        if (!keep_going_at(t, job->host, error))
            return false;
        if (!read_corners(job, t, corners))
            continue;
        uint64_t hashes[3] = {random_key(corners[0]), random_key(corners[1]),
                              random_key(corners[2])};
        for (size_t k = 0; k < 3; k++)
            job->balances[corners[k]] += hashes[(k + 1) % 3] - hashes[(k + 2) % 3];
    }
    return true;
}

static bool list_candidates(const border_search *job, mesh_border *border, size_t most,
                            octray_error *error) {
    size_t capacity = 0;
    for (size_t t = 0; t < job->mesh->triangle_count && border->count <= most; t++) {
        uint32_t corners[3];
        if (!keep_going_at(t, job->host, error))
            return false;
        bool counts = read_corners(job, t, corners);
        for (size_t k = 0; counts && k < 3; k++) {
            border_edge edge = {corners[k], corners[(k + 1) % 3]};
            if (edge.from == edge.to || !job->balances[edge.from] || !job->balances[edge.to])
                continue;
            if (!octray_grow(job->host, &border->edges, &capacity, border->count + 1, sizeof edge,
                             error))
                return false;
            border->edges[border->count++] = edge;
        }
    }
    border->is_too_long = border->count > most;
    return true;
}

static border_edge rising(border_edge edge) {
    return edge.from < edge.to ? edge : (border_edge){edge.to, edge.from};
}

static int compare_edges(border_edge a, border_edge b) {
    return a.from != b.from ? (a.from > b.from) - (a.from < b.from) : (a.to > b.to) - (a.to < b.to);
}

static int by_start(const void *a, const void *b, void *unused) {
    (void)unused;
    return compare_edges(*(const border_edge *)a, *(const border_edge *)b);
}

static int by_ends(const void *a, const void *b, void *unused) {
    (void)unused;
    return compare_edges(rising(*(const border_edge *)a), rising(*(const border_edge *)b));
}

static void cancel_opposites(mesh_border *border, const octray_host *host) {
    border_edge *edges = border->edges;
    sort_until_stopped(edges, border->count, sizeof *edges, by_ends, NULL, host);
    size_t kept = 0;
    for (size_t i = 0; i < border->count; i++) {
        if (kept > 0 && edges[kept - 1].from == edges[i].to && edges[kept - 1].to == edges[i].from)
            kept--;
        else
            edges[kept++] = edges[i];
    }
    border->count = kept;
    sort_until_stopped(edges, kept, sizeof *edges, by_start, NULL, host);
}

bool border_init(mesh_border *border, const octray_mesh *mesh, const int8_t *signs, size_t most,
                 const octray_host *host, octray_error *error) {
    *border = (mesh_border){0};
    size_t count = mesh->vertex_count;
    border_search job = {mesh, signs, octray_allocate(host, count, sizeof *job.welded, error),
                         .host = host};
    bool ok = job.welded && weld_points((point_soup){.doubles = (const vec3 *)mesh->positions},
                                        count, false, job.welded, host, error);
    job.balances = ok ? octray_allocate_zeroed(host, count, sizeof *job.balances, error) : NULL;
    ok = job.balances && weigh_vertices(&job, error) &&
         list_candidates(&job, border, MOST_CANDIDATES * most, error);
    octray_free(host, job.balances);
    octray_free(host, job.welded);
    if (ok && !border->is_too_long && border->count > 0)
        cancel_opposites(border, host);
    border->is_too_long |= border->count > most;
    return ok && octray_keep_going(host, error);
}
