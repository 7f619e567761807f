/* One ray of a stream: its traversal stack, and what it has hit so far. */
#ifndef GEOMETRY_RAYS_RAY_STATE_H
#define GEOMETRY_RAYS_RAY_STATE_H

#include "geometry/rays/cast.h"
#include "geometry/rays/local_ray.h"
#include "geometry/rays/slabs.h"
#include "geometry/scene/tolerance.h"
#include "math/vec3.h"

enum {
    RAY_STACK_SIZE = 2 * OCTREE_STACK_SIZE, /* a scene's tree, then a mesh's */
    NO_TRIANGLE = INT32_MAX,
};

/* A ray, ready for one tree. */
typedef struct traversal_ray {
    const char *data; /* the tree's */
    slab_line slabs;  /* along which it enters boxes */
    float leaving_offsets[3];
    ray_octant signs;
    local_ray local;
    float sign; /* depth = sign * z */
    depth_scale scale;
} traversal_ray;

typedef struct ray_state {
    /* The children still to visit, the next at `top`. OCTREE_NOTHING, at `floor`, ends a tree. */
    _Alignas(64) uint32_t top;
    uint32_t floor;
    traversal_ray ray;
    /* A hit that float32 proved to be the nearest so far waits for its place to be worked out,
     * since a nearer one may follow. It lies between `sure_depth` and the ray's `max_depth`. */
    uint32_t waiting;
    float sure_depth;
    view_tree in; /* the model that the ray is in, or was in last */
    size_t index;
    ray_interval interval; /* its `max` is the nearest hit's distance, once there is one */
    double nearest_offset; /* of that hit, along its own tree's line */
    /* A ray from afar is first advanced by this much, and `interval` counts from there. */
    double advance;
    double limits[2]; /* that the ray was given; only set if it was advanced */
    sheared_ray line;
    space_ray in_scene;
    traversal_ray at_scene;
    _Alignas(64) octree_ref refs[RAY_STACK_SIZE];
    float depths[RAY_STACK_SIZE];
} ray_state;

ALWAYS_INLINE space_ray ray_within(const octray_transform *transform, space_ray ray) {
    return transform->identity ? ray : ray_to_object(transform, ray);
}

ALWAYS_INLINE void ray_set_tree(ray_state *self, const octree *tree, space_ray from) {
    traversal_ray *ray = &self->ray;
    size_t axes[3];
    choose_axes(from.direction, axes);
    space_ray turned = {on_axes(from.origin, axes), on_axes(from.direction, axes)};
    local_ray local = local_ray_init(tree, on_axes(tree->origin, axes), turned, self->interval,
                                     &self->line, &ray->scale);
    float sign = (float)copysign(1, turned.direction.z);
    ray->data = tree->data;
    ray->signs = ray_octant_of(from.direction);
    ray->local = local;
    ray->sign = ray->slabs.inverses[axes[2]] = sign;
    ray->slabs.offsets[axes[2]] = ray->leaving_offsets[axes[2]] = 0;
    float padding = OCTREE_BOX_PADDING * (fabsf(local.places[0]) + fabsf(local.places[1]));
#pragma GCC unroll 2
    for (size_t side = 0; side < 2; side++) {
        float inverse = slab_inverse(sign * local.slopes[side]);
        float offset = local.places[side] * inverse, error = padding * fabsf(inverse);
        ray->slabs.inverses[axes[side]] = inverse;
        ray->slabs.offsets[axes[side]] = offset + error;
        ray->leaving_offsets[axes[side]] = offset - error;
    }
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        self->line.axes[i] = axes[i];
}

/* Ends the ray at its nearest hit. */
ALWAYS_INLINE void ray_shorten(ray_state *self) {
    self->ray.local.max_depth = depth_at(self->ray.scale, self->interval.max, 1);
}

ALWAYS_INLINE void ray_push_root(ray_state *self, uint32_t floor) {
    self->floor = floor;
    self->refs[floor] = OCTREE_NOTHING;
    self->top = floor + 1;
    self->refs[floor + 1] = OCTREE_NODE;
}

ALWAYS_INLINE void ray_enter_model(ray_state *self, space_ray ray, uint32_t floor) {
    ray_set_tree(self, self->in.tree, ray);
    self->sure_depth = self->ray.local.max_depth;
    ray_push_root(self, floor);
}

