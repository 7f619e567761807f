/* A ray in one tree's frame, in float32, and the vector tests that filter boxes and triangles.
 *
 * A place along the ray is its depth: the frame coordinate that the ray follows most, signed so
 * that it grows. The ray is kept as its place and slopes at depth 0. So however far it began, each
 * rounding error is relative to the coordinates of the box or triangle being tested, which is what
 * lets the boxes carry their padding with them (compare Ize, "Robust BVH ray traversal", 2013). */
#ifndef GEOMETRY_RAYS_AIM_H
#define GEOMETRY_RAYS_AIM_H

#include "geometry/kernel.h"
#include "geometry/octree/octree.h"
#include "geometry/rays/line.h"
#include "geometry/wide/wide.h"

/* Every box lies well within this depth, and a ray this far to the side misses them all. */
#define AIM_MAX_DEPTH 4.0
#define AIM_MAX_SIDE 8.0

/* The error of a corner's sheared place, over the coordinates that went into it: six roundings. */
#define AIM_ERROR (6 * 0x1p-24F)

/* A ray in the space of a scene or of a mesh. */
typedef struct space_ray {
    vec3 origin, direction;
} space_ray;

/* What a ray is in the world, whichever space it is moved to. */
typedef struct ray_span {
    double length; /* of its direction */
    double reach;  /* its origin's largest coordinate */
    double min, max;
} ray_span;

typedef struct aim {
    float inverses[3], offsets[3]; /* a plane's depth = plane * inverse - offset */
    float min_depth, max_depth;
    const char *data;       /* the tree's */
    uint8_t near_planes[3]; /* byte offsets into a node's planes */
    uint8_t octant;
    uint8_t axes[3]; /* as in `ray_line` */
    float places[2], slopes[2];
    float sign;       /* depth = sign * z */
    float base_error; /* the part of a corner's error that is the same for all */
    double zero_distance, depth_per_distance, depth_slack;
} aim;

ALWAYS_INLINE float aim_depth(const aim *ray, double distance, double margin) {
    double depth = (distance - ray->zero_distance) * ray->depth_per_distance + margin;
    return (float)clamp(depth, -AIM_MAX_DEPTH, AIM_MAX_DEPTH);
}

ALWAYS_INLINE void aim_end_at(aim *ray, double distance) {
    ray->max_depth = aim_depth(ray, distance, ray->depth_slack);
}

ALWAYS_INLINE void aim_side(aim *ray, size_t side, double slope, double place) {
    /* A slope of zero becomes one too small to matter, so that no product is NaN. */
    float steepness = (float)greater(fabs(slope), 0x1p-60);
    float inverse = ray->sign / copysignf(steepness, (float)slope);
    ray->slopes[side] = (float)slope;
    ray->places[side] = (float)clamp(place, -AIM_MAX_SIDE, AIM_MAX_SIDE);
    ray->inverses[ray->axes[side]] = inverse;
    ray->offsets[ray->axes[side]] = ray->places[side] * inverse;
}

/* Sets up both precisions. A ray that is not finite passes beside the tree. */
ALWAYS_INLINE void aim_at_tree(aim *ray, ray_line *line, const octree *tree, space_ray from,
                               const ray_span *span) {
    double origin[3], direction[3], centre[3];
    vec3_store(origin, from.origin);
    vec3_store(direction, from.direction);
    vec3_store(centre, tree->origin);
    vec3 size = vec3_abs(from.direction);
    size_t z = size.y > size.x;
    z += (2 - z) & -(size_t)(size.z > greater(size.x, size.y));
    size_t x = 9U >> 2 * z & 3, y = 18U >> 2 * z & 3; /* 1, 2, 0 and 2, 0, 1 */

    double rate = span->length / direction[z], height = origin[z] - centre[z];
    double slope_x = direction[x] / direction[z], slope_y = direction[y] / direction[z];
    double place_x = origin[x] - centre[x] - slope_x * height;
    double place_y = origin[y] - centre[y] - slope_y * height;
    ray->zero_distance = -height * rate;
    *line = (ray_line){.axes = {x, y, z},
                       .origin = {origin[x], origin[y], origin[z]},
                       .slopes = {slope_x, slope_y},
                       .rate = rate,
                       .slack = 0x1p-50 * (span->reach + fabs(ray->zero_distance))};
    /* A ray that can hit is within 2 of the centre at depth 0, and its slopes are at most 1. */
    if (fabs(height) * tree->scale > OCTREE_NEAR - 2) {
        vec3_store(line->origin, (vec3){centre[x] + place_x, centre[y] + place_y, centre[z]});
        line->start = ray->zero_distance;
    }

    ray->data = tree->data;
    ray->axes[0] = x, ray->axes[1] = y, ray->axes[2] = z;
    ray->sign = ray->inverses[z] = (float)copysign(1, rate);
    ray->offsets[z] = 0;
    aim_side(ray, 0, slope_x, place_x * tree->scale);
    aim_side(ray, 1, slope_y, place_y * tree->scale);
    unsigned octant = 0;
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++) {
        unsigned backward = signbit(direction[axis]) != 0;
        ray->near_planes[axis] = (2 * axis + backward) * sizeof(wide);
        octant |= backward << axis;
    }
    ray->octant = octant;

    ray->depth_per_distance = tree->scale / fabs(rate);
    ray->depth_slack = line->slack * ray->depth_per_distance;
    ray->base_error = AIM_ERROR * (fabsf(ray->places[0]) + fabsf(ray->places[1])) + tree->blur +
                      (float)(2 * ray->depth_slack);
    ray->min_depth = aim_depth(ray, span->min, -ray->depth_slack);
    aim_end_at(ray, span->max);
}

