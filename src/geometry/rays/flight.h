/* One ray in flight: where it is in the trees, and what it has hit so far. */
#ifndef GEOMETRY_RAYS_FLIGHT_H
#define GEOMETRY_RAYS_FLIGHT_H

#include "geometry/direction.h"
#include "geometry/rays/aim.h"
#include "geometry/rays/cast.h"
#include "geometry/scene.h"

enum {
    FLIGHT_STACK_SIZE = 2 * OCTREE_STACK_SIZE, /* a scene's tree, then a mesh's */
    NO_TRIANGLE = INT32_MAX,
    NO_INSTANCE = INT32_MAX,
};

typedef struct flight {
    /* The children still to visit, the next at `top`. OCTREE_NOTHING, at `floor`, ends a tree. */
    _Alignas(64) uint32_t top;
    uint32_t floor;
    aim ray;
    /* A hit that float32 proved to be the nearest so far waits for its place to be worked out,
     * since a nearer one may follow. It lies between `sure_depth` and the ray's `max_depth`. */
    uint32_t waiting;
    float sure_depth;
    uint32_t instance; /* whose tree the ray is in */
    const octray_mesh *mesh;
    size_t index;
    ray_span span; /* its `max` is the nearest hit's distance, once there is one */
    ray_line line;
    space_ray in_scene;
    aim at_scene;
    _Alignas(64) octree_ref refs[FLIGHT_STACK_SIZE];
    float depths[FLIGHT_STACK_SIZE];
} flight;

ALWAYS_INLINE space_ray ray_to_object(const octray_transform *transform, space_ray ray) {
    if (transform->identity)
        return ray;
    return (space_ray){point_to_object(transform, ray.origin),
                       matrix_apply(transform->inverse, ray.direction)};
}

ALWAYS_INLINE void flight_start_tree(flight *self, uint32_t floor) {
    self->floor = floor;
    self->refs[floor] = OCTREE_NOTHING;
    self->top = floor + 1;
    self->refs[floor + 1] = OCTREE_NODE;
}

ALWAYS_INLINE void flight_enter_model(flight *self, const octray_model *model, space_ray ray,
                                      uint32_t floor) {
    self->mesh = &model->mesh;
    aim_at_tree(&self->ray, &self->line, &model->tree, ray, &self->span);
    self->sure_depth = self->ray.max_depth;
    flight_start_tree(self, floor);
}

/* Drops the children that lie beyond the ray's end. */
ALWAYS_INLINE void flight_prune(flight *self) {
    static const float past_end[2 * WIDE_LANES] = {
        -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY,
        INFINITY,  INFINITY,  INFINITY,  INFINITY,  INFINITY,  INFINITY,  INFINITY,  INFINITY};
    size_t kept = self->floor + 1, from = kept, end = self->top + 1;
    do {
        size_t count = end - from < WIDE_LANES ? end - from : WIDE_LANES;
        wide depths =
            wide_max(wide_load(self->depths + from), wide_load(past_end + WIDE_LANES - count));
        kept += wide_push(WIDE_IN_ORDER, depths, wide_splat(self->ray.max_depth), self->refs + from,
                          self->refs + kept, self->depths + kept);
        from += WIDE_LANES;
    } while (from < end);
    self->top = kept - 1;
}

ALWAYS_INLINE void record_miss(const cast *job, size_t index) {
    if (job->goal == CAST_CLOSEST) {
        job->spots[index] = (octray_spot){-1, -1, NAN, NAN};
        job->distances[index] = INFINITY;
    } else if (job->goal == CAST_ANY) {
        job->hits[index] = false;
    } else if (job->goal == CAST_COUNT) {
        job->counts[index] = 0;
    }
}

ALWAYS_INLINE void flight_launch(flight *self, const cast *job, size_t index) {
    const octray_ray *given = &job->batch->rays[index];
    space_ray ray = {vec3_load(given->origin), vec3_load(given->direction)};
    double length = vec3_length(ray.direction), to_target = length;
    bool usable = true;
    if (!(length > 0x1p-100 && length < 0x1p100)) {
        vec3 unit = vec3_direction(ray.direction);
        to_target = vec3_dot(unit, ray.direction);
        usable = vec3_is_finite(unit) && to_target > 0;
        ray.direction = usable ? unit : (vec3){0, 0, 1};
        length = 1;
    }
    self->span =
        (ray_span){length, vec3_magnitude(ray.origin), given->min_distance, given->max_distance};
    if (job->batch->has_target && job->batch->has_target[index])
        self->span.max = lesser(self->span.max, to_target);
    self->index = index;
    self->waiting = NO_TRIANGLE;
    record_miss(job, index);

    const octray_scene *scene = job->view->scene;
    ray = ray_to_object(&job->view->transform, ray);
    if (scene->tree.data) {
        self->instance = NO_INSTANCE;
        self->in_scene = ray;
        aim_at_tree(&self->ray, &self->line, &scene->tree, ray, &self->span);
        self->at_scene = self->ray;
        flight_start_tree(self, 0);
    } else {
        self->instance = 0;
        flight_enter_model(self, scene->facts.instances->model, ray, 0);
        usable = usable && !view_hides_instance(job->view, 0);
    }
    if (!usable)
        self->top = 0;
}

