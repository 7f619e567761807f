/* Which of a ray's hits count, under its batch's `cull` and `skip_self`. */
#ifndef GEOMETRY_RAYS_HIT_RULES_H
#define GEOMETRY_RAYS_HIT_RULES_H

#include "geometry/rays/cast.h"
#include "geometry/scene/tolerance.h"

static inline bool is_self_hit(const cast *job, size_t index, octray_spot hit) {
    const octray_batch *batch = job->batch;
    size_t instance = (size_t)hit.instance, triangle = (size_t)hit.triangle;
    const octray_ray *ray = &batch->rays[index];
    vec3 origin = vec3_load(ray->origin), target = vec3_add(origin, vec3_load(ray->direction));
    return lies_in_plane(job->view, instance, triangle, origin, batch->tolerance) ||
           (batch->has_target && batch->has_target[index] &&
            lies_in_plane(job->view, instance, triangle, target, batch->tolerance));
}

/* For a hit of the batch's ray `index`, which the exact test has placed. */
static inline bool hit_counts(const cast *job, size_t index, const hit_filter *filter,
                              octray_spot hit, bool front) {
    return job->batch->cull != (front ? OCTRAY_CULL_FRONT : OCTRAY_CULL_BACK) &&
           hit_filter_accepts(filter, hit) &&
           !(job->batch->skip_self && is_self_hit(job, index, hit));
}

/* For a triangle that float32 is sure of, where the exact test would find this very place. */
static __attribute__((noinline, unused)) bool
filter_drops_sure_hit(const sheared_ray *line, const view_tree *in, uint32_t triangle) {
    sheared_triangle sheared = shear_triangle(line, in->mesh, triangle);
    triangle_hit at = hit_from_weights(line, &sheared, edge_weights(&sheared));
    return !hit_filter_accepts(&in->filter,
                               (octray_spot){(int32_t)in->instance, (int32_t)triangle, at.u, at.v});
}

/* The sign that the edge functions have on the side that is kept, or 0 if both are. */
ALWAYS_INLINE float cull_sign(octray_cull cull, float depth_sign) {
    return cull == OCTRAY_CULL_NONE ? 0 : cull == OCTRAY_CULL_BACK ? -depth_sign : depth_sign;
}

/* No length in the world is more than this many times as long in object space. */
static inline double most_shrinking(const octray_transform *transform) {
    if (transform->identity)
        return 1;
    const double(*m)[3] = transform->inverse;
    double squares = 0;
    for (size_t i = 0; i < 3; i++)
        squares += vec3_dot(vec3_load(m[i]), vec3_load(m[i]));
    return sqrt(squares);
}

/* The job's `clearance` in a model's frame. */
static inline float clearance_in(const cast *job, const view_tree *in) {
    if (!job->batch->skip_self)
        return 0;
    double scale = in->tree->scale * most_shrinking(&job->view->transform) *
                   most_shrinking(&job->view->scene->facts.instances[in->instance].transform);
    return (float)min_double(job->clearance * scale, OCTREE_NEAR) + in->tree->error_bound;
}

#endif
