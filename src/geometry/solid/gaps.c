/* Border vertices are filed in a hash grid, each unless an earlier one is within its reach. */
#include "geometry/solid/gaps.h"

#include <string.h>

#include "geometry/scene/tolerance.h"
#include "math/position_hash.h"

enum {
    REACHES_PER_CELL = 32, /* so that most vertices look into one cell */
    LONGEST_SEARCH = 64,   /* in one cell; only a heap of tiny triangles has more */
};

typedef struct border_vertex {
    double reach;
    uint32_t vertex;
    uint32_t earlier; /* in its slot, counted from 1 */
} border_vertex;

typedef struct gap_search {
    const edge_table *edges;
    const median_scale *median;
    const octray_host *host;
    border_vertex *border;
    size_t count, capacity;
    double per_cell;
    uint32_t *slots; /* twice `count` */
} gap_search;

static vec3 position_of(const gap_search *job, uint32_t vertex) {
    return vec3_load(job->edges->mesh->positions[vertex]);
}

/* `places` has each vertex's place in the border, or NO_VERTEX. */
static bool add_vertex(gap_search *job, uint32_t *places, uint32_t vertex, size_t triangle,
                       octray_error *error) {
    if (places[vertex] != NO_VERTEX)
        return true;
    if (!octray_grow(job->host, &job->border, &job->capacity, job->count + 1, sizeof *job->border,
                     error))
        return false;
    surface_tolerance allowed = tolerance_in_mesh(mesh_triangle(job->edges->mesh, triangle),
                                                  job->median, position_of(job, vertex));
    places[vertex] = (uint32_t)job->count;
    job->border[job->count++] =
        (border_vertex){tolerance_between_copies(&allowed), .vertex = vertex};
    return true;
}

/* A border has an odd number of triangles, or only copies of one. */
static bool list_border(gap_search *job, uint32_t *places, octray_error *error) {
    const edge_table *edges = job->edges;
    for (size_t first = 0, end, step = 0; first < edges->count; first = end) {
        end = edges_run_end(edges, first);
        if (!keep_going_at(step++, job->host, error))
            return false;
        edge_ends ends = ends_in(edges->triangles, edges->listed[first]);
        if ((end - first) % 2 == 0 &&
            ends.opposite != ends_in(edges->triangles, edges->listed[end - 1]).opposite)
            continue;
        if (job->count == 0)
            memset(places, 0xff, edges->mesh->vertex_count * sizeof *places);
        if (!add_vertex(job, places, ends.low, edges->listed[first] / 3, error) ||
            !add_vertex(job, places, ends.high, edges->listed[first] / 3, error))
            return false;
    }
    return true;
}

/* The centre of the mesh is often a round number, and so goes to the middle of a cell. */
static vec3 cell_of(const gap_search *job, vec3 point) {
    point = vec3_scale(vec3_sub(point, job->median->centre), job->per_cell);
    return (vec3){floor(point.x + 0.5), floor(point.y + 0.5), floor(point.z + 0.5)};
}

static uint32_t *slot_of(const gap_search *job, vec3 cell) {
    return &job->slots[(position_hash(cell, 0) >> 32) * (2 * job->count) >> 32];
}

static uint32_t find_partner(const gap_search *job, const border_vertex *own) {
    vec3 point = position_of(job, own->vertex);
    octray_box near = box_grown(box_between(point, point), own->reach);
    octray_box cells =
        box_between(cell_of(job, vec3_load(near.min)), cell_of(job, vec3_load(near.max)));
    vec3 spans = box_size(cells);
    unsigned spanned = (spans.x > 0) | (spans.y > 0) << 1 | (spans.z > 0) << 2;
    for (unsigned corner = 0; corner < 8; corner++) {
        uint32_t next = corner & ~spanned ? 0 : *slot_of(job, box_corner(cells, corner));
        for (size_t step = 0; next > 0 && step < LONGEST_SEARCH; step++) {
            const border_vertex *other = &job->border[next - 1];
            if (vec3_length(vec3_sub(position_of(job, other->vertex), point)) <=
                min_double(own->reach, other->reach))
                return other->vertex;
            next = other->earlier;
        }
    }
    return own->vertex;
}

static bool pair_up(gap_search *job, uint32_t *welded, bool *found, octray_error *error) {
    job->slots = octray_allocate_zeroed(job->host, 2 * job->count, sizeof *job->slots, error);
    if (!job->slots)
        return false;
    /* A stray vertex's reach is no guide to the others'. */
    double reach = 0;
    for (size_t i = 0; i < job->count; i++)
        if (job->border[i].reach < job->median->item_size)
            reach = max_double(reach, job->border[i].reach);
    job->per_cell = 1 / max_double(REACHES_PER_CELL * reach, 0x1p-300);
    for (size_t v = 0; v < job->edges->mesh->vertex_count; v++)
        welded[v] = (uint32_t)v;
    for (size_t i = 0; i < job->count; i++) {
        if (!keep_going_at(i, job->host, error))
            return false;
        border_vertex *own = &job->border[i];
        welded[own->vertex] = find_partner(job, own);
        if (welded[own->vertex] != own->vertex) {
            *found = true;
            continue;
        }
        uint32_t *slot = slot_of(job, cell_of(job, position_of(job, own->vertex)));
        own->earlier = *slot;
        *slot = (uint32_t)i + 1;
    }
    return true;
}

bool weld_gaps(const edge_table *edges, const median_scale *median, uint32_t *welded, bool *found,
               const octray_host *host, octray_error *error) {
    gap_search job = {edges, median, .host = host};
    bool ok =
        list_border(&job, welded, error) && (job.count == 0 || pair_up(&job, welded, found, error));
    octray_free(host, job.border);
    octray_free(host, job.slots);
    return ok;
}
