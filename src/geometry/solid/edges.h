/* Which of a mesh's triangles meet at which edges.
 *
 * Most vertices are plain: each of their edges has two triangles, which run it opposite ways. All
 * the triangles at a plain vertex belong together, so only the edges between other vertices are
 * listed. In a large sound mesh there are next to none. */
#ifndef GEOMETRY_SOLID_EDGES_H
#define GEOMETRY_SOLID_EDGES_H

#include "base/parallel.h"
#include "geometry/octree/median_scale.h"

/* Three times its triangle, plus the corner that it leaves. */
typedef uint32_t half_edge;

#define NO_VERTEX UINT32_MAX

/* A plain vertex cannot tell two shells that touch only there from one. Up to this size no vertex
 * is taken for plain, which costs a few milliseconds. */
enum {
    THOROUGH_TRIANGLES = 1 << 15
};

typedef struct edge_table {
    const octray_mesh *mesh;
    /* The mesh's, with each vertex replaced by the first at its place. A triangle that then has a
     * vertex twice takes no part, and one with a NaN vertex is made such a one. */
    uint32_t (*triangles)[3];
    bool *is_plain;    /* for each vertex */
    half_edge *listed; /* by lower end, higher end, opposite vertex and triangle */
    size_t count;
} edge_table;

/* Vertices that only rounding parts are taken as one. Finish the table on failure too. */
bool edges_init(edge_table *edges, const octray_mesh *mesh, const median_scale *median,
                const octray_host *host, octray_error *error);
void edges_finish(edge_table *edges, const octray_host *host);

static inline bool is_collapsed(const uint32_t corners[3]) {
    return (corners[0] == corners[1]) | (corners[1] == corners[2]) | (corners[2] == corners[0]);
}

typedef struct edge_ends {
    uint32_t low, high, opposite;
    bool rises; /* the half-edge runs from `low` to `high` */
} edge_ends;

static inline edge_ends ends_in(uint32_t (*triangles)[3], half_edge edge) {
    const uint32_t *corners = triangles[edge / 3];
    uint32_t from = corners[edge % 3], to = corners[(edge + 1) % 3];
    return (edge_ends){from < to ? from : to, from < to ? to : from, corners[(edge + 2) % 3],
                       from < to};
}

static inline bool is_same_edge(edge_ends a, edge_ends b) {
    return a.low == b.low && a.high == b.high;
}

/* Where the run of half-edges that lie on the same edge as the one at `first` ends. */
static inline size_t edges_run_end(const edge_table *edges, size_t first) {
    edge_ends own = ends_in(edges->triangles, edges->listed[first]);
    size_t end = first + 1;
    while (end < edges->count && is_same_edge(own, ends_in(edges->triangles, edges->listed[end])))
        end++;
    return end;
}

#endif
