/* One ray of a stream: its traversal stack, and what it has hit so far. */
#ifndef GEOMETRY_RAYS_RAY_STATE_H
#define GEOMETRY_RAYS_RAY_STATE_H

#include "geometry/rays/hit_rules.h"
#include "geometry/rays/local_ray.h"
#include "geometry/rays/slabs.h"
#include "math/box.h"

enum {
    RAY_STACK_SIZE = 2 * OCTREE_STACK_SIZE, /* a scene's tree, then a mesh's */
    NO_TRIANGLE = INT32_MAX,
};

/* A ray, ready for one tree. */
typedef struct traversal_ray {
    local_ray local;
    /* A hit that float32 proved to be the nearest so far waits for its place to be worked out,
     * since a nearer one may follow. It lies between this and `max_depth`. */
    float sure_depth;
    slab_lines slabs;
    ray_heading heading;
    const char *data; /* the tree's */
} traversal_ray;

typedef struct ray_state {
    _Alignas(64) traversal_ray ray;
    /* The children still to visit, the next at `top`. OCTREE_NOTHING, at `floor`, ends a tree. */
    uint32_t top, floor;
    const void *next; /* where that next one is */
    uint32_t waiting; /* the triangle at `sure_depth`, or NO_TRIANGLE */
    uint32_t index;
    /* A ray from afar is first advanced by this much, and `interval` counts from there. */
    double advance;
    space_ray within;      /* in the space of the tree that it enters */
    ray_interval interval; /* its `max` is the nearest hit's distance, once there is one */
    sheared_ray line;
    depth_scale scale;
    double nearest_offset; /* of that hit, along its own tree's line */
    view_tree in;          /* the tree that the ray is in, or the model that it was in last */
    double limits[2];      /* that the ray was given; only set if it was advanced */
    space_ray in_scene;
    depth_scale scene_scale;
    traversal_ray at_scene;
    _Alignas(64) octree_ref refs[RAY_STACK_SIZE];
    float depths[RAY_STACK_SIZE];
} ray_state;

/* Ends the ray at its nearest hit. */
ALWAYS_INLINE void ray_shorten(ray_state *self) {
    self->ray.local.max_depth = depth_at(self->scale, self->interval.max, 1);
}

/* Drops the children that lie beyond the ray's end. */
ALWAYS_INLINE void ray_prune(ray_state *self) {
    size_t first = self->floor + 1;
    self->top = self->floor + prune_stack(self->refs + first, self->depths + first,
                                          self->top - self->floor, self->ray.local.max_depth);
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
ALWAYS_INLINE void count_hit(ray_state *self, const cast *job, uint32_t triangle, bool front) {
    if (job->mode == CAST_WINDING) {
        const int8_t *signs =
            job->signs ? job->signs[job->view->scene->model_indices[self->in.instance]] : NULL;
        job->counts[self->index] += (front ? -1 : 1) * (signs ? signs[triangle] : 1);
    } else if (job->mode == CAST_COUNT) {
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

/* Whether rounding could add or remove the crossing. Float32 is never sure of such a one. */
static inline bool is_borderline(const ray_state *self, uint32_t triangle,
                                 const bounded_hit *found) {
    const double least_share = 0x1p-30;
    double size = vec3_max_abs(box_size(triangle_box(mesh_triangle(self->in.mesh, triangle))));
    double ahead = self->line.start + found->at.offset - self->interval.min;
    return min_double(min_double(found->at.u, found->at.v), 1 - found->at.u - found->at.v) <
               least_share ||
           ahead <=
               2 * (self->line.slack + found->slack) + least_share * size * fabs(self->line.rate);
}

/* Decides in double precision what float32 could not. */
static __attribute__((noinline)) void intersect_exact(ray_state *self, const cast *job,
                                                      uint32_t triangle) {
    const octree *tree = self->in.tree;
    bounded_hit found;
    if (!(job->mode == CAST_COUNT || job->mode == CAST_ALL ? intersect_top_left
                                                           : intersect_inclusive)(
            &self->line, self->in.mesh, triangle, octree_usual_reach(tree), &found))
        return;
    double distance = self->line.start + found.at.offset, slack = self->line.slack + found.slack;
    if (!(distance >= self->interval.min - slack))
        return;
    if (self->waiting != NO_TRIANGLE)
        refine_hit(self, job);
    octray_spot spot = hit_spot(self, triangle, found.at);
    if (!(distance <= self->interval.max + slack) ||
        !hit_counts(job, self->index, &self->in.filter, spot, found.front))
        return;

    if (job->mode == CAST_ALL) {
        double within = hit_clamp(self, found.at);
        job->add_crossing(job->collector,
                          (octray_crossing){self->index, hit_distance(self, within), spot},
                          job->view->scene->tree.data ? distance : found.at.offset);
    } else if (job->mode == CAST_WINDING && is_borderline(self, triangle, &found)) {
        job->doubts[self->index] = true;
    } else if (job->mode != CAST_CLOSEST) {
        count_hit(self, job, triangle, found.front);
    } else if (is_nearest(self, &found, spot, job->spots[self->index])) {
        keep_hit(self, job, triangle, found.at);
        ray_shorten(self);
        self->ray.sure_depth = self->ray.local.max_depth;
    }
}

/* Takes a triangle that the ray may meet between two depths. `sure`: it does, if it gets there. */
ALWAYS_INLINE void consider_triangle(ray_state *self, const cast *job, uint32_t triangle, bool sure,
                                     bool front, float near, float far) {
    if (!(sure & (far < self->ray.sure_depth))) {
        if (near <= self->ray.local.max_depth && triangle != self->waiting)
            intersect_exact(self, job, triangle);
    } else if (job->mode == CAST_CLOSEST) {
        __builtin_prefetch(self->in.mesh->triangles[triangle]);
        self->waiting = triangle;
        self->ray.sure_depth = near;
        self->ray.local.max_depth = far;
    } else {
        count_hit(self, job, triangle, front);
    }
}

#endif
