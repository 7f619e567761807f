/* A ray in one tree's frame, in float32.
 *
 * A place along the ray is its depth: the frame coordinate that the ray follows most, signed so
 * that it grows. The ray is kept as its place and slopes at depth 0. So however far it began, each
 * rounding error is relative to that place or to the box or triangle being tested, which is what
 * lets the ray and the boxes each carry their own padding (compare Ize, "Robust BVH ray traversal",
 * 2013). */
#ifndef GEOMETRY_RAYS_LOCAL_RAY_H
#define GEOMETRY_RAYS_LOCAL_RAY_H

#include "geometry/octree/octree.h"
#include "geometry/rays/triangle_watertight.h"
#include "simd/dispatch.h"

/* Every box lies well within this depth, and a ray this far to the side misses them all. */
#define LOCAL_MAX_DEPTH 4.0
#define LOCAL_MAX_SIDE 8.0

/* The error of a corner's sheared place, over the coordinates that went into it: six roundings. */
#define LOCAL_RAY_ERROR (6 * 0x1p-24F)

/* A ray in the space of a scene or of a mesh. */
typedef struct space_ray {
    vec3 origin, direction;
} space_ray;

/* What a ray is in the world, whichever space it is moved to. */
typedef struct ray_interval {
    double length; /* of its direction */
    double reach;  /* its origin's largest coordinate */
    double min, max;
} ray_interval;

/* The parts of an `octree` that a ray is set up with. The centre is its origin, on the ray's axes.
 */
typedef struct tree_frame {
    vec3 centre;
    double scale, near;
    float error_bound;
} tree_frame;

/* From world distances to depths. */
typedef struct depth_scale {
    double zero_distance, per_distance, slack;
} depth_scale;

/* On the axes of a `sheared_ray`. */
typedef struct local_ray {
    float min_depth, max_depth;
    float places[2], slopes[2];
    float base_error; /* the part of a corner's error that is the same for all */
} local_ray;

/* Whether a direction of this length can be used as it is. */
ALWAYS_INLINE bool is_ordinary_length(double length) {
    return (length > 0x1p-100) & (length < 0x1p100);
}

ALWAYS_INLINE space_ray ray_to_object(const octray_transform *transform, space_ray ray) {
    return (space_ray){point_to_object(transform, ray.origin),
                       matrix_apply(transform->inverse, ray.direction)};
}

/* Whether the ray's whole line surely passes beside the tree: a separating-axis test, which needs
 * no division and costs far less than `local_ray_init`. */
ALWAYS_INLINE bool passes_beside(const octree *tree, space_ray ray) {
    vec3 offset = vec3_sub(tree->centre, ray.origin), step = vec3_abs(ray.direction);
    double error = OCTREE_EXACT_ERROR * vec3_max_abs(offset);
    vec3 half = vec3_add(tree->half_size, (vec3){error, error, error});
    vec3 apart = vec3_abs(vec3_cross(offset, ray.direction));
    return (apart.x > half.y * step.z + half.z * step.y) |
           (apart.y > half.z * step.x + half.x * step.z) |
           (apart.z > half.x * step.y + half.y * step.x);
}

/* A NaN gives minus `limit`. Rounding first leaves half as many vectors to compare. */
ALWAYS_INLINE float float_within(double value, float limit) {
    float rounded = (float)value;
    rounded = rounded > -limit ? rounded : -limit;
    return rounded < limit ? rounded : limit;
}

/* `side` is -1 for where a ray begins, and 1 for where it ends. */
ALWAYS_INLINE float depth_at(depth_scale scale, double distance, double side) {
    double depth = (distance - scale.zero_distance) * scale.per_distance + side * scale.slack;
    return float_within(depth, LOCAL_MAX_DEPTH);
}

/* Sets up both precisions, without a branch. The ray is on the line's axes. One that is not finite
 * passes beside the tree. */
ALWAYS_INLINE local_ray local_ray_init(tree_frame tree, space_ray ray, ray_interval interval,
                                       sheared_ray *line, depth_scale *scale) {
    vec3 centre = tree.centre;
    vec3 from = vec3_sub(ray.origin, centre);
    double slope_x = ray.direction.x / ray.direction.z, place_x = from.x - slope_x * from.z;
    double slope_y = ray.direction.y / ray.direction.z, place_y = from.y - slope_y * from.z;
    double rate = interval.length / ray.direction.z, zero_distance = -from.z * rate;
    bool far = fabs(from.z) > tree.near;
    *line = (sheared_ray){
        .origin = {far ? centre.x + place_x : ray.origin.x, far ? centre.y + place_y : ray.origin.y,
                   far ? centre.z : ray.origin.z},
        .slopes = {slope_x, slope_y},
        .start = far ? zero_distance : 0,
        .rate = rate,
        .slack = 0x1p-50 * (interval.reach + fabs(zero_distance)),
    };
    double per_distance = tree.scale / fabs(rate);
    *scale = (depth_scale){zero_distance, per_distance, line->slack * per_distance};

    float x = float_within(place_x * tree.scale, LOCAL_MAX_SIDE);
    float y = float_within(place_y * tree.scale, LOCAL_MAX_SIDE);
    return (local_ray){
        .min_depth = depth_at(*scale, interval.min, -1),
        .max_depth = depth_at(*scale, interval.max, 1),
        .places = {x, y},
        .slopes = {(float)slope_x, (float)slope_y},
        .base_error = LOCAL_RAY_ERROR * (fabsf(x) + fabsf(y)) + tree.error_bound +
                      fabsf(float_within(2 * scale->slack, LOCAL_MAX_SIDE)),
    };
}

#endif
