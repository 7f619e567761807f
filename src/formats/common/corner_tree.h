/* The corners of a flat polygon that may spoil an ear, in a bounding volume hierarchy. */
#ifndef FORMATS_COMMON_CORNER_TREE_H
#define FORMATS_COMMON_CORNER_TREE_H

#include <math.h>

#include "octray/mesh.h"

typedef struct plane_point {
    double x, y;
} plane_point;

/* An oriented bounding box: its centre, and half of each of its sides. */
typedef struct oriented_box {
    plane_point centre, length, width;
} oriented_box;

/* The root of a range of nodes is its middle one. */
typedef struct corner_node {
    plane_point at, low, high;
    oriented_box snug;   /* a slanting row of corners fills little of the box from low to high */
    uint32_t corner;     /* its place in the outline */
    uint32_t live_count; /* the nodes at or under this one that are not removed */
    bool removed;
} corner_node;

typedef struct corner_tree {
    corner_node *nodes;
    uint32_t count;
    double noise; /* how far rounding may have moved a corner */
} corner_tree;

static inline double plane_cross(plane_point a, plane_point b, plane_point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* 1 if the path through the points bends left, -1 if right, and 0 if `noise` could explain it. */
static inline int plane_turn(double noise, plane_point a, plane_point b, plane_point c) {
    double reach = fabs(b.x - a.x) + fabs(b.y - a.y) + fabs(c.x - a.x) + fabs(c.y - a.y);
    double twice_area = plane_cross(a, b, c), slack = noise * reach;
    return (twice_area > slack) - (twice_area < -slack);
}

/* Reorders the nodes, of which only `at` and `corner` need be set. */
bool corner_tree_build(corner_tree *tree, const octray_host *host, octray_error *error);

void corner_tree_remove(corner_tree *tree, uint32_t node);

/* Whether a corner is in or on `ear`, which runs counter-clockwise. One at the same place as one of
 * the ear's is where the outline touches itself, as at a bridge to a hole, and is no obstacle.
 * Adds the nodes that it visits to `*effort`. */
bool corner_tree_spoils(const corner_tree *tree, const plane_point ear[3], uint64_t *effort);

#endif
