/* A triangle as its place in the world alone defines it: with its corners in sorted order, and
 * named by their hash. Points that are drawn on that stay put however a mesh lists its triangles.
 */
#ifndef GEOMETRY_SCATTER_ANCHOR_H
#define GEOMETRY_SCATTER_ANCHOR_H

#include "geometry/scatter/streams.h"
#include "geometry/scatter/world_triangle.h"
#include "math/position_hash.h"

typedef struct sorted_triangle {
    triangle3 corners;
    unsigned order[3]; /* which of the mesh's corners each is */
    uint64_t name;
} sorted_triangle;

static inline bool position_is_before(vec3 a, vec3 b) {
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
}

static inline sorted_triangle sorted_triangle_of(const octray_view *view, size_t instance,
                                                 size_t triangle) {
    triangle3 t = view_triangle(view, instance, triangle);
    vec3 p[3] = {t.a, t.b, t.c};
    sorted_triangle sorted = {.order = {0, 1, 2}};
    for (unsigned step = 0; step < 3; step++) {
        unsigned *pair = &sorted.order[step % 2], first = pair[0];
        if (position_is_before(p[pair[1]], p[first])) {
            pair[0] = pair[1];
            pair[1] = first;
        }
    }
    sorted.corners = (triangle3){p[sorted.order[0]], p[sorted.order[1]], p[sorted.order[2]]};
    for (size_t i = 0; i < 3; i++)
        sorted.name = position_hash(p[sorted.order[i]], sorted.name);
    return sorted;
}

/* Has only what cells are made from. */
static inline world_triangle sorted_triangle_shape(const sorted_triangle *sorted) {
    const triangle3 *t = &sorted->corners;
    return (world_triangle){.first = t->a,
                            .along = {vec3_sub(t->b, t->a), vec3_sub(t->c, t->a)},
                            .area = vec3_length(triangle_cross(*t)) / 2};
}

/* A place on the sorted triangle, on the mesh's. Its weights are first rounded so that the three
 * add up exactly, and the way back gives the same bits whatever the order. */
static inline vec2 sorted_triangle_unsort(const sorted_triangle *sorted, vec2 at) {
    double u = (at.u + 1) - 1, v = min_double((at.v + 1) - 1, 1 - u), weights[3];
    weights[sorted->order[0]] = 1 - u - v;
    weights[sorted->order[1]] = u;
    weights[sorted->order[2]] = v;
    return (vec2){weights[1], weights[2]};
}

/* For draws that belong to a point, and stay with it whatever else changes. */
static inline uint64_t spot_key(uint64_t stream, const octray_view *view, octray_anchor anchor,
                                const octray_spot *spot) {
    if (anchor == OCTRAY_ANCHOR_INDEX)
        return place_key(stream, (uint64_t)spot->instance << 32 | (uint64_t)spot->triangle, spot->u,
                         spot->v);
    sorted_triangle sorted =
        sorted_triangle_of(view, (size_t)spot->instance, (size_t)spot->triangle);
    double weights[3] = {1 - spot->u - spot->v, spot->u, spot->v};
    return place_key(stream, sorted.name, weights[sorted.order[1]], weights[sorted.order[2]]);
}

#endif
