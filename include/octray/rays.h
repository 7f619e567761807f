/* Casting rays. Rays and answers are in world space, and the caller owns every array. These
 * functions run on the calling thread, use up to 512 kB of its stack, and may be called from many
 * threads on one view. They are fastest on a few hundred rays or more at a time. A ray's answer
 * does not depend on the others in its batch. */
#ifndef OCTRAY_RAYS_H
#define OCTRAY_RAYS_H

#include "octray/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Distances are Euclidean whatever the direction's length, and both limits are inclusive;
 * `max_distance` may be infinite. A ray with a zero direction or a non-finite coordinate misses. */
typedef struct octray_ray {
    double origin[3], direction[3];
    double min_distance, max_distance;
} octray_ray;

/* A pose takes a sensor's frame to the world. This fails unless it is rigid, to three decimals. */
bool octray_pose_check(const octray_transform *pose, octray_error *error);

/* Moves rays from that frame to the world, in place. */
void octray_pose_rays(const octray_transform *pose, octray_ray *rays, size_t count);

typedef enum octray_cull {
    OCTRAY_CULL_NONE,
    OCTRAY_CULL_BACK,
    OCTRAY_CULL_FRONT,
} octray_cull;

typedef struct octray_batch {
    const octray_ray *rays;
    size_t count;
    /* NULL, or a flag per ray: origin + direction is its target, and it ends there at the latest.
     */
    const bool *has_target;
    octray_cull cull;
    /* Ignore triangles whose plane is within rounding error of the origin or the target. */
    bool skip_self;
    /* May be NULL. Once it stops, the call returns early and its answers mean nothing. */
    const octray_host *host;
    /* Unless 0, the distance that `skip_self` takes for rounding error. */
    double tolerance;
    /* Unless 0, the rays come in rows of so many, as a picture's do, which need not then be found.
     * It never changes an answer. */
    size_t row_length;
} octray_batch;

/* Each ray's nearest hit; ties go to the lower instance, then triangle. A miss has an infinite
 * distance. Edges and open borders belong to their triangles. Allocates nothing. */
void octray_cast_closest(const octray_view *view, const octray_batch *batch, octray_spot *spots,
                         double *distances);

/* Whether `octray_cast_closest` would hit. Allocates nothing. */
void octray_cast_any(const octray_view *view, const octray_batch *batch, bool *hits);

/* How often each ray crosses the surface. A shared edge or vertex counts once, and a graze 0 or 2
 * times. Allocates nothing. */
void octray_cast_count(const octray_view *view, const octray_batch *batch, int32_t *counts);

typedef struct octray_crossing {
    size_t ray; /* in its batch */
    double distance;
    octray_spot spot;
} octray_crossing;

typedef struct octray_crossings {
    octray_crossing *items; /* the caller frees it with `octray_free`, on failure too */
    size_t count, capacity;
} octray_crossings;

/* Appends the crossings that `octray_cast_count` counts, by ray and then nearest first, keeping
 * each ray's nearest `max_hits`. Memory comes from the batch's host. */
bool octray_cast_all(const octray_view *view, const octray_batch *batch, size_t max_hits,
                     octray_crossings *crossings, octray_error *error);

#ifdef __cplusplus
}
#endif
#endif
