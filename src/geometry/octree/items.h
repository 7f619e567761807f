/* What a tree is built from: a box for each triangle or instance, in the tree's frame. */
#ifndef GEOMETRY_OCTREE_ITEMS_H
#define GEOMETRY_OCTREE_ITEMS_H

#include <math.h>

#include "geometry/wide/quad.h"
#include "octray/mesh.h"

/* The fourth lanes are free, and an item keeps its index in the first of them. */
typedef struct quad_box {
    quad min, max;
} quad_box;

static inline quad_box quad_box_empty(void) {
    return (quad_box){quad_splat(INFINITY), quad_splat(-INFINITY)};
}

static inline quad_box quad_box_union(quad_box a, quad_box b) {
    return (quad_box){quad_min(a.min, b.min), quad_max(a.max, b.max)};
}

static inline float quad_box_half_area(quad_box box) {
    quad size = box.max - box.min;
    return size[0] * size[1] + size[2] * (size[0] + size[1]);
}

/* Triangles, or with no mesh, instances. Items are made when they are needed and never all kept,
 * because fresh memory costs more than making them again. */
typedef struct item_source {
    size_t count;
    const octray_mesh *mesh;
    const quad *points;  /* the mesh's vertices, or each instance's two corners */
    const double *areas; /* a triangle with none is left out */
} item_source;

/* Makes an index's bits those of an ordinary float: a subnormal one would slow the arithmetic. */
enum {
    ITEM_INDEX_BIAS = 0x30000000
};

static inline bool item_is_wanted(const item_source *source, size_t index) {
    return !source->mesh || source->areas[index] > 0;
}

static inline quad_box item_at(const item_source *source, size_t index) {
    quad_box box;
    if (source->mesh) {
        const uint32_t *corners = source->mesh->triangles[index];
        quad a = source->points[corners[0]], b = source->points[corners[1]];
        quad c = source->points[corners[2]];
        box = (quad_box){quad_min(quad_min(a, b), c), quad_max(quad_max(a, b), c)};
    } else {
        box = (quad_box){source->points[2 * index], source->points[2 * index + 1]};
    }
    box.min = (quad)((quad_int)box.min | (quad_int){0, 0, 0, (int32_t)index + ITEM_INDEX_BIAS});
    return box;
}

static inline uint32_t item_index(const quad_box *item) {
    return (uint32_t)(((quad_int)item->min)[3] - ITEM_INDEX_BIAS);
}

/* Twice its centre. The fourth lane grows with its index. */
static inline quad item_centre(quad_box item) {
    return item.min + item.max;
}

/* A leaf holds up to 1 << this many items. */
static inline int item_leaf_bits(const item_source *source) {
    return source->mesh ? 3 : 0;
}

#endif
