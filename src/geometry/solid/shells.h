/* A mesh as shells: sets of triangles that hang together, each wound one way throughout. */
#ifndef GEOMETRY_SOLID_SHELLS_H
#define GEOMETRY_SOLID_SHELLS_H

#include <stdatomic.h>

#include "geometry/solid/edges.h"

/* Of triangles on the same three vertices, one stands for all: the first that is wound as most are.
 */
typedef struct triangle_state {
    uint8_t repeats;     /* how many others it stands for, up to 255 */
    bool is_loose : 1;   /* it has no plain vertex, and so a label of its own */
    bool is_repeat : 1;  /* another stands for it */
    bool is_tied : 1;    /* as many of them are wound one way as the other */
    bool is_linked : 1;  /* to a neighbour, across a listed edge */
    bool has_border : 1; /* an edge with no other triangle */
} triangle_state;

/* Over a shell's triangles, each taken the way that the shell runs. Areas are doubled, and volumes
 * are six times over. */
typedef struct shell_sums {
    double area;
    double vote;       /* the area that is wound that way, less that which is not */
    double first_vote; /* the same, with each tie going to the first copy */
    double volume;     /* of the cone from the shell's vertex */
    vec3 flux;         /* the normals, each as long as its triangle's area */
    bool has_single;   /* a triangle that is not repeated more than all are */
} shell_sums;

typedef struct shell {
    shell_sums sums;
    uint64_t border; /* a sum of hashes of its directed edges: 0 if it is closed */
    uint32_t vertex; /* any of its own */
    /* Open shells that meet at an edge of more than two triangles make one part. This is the first
     * of its part, which has the two sums below for all of them, taken by their signs. */
    uint32_t part;
    uint64_t part_border;
    double part_volume;
    int8_t sign; /* 1 to take it the way that it runs, -1 the other way, 0 to leave it out */
    bool has_free_border;
    bool is_partition; /* a wall between two solids, which both have it */
    bool is_undecided; /* closed, and with no majority: how deep it is nested decides */
} shell;

typedef struct shell_set {
    edge_table edges;
    triangle_state *states;
    /* For each vertex and then each triangle: twice its shell, plus one if it runs against it.
     * While the shells are joined, it has a parent in place of a shell. */
    _Atomic uint32_t *labels;
    shell *items;
    size_t count;
    unsigned least_copies;  /* that any triangle has */
    bool has_odd_edges;     /* counting every copy */
    bool has_strays;        /* triangles with a border and no neighbour, which are in no shell */
    bool has_disagreements; /* a repeat, or neighbours that are wound against each other */
    bool has_twists;        /* as in a Moebius strip, which no winding suits */
} shell_set;

/* Finish the set on failure too. */
bool shells_init(shell_set *shells, const octray_mesh *mesh, const median_scale *median,
                 const octray_host *host, octray_error *error);
void shells_finish(shell_set *shells, const octray_host *host);

typedef struct shell_side {
    shell *shell; /* NULL for a triangle that is in none */
    int sign;     /* -1 if the triangle runs against it */
} shell_side;

#define NO_LABEL UINT32_MAX

static inline uint32_t shells_label(const shell_set *shells, size_t node) {
    return atomic_load_explicit(&shells->labels[node], memory_order_relaxed);
}

/* A triangle goes with its first plain vertex, or else by itself. */
static inline size_t shells_node(const shell_set *shells, size_t triangle) {
    const uint32_t *corners = shells->edges.triangles[triangle];
    for (size_t k = 0; k < 3; k++)
        if (shells->edges.is_plain[corners[k]])
            return corners[k];
    return shells->edges.mesh->vertex_count + triangle;
}

static inline shell_side shells_find(const shell_set *shells, size_t triangle) {
    uint32_t label = is_collapsed(shells->edges.triangles[triangle])
                         ? NO_LABEL
                         : shells_label(shells, shells_node(shells, triangle));
    return label == NO_LABEL ? (shell_side){0}
                             : (shell_side){&shells->items[label / 2], label % 2 ? -1 : 1};
}

static inline edge_ends shells_edge_ends(const shell_set *shells, half_edge edge) {
    return ends_in(shells->edges.triangles, edge);
}

static inline bool shells_is_single(const shell_set *shells, size_t triangle) {
    return shells->states[triangle].repeats + 1U < 2 * shells->least_copies;
}

/* Is given the triangles at one listed edge. */
typedef void edge_visitor(shell_set *shells, const half_edge *run, size_t count);

bool shells_visit_edges(shell_set *shells, edge_visitor *visit, const octray_host *host,
                        octray_error *error);

#endif
