#include "geometry/solid/caps.h"

#include <string.h>

#include "base/parallel.h"
#include "math/triangle.h"

enum {
    MOST_PASSES = 48 /* over one loop, before any ear will do */
};

#define USED UINT32_MAX

/* A vertex of the caps, while it is still in its loop. */
typedef struct loop_link {
    uint32_t before, after;
} loop_link;

typedef struct capping {
    octray_mesh *caps;
    loop_link *links;
    size_t steps;
    const octray_host *host;
    octray_error *error;
} capping;

static double ear_area(const capping *job, uint32_t tip) {
    double(*at)[3] = job->caps->positions;
    loop_link link = job->links[tip];
    return triangle_area(
        (triangle3){vec3_load(at[link.before]), vec3_load(at[tip]), vec3_load(at[link.after])});
}

/* Gives the vertex before it. */
static uint32_t clip_ear(capping *job, uint32_t tip, double area) {
    loop_link link = job->links[tip];
    if (area > 0)
        memcpy(job->caps->triangles[job->caps->triangle_count++],
               (uint32_t[]){link.before, tip, link.after}, 3 * sizeof(uint32_t));
    job->links[link.before].after = link.after;
    job->links[link.after].before = link.before;
    return link.before;
}

/* Clips the ears of the caps' last `count` vertices, the smaller first. Stepping back after each
 * closes a crack from its tip, as a zip would. */
static bool span_loop(capping *job, uint32_t count) {
    uint32_t tip = (uint32_t)job->caps->vertex_count - count;
    for (uint32_t i = 0; i < count; i++)
        job->links[tip + i] = (loop_link){tip + (i + count - 1) % count, tip + (i + 1) % count};
    double limit = 0;
    for (int pass = 1; count > 2; pass++) {
        double least = INFINITY;
        for (uint32_t left = count; left > 0 && count > 2;) {
            if (!keep_going_at(job->steps++, job->host, job->error))
                return false;
            double area = ear_area(job, tip);
            if (area <= limit) {
                tip = clip_ear(job, tip, area);
                count--;
            } else {
                least = min_double(least, area);
                tip = job->links[tip].after;
                left--;
            }
        }
        limit = pass < MOST_PASSES ? max_double(4 * limit, 2 * least) : INFINITY;
    }
    return true;
}

/* The first unused edge from the vertex, or NULL. A vertex's edges are used in their order. */
static border_edge *edge_from(const mesh_border *border, uint32_t vertex) {
    size_t low = 0, high = border->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        border_edge edge = border->edges[middle];
        if (edge.from < vertex || (edge.from == vertex && edge.to == USED))
            low = middle + 1;
        else
            high = middle;
    }
    return low < border->count && border->edges[low].from == vertex ? &border->edges[low] : NULL;
}

/* Adds the vertices of the loop that begins with this edge to the caps, and counts them. */
static uint32_t trace_loop(octray_mesh *caps, const octray_mesh *mesh, const mesh_border *border,
                           border_edge *edge) {
    uint32_t count = 0;
    for (uint32_t start = edge->from; edge; count++) {
        memcpy(caps->positions[caps->vertex_count++], mesh->positions[edge->from], sizeof(vec3));
        uint32_t next = edge->to;
        edge->to = USED;
        edge = next == start ? NULL : edge_from(border, next);
    }
    return count;
}

bool caps_span(octray_mesh *caps, const octray_mesh *mesh, mesh_border *border,
               const octray_host *host, octray_error *error) {
    size_t count = border->count;
    *caps =
        (octray_mesh){.positions = octray_allocate(host, count, sizeof *caps->positions, error)};
    caps->triangles =
        caps->positions ? octray_allocate(host, count, sizeof *caps->triangles, error) : NULL;
    capping job = {caps,
                   caps->triangles ? octray_allocate(host, count, sizeof(loop_link), error) : NULL,
                   .host = host, .error = error};
    bool ok = job.links != NULL;
    for (border_edge *edge = border->edges; ok && edge < border->edges + count; edge++)
        ok = edge->to == USED || span_loop(&job, trace_loop(caps, mesh, border, edge));
    octray_free(host, job.links);
    return ok;
}
