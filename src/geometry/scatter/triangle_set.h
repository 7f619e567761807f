/* The triangles that a scatter may put points on. */
#ifndef GEOMETRY_SCATTER_TRIANGLE_SET_H
#define GEOMETRY_SCATTER_TRIANGLE_SET_H

#include "geometry/scatter/filters.h"

enum {
    TRIANGLE_BLOCK_SIZE = 64
};

typedef struct triangle_block {
    uint32_t instance, first;
    uint64_t members; /* a bit for each triangle from `first` on */
} triangle_block;

typedef struct triangle_set {
    const octray_box *domain; /* points outside it are not wanted; NULL for everywhere */
    triangle_block *blocks;
    size_t count, capacity;
    double area; /* of the members; with a domain, of some that are only near it too */
    scatter_stats stats;
} triangle_set;

/* Borrows `domain`. Finish the triangle set on failure too. */
bool triangle_set_init(triangle_set *triangles, const scatter_context *ctx,
                       const octray_box *domain, octray_error *error);
void triangle_set_finish(triangle_set *triangles, const octray_host *host);

#endif