/* Drops the children that lie beyond the ray's end. */
ALWAYS_INLINE void ray_prune(ray_state *self) {
    size_t first = self->floor + 1;
    self->top = self->floor + prune_stack(self->refs + first, self->depths + first,
                                          self->top - self->floor, self->ray.local.max_depth);
}

/* Far from its origin, a ray's distances are too coarse to tell one instance's hit from another's.
 * So it starts again from its line's origin, which is near the scene. */
static __attribute__((noinline)) void ray_advance(ray_state *self, const octree *tree) {
    const sheared_ray *line = &self->line;
    double origin[3];
    origin[line->axes[0]] = line->origin.x;
    origin[line->axes[1]] = line->origin.y;
    origin[line->axes[2]] = line->origin.z;
    self->in_scene.origin = vec3_load(origin);
    self->advance = line->start;
    self->limits[0] = self->interval.min;
    self->limits[1] = self->interval.max;
    self->interval.min -= line->start + line->slack;
    self->interval.max -= line->start - line->slack;
    self->interval.reach = vec3_max_abs(line->origin) * fabs(line->rate);
    ray_set_tree(self, tree, self->in_scene);
}

ALWAYS_INLINE void ray_begin(ray_state *self, const cast *job, size_t index) {
    const octray_ray *given = &job->batch->rays[index];
    space_ray ray = {vec3_load(given->origin), vec3_load(given->direction)};
    double length = vec3_length(ray.direction), to_target = length;
    bool usable = true;
    if (!is_ordinary_length(length)) {
        vec3 unit = vec3_direction(ray.direction);
        to_target = vec3_dot(unit, ray.direction);
        usable = vec3_is_finite(unit) && to_target > 0;
        ray.direction = usable ? unit : (vec3){0, 0, 1};
        length = 1;
    }
    self->interval =
        (ray_interval){length, vec3_max_abs(ray.origin), given->min_distance, given->max_distance};
    if (job->batch->has_target && job->batch->has_target[index])
        self->interval.max = min_double(self->interval.max, to_target);
    self->index = index;
    self->waiting = NO_TRIANGLE;
    self->advance = 0;
    cast_record_miss(job, index);

    usable &= view_enter_root(job->view, &self->in);
    ray = ray_within(&job->view->transform, ray);
    assert(self->in.tree);
    if (!self->in.mesh) {
        self->in_scene = ray;
        ray_set_tree(self, self->in.tree, ray);
        if (self->line.start != 0)
            ray_advance(self, self->in.tree);
        self->at_scene = self->ray;
        ray_push_root(self, 0);
    } else {
        ray_enter_model(self, ray, 0);
    }
    if (!usable)
        self->top = 0;
}

/* For a ray whose next child is an instance. */
ALWAYS_INLINE void ray_enter_instance(ray_state *self, const cast *job) {
    size_t index = octree_instance(self->refs[self->top]);
    const octray_instance *instance = &job->view->scene->facts.instances[index];
    space_ray ray = ray_within(&instance->transform, self->in_scene);
    if (!view_enter_instance(job->view, index, &self->in) || passes_beside(self->in.tree, ray)) {
        self->top--;
        return;
    }
    ray_enter_model(self, ray, self->top);
}

ALWAYS_INLINE void ray_leave_instance(ray_state *self) {
    self->top = self->floor - 1;
    self->floor = 0;
    self->ray = self->at_scene;
    ray_shorten(self);
    ray_prune(self);
}

/* Rounding may have put the hit just outside the ray's limits. */
ALWAYS_INLINE double hit_clamp(const ray_state *self, triangle_hit at) {
    return clamp(self->line.start + at.offset, self->interval.min, self->interval.max);
}

/* From the ray's own origin, given a distance within its span. */
ALWAYS_INLINE double hit_distance(const ray_state *self, double within) {
    return self->advance == 0 ? within
                              : clamp(self->advance + within, self->limits[0], self->limits[1]);
}

ALWAYS_INLINE octray_spot hit_spot(const ray_state *self, uint32_t triangle, triangle_hit at) {
    return (octray_spot){(int32_t)self->in.instance, (int32_t)triangle, at.u, at.v};
}

ALWAYS_INLINE void keep_hit(ray_state *self, const cast *job, uint32_t triangle, triangle_hit at) {
    job->spots[self->index] = hit_spot(self, triangle, at);
    self->nearest_offset = at.offset;
    self->interval.max = hit_clamp(self, at);
    job->distances[self->index] = hit_distance(self, self->interval.max);
}