/* For a ray whose next child is an instance. */
ALWAYS_INLINE void flight_enter_instance(flight *self, const cast *job) {
    size_t index = octree_instance(self->refs[self->top]);
    if (view_hides_instance(job->view, index)) {
        self->top--;
        return;
    }
    const octray_instance *instance = &job->view->scene->facts.instances[index];
    self->instance = index;
    flight_enter_model(self, instance->model, ray_to_object(&instance->transform, self->in_scene),
                       self->top);
}

ALWAYS_INLINE void flight_leave_instance(flight *self) {
    self->top = self->floor - 1;
    self->floor = 0;
    self->instance = NO_INSTANCE;
    self->ray = self->at_scene;
    aim_end_at(&self->ray, self->span.max);
    flight_prune(self);
}

/* Rounding may have put the distance just outside the ray's limits. */
ALWAYS_INLINE double flight_clamp(const flight *self, double distance) {
    return clamp(distance, self->span.min, self->span.max);
}

ALWAYS_INLINE octray_spot flight_spot(const flight *self, uint32_t triangle, meeting at) {
    return (octray_spot){(int32_t)self->instance, (int32_t)triangle, at.u, at.v};
}

ALWAYS_INLINE void flight_keep(flight *self, const cast *job, uint32_t triangle, meeting at) {
    job->spots[self->index] = flight_spot(self, triangle, at);
    job->distances[self->index] = self->span.max = flight_clamp(self, at.distance);
}

/* Works out where the waiting hit is. */
ALWAYS_INLINE void flight_settle(flight *self, const cast *job) {
    outline seen = line_outline(&self->line, self->mesh, self->waiting);
    flight_keep(self, job, self->waiting, line_meet(&self->line, &seen, outline_weights(&seen)));
    self->waiting = NO_TRIANGLE;
}

/* For a hit that needs no place: one that ends the ray, or is only counted. */
ALWAYS_INLINE void flight_tally(flight *self, const cast *job) {
    if (job->goal == CAST_COUNT) {
        job->counts[self->index] += job->counts[self->index] < INT32_MAX;
    } else {
        job->hits[self->index] = true;
        self->top = self->floor = 0;
    }
}

ALWAYS_INLINE bool wins_tie(octray_spot spot, octray_spot best) {
    return best.instance < 0 || spot.instance < best.instance ||
           (spot.instance == best.instance && spot.triangle < best.triangle);
}

/* Decides in double precision what float32 could not. */
static __attribute__((noinline)) void flight_judge(flight *self, const cast *job,
                                                   uint32_t triangle) {
    contact found;
    if (!(job->goal >= CAST_COUNT ? line_crosses : line_touches)(&self->line, self->mesh, triangle,
                                                                 &found) ||
        !(found.at.distance >= self->span.min - found.slack))
        return;
    if (self->waiting != NO_TRIANGLE)
        flight_settle(self, job);
    if (!(found.at.distance <= self->span.max + found.slack) ||
        !cast_allows(job, self->index, self->instance, triangle, found.front))
        return;

    octray_spot spot = flight_spot(self, triangle, found.at);
    if (job->goal == CAST_ALL) {
        collector_add(job->collector,
                      (octray_crossing){self->index, flight_clamp(self, found.at.distance), spot});
    } else if (job->goal != CAST_CLOSEST) {
        flight_tally(self, job);
    } else if (found.at.distance < self->span.max - found.slack ||
               wins_tie(spot, job->spots[self->index])) {
        flight_keep(self, job, triangle, found.at);
        aim_end_at(&self->ray, self->span.max);
        self->sure_depth = self->ray.max_depth;
    }
}

/* Takes a triangle that the ray's line may meet. `trusting`: a sure hit needs no second look. */
ALWAYS_INLINE void flight_consider(flight *self, const cast *job, bool trusting, uint32_t triangle,
                                   estimate depth) {
    if (trusting & depth.inside & (depth.near > self->ray.min_depth) &
        (depth.far < self->sure_depth)) {
        if (job->goal != CAST_CLOSEST) {
            flight_tally(self, job);
            return;
        }
        __builtin_prefetch(self->mesh->triangles[triangle]);
        self->waiting = triangle;
        self->sure_depth = depth.near;
        self->ray.max_depth = depth.far;
    } else if (!((depth.far < self->ray.min_depth) | (depth.near > self->ray.max_depth))) {
        flight_judge(self, job, triangle);
    }
}

#endif