ALWAYS_INLINE wide aim_planes(const aim *ray, const octree_node *node, size_t axis, size_t flip) {
    const float *planes = (const float *)((const char *)node + (ray->near_planes[axis] ^ flip));
    return wide_mul_sub(wide_load(planes), wide_splat(ray->inverses[axis]),
                        wide_splat(ray->offsets[axis]));
}

/* Writes the children that the ray may meet and their depths, the nearest last, and counts them. */
ALWAYS_INLINE size_t aim_open_node(const aim *ray, octree_ref ref, octree_ref *refs,
                                   float *depths) {
    const octree_node *node = octree_child(ray->data, ref);
    const size_t far = sizeof(wide);
    wide enter = wide_max(wide_max(aim_planes(ray, node, 0, 0), aim_planes(ray, node, 1, 0)),
                          wide_max(aim_planes(ray, node, 2, 0), wide_splat(ray->min_depth)));
    wide leave = wide_min(wide_min(aim_planes(ray, node, 0, far), aim_planes(ray, node, 1, far)),
                          wide_min(aim_planes(ray, node, 2, far), wide_splat(ray->max_depth)));
    return wide_push(node->orders[ray->octant], enter, leave, node->children, refs, depths);
}

/* A leaf's triangles as the ray sees them. */
typedef struct leaf_outlines {
    float weights[3][WIDE_LANES];
    float weight_errors[WIDE_LANES], corner_errors[WIDE_LANES];
} leaf_outlines;

/* A bit for each triangle that the ray's whole line may meet. */
ALWAYS_INLINE unsigned aim_open_leaf(const aim *ray, octree_ref leaf, leaf_outlines *seen) {
    wide x[3], y[3], z[3];
#pragma GCC unroll 3
    for (size_t corner = 0; corner < 3; corner++) {
        z[corner] = wide_load(octree_leaf_row(ray->data, leaf, ray->axes[2], corner));
        x[corner] = wide_sub(
            wide_load(octree_leaf_row(ray->data, leaf, ray->axes[0], corner)),
            wide_mul_add(z[corner], wide_splat(ray->slopes[0]), wide_splat(ray->places[0])));
        y[corner] = wide_sub(
            wide_load(octree_leaf_row(ray->data, leaf, ray->axes[1], corner)),
            wide_mul_add(z[corner], wide_splat(ray->slopes[1]), wide_splat(ray->places[1])));
    }
    wide a = wide_mul_sub(x[1], y[2], wide_mul(y[1], x[2]));
    wide b = wide_mul_sub(x[2], y[0], wide_mul(y[2], x[0]));
    wide c = wide_mul_sub(x[0], y[1], wide_mul(y[0], x[1]));

    /* A weight has four factors, each up to `size` and off by up to `error`, and rounds itself. */
    wide size =
        wide_max3(wide_max_abs(x[0], y[0]), wide_max_abs(x[1], y[1]), wide_max_abs(x[2], y[2]));
    wide height = wide_max_abs(wide_max_abs(z[0], z[1]), z[2]);
    wide error =
        wide_mul_add(wide_add(size, height), wide_splat(AIM_ERROR), wide_splat(ray->base_error));
    wide doubt = wide_mul(wide_mul(error, wide_splat(5)), wide_add(size, error));

    wide_store(seen->weights[0], a);
    wide_store(seen->weights[1], b);
    wide_store(seen->weights[2], c);
    wide_store(seen->weight_errors, doubt);
    wide_store(seen->corner_errors, error);
    wide outside = wide_min(wide_max3(a, b, c), wide_sub(wide_splat(0), wide_min3(a, b, c)));
    return wide_less_equal(outside, doubt) & wide_first(octree_kind(leaf));
}

/* Bounds on a possible hit's depth, which are NaN if nothing is known. */
typedef struct estimate {
    float near, far;
    bool inside; /* the line surely passes through the triangle */
} estimate;

ALWAYS_INLINE estimate aim_estimate(const aim *ray, octree_ref leaf, const leaf_outlines *seen,
                                    size_t lane) {
    const float *row = octree_leaf_row(ray->data, leaf, ray->axes[2], 0) + lane;
    float z = row[0], to_b = row[octree_kind(leaf)] - z, to_c = row[2 * octree_kind(leaf)] - z;
    float a = seen->weights[0][lane], b = seen->weights[1][lane], c = seen->weights[2][lane];
    float share = 1 / (a + b + c), doubt = seen->weight_errors[lane] * fabsf(share);
    float depth = ray->sign * (z + (b * to_b + c * to_c) * share);
    /* An error in a weight moves the depth by its share of the triangle's own range of depth. */
    float error = 4 * doubt * (fabsf(to_b) + fabsf(to_c)) + 2 * seen->corner_errors[lane];
    return (estimate){depth - error, depth + error,
                      (a * share > doubt) & (b * share > doubt) & (c * share > doubt)};
}

#endif