/* Works out where the waiting hit is. */
ALWAYS_INLINE void refine_hit(ray_state *self, const cast *job) {
    sheared_triangle sheared = shear_triangle(&self->line, self->in.mesh, self->waiting);
    keep_hit(self, job, self->waiting,
             hit_from_weights(&self->line, &sheared, edge_weights(&sheared)));
    self->waiting = NO_TRIANGLE;
}

/* For a hit that needs no place: one that ends the ray, or is only counted. */
ALWAYS_INLINE void count_hit(ray_state *self, const cast *job) {
    if (job->mode == CAST_COUNT) {
        job->counts[self->index] += job->counts[self->index] < INT32_MAX;
    } else {
        job->hits[self->index] = true;
        self->top = self->floor = 0;
    }
}

/* For a hit that is not beyond the ray's end. Two in one tree are compared along its line. */
ALWAYS_INLINE bool is_nearest(const ray_state *self, const bounded_hit *found, octray_spot spot,
                              octray_spot best) {
    if (best.instance < 0)
        return true;
    if (spot.instance != best.instance)
        return spot.instance < best.instance ||
               self->line.start + found->at.offset <
                   self->interval.max - (self->line.slack + found->slack);
    double lead = self->nearest_offset - found->at.offset;
    return lead > found->slack || (lead >= -found->slack && spot.triangle < best.triangle);
}

static inline bool is_self_hit(const cast *job, size_t index, octray_spot hit) {
    const octray_batch *batch = job->batch;
    size_t instance = (size_t)hit.instance, triangle = (size_t)hit.triangle;
    const octray_ray *ray = &batch->rays[index];
    vec3 origin = vec3_load(ray->origin), target = vec3_add(origin, vec3_load(ray->direction));
    return lies_in_plane(job->view, instance, triangle, origin, batch->tolerance) ||
           (batch->has_target && batch->has_target[index] &&
            lies_in_plane(job->view, instance, triangle, target, batch->tolerance));
}

static inline bool hit_counts(const ray_state *self, const cast *job, octray_spot hit, bool front) {
    return job->batch->cull != (front ? OCTRAY_CULL_FRONT : OCTRAY_CULL_BACK) &&
           hit_filter_accepts(&self->in.filter, hit) &&
           !(job->batch->skip_self && is_self_hit(job, self->index, hit));
}

/* Decides in double precision what float32 could not. */
static __attribute__((noinline)) void intersect_exact(ray_state *self, const cast *job,
                                                      uint32_t triangle) {
    const octree *tree = self->in.tree;
    bounded_hit found;
    if (!(job->mode >= CAST_COUNT ? intersect_top_left : intersect_inclusive)(
            &self->line, self->in.mesh, triangle, vec3_max_abs(tree->origin) + tree->near, &found))
        return;
    double distance = self->line.start + found.at.offset, slack = self->line.slack + found.slack;
    if (!(distance >= self->interval.min - slack))
        return;
    if (self->waiting != NO_TRIANGLE)
        refine_hit(self, job);
    octray_spot spot = hit_spot(self, triangle, found.at);
    if (!(distance <= self->interval.max + slack) || !hit_counts(self, job, spot, found.front))
        return;

    if (job->mode == CAST_ALL) {
        double within = hit_clamp(self, found.at);
        job->add_crossing(job->collector,
                          (octray_crossing){self->index, hit_distance(self, within), spot},
                          job->view->scene->tree.data ? distance : found.at.offset);
    } else if (job->mode != CAST_CLOSEST) {
        count_hit(self, job);
    } else if (is_nearest(self, &found, spot, job->spots[self->index])) {
        keep_hit(self, job, triangle, found.at);
        ray_shorten(self);
        self->sure_depth = self->ray.local.max_depth;
    }
}

/* Takes a triangle that the ray may meet between two depths. `sure`: it does, if it gets there. */
ALWAYS_INLINE void consider_triangle(ray_state *self, const cast *job, uint32_t triangle, bool sure,
                                     float near, float far) {
    if (!(sure & (far < self->sure_depth))) {
        if (near <= self->ray.local.max_depth)
            intersect_exact(self, job, triangle);
    } else if (job->mode == CAST_CLOSEST) {
        __builtin_prefetch(self->in.mesh->triangles[triangle]);
        self->waiting = triangle;
        self->sure_depth = near;
        self->ray.local.max_depth = far;
    } else {
        count_hit(self, job);
    }
}

#endif
