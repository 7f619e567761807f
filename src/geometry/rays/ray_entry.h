/* How a stream's rays enter and leave trees. Each is first moved to the tree's space on its own,
 * and then they are set up in groups, a ray in each lane. */
#ifndef GEOMETRY_RAYS_RAY_ENTRY_H
#define GEOMETRY_RAYS_RAY_ENTRY_H

#include "geometry/rays/ray_state.h"
#include "simd/doubles.h"
#include "simd/floats.h"

enum {
    ENTRY_RAYS = FLOATS_LANES > WIDE_LANES ? FLOATS_LANES : WIDE_LANES
};

typedef double entry_doubles[ENTRY_RAYS];
typedef float entry_floats[ENTRY_RAYS];

/* A member's row, where a struct of doubles or floats is held as a row for each. */
#define ROW(type, member) (offsetof(type, member) / sizeof(((type *)0)->member))

ALWAYS_INLINE space_ray ray_within(const octray_transform *transform, space_ray ray) {
    return transform->identity ? ray : ray_to_object(transform, ray);
}

/* Gives the state to the batch's ray `index`. False if that can hit nothing. */
ALWAYS_INLINE bool ray_begin(ray_state *self, const cast *job, const view_tree *root,
                             size_t index) {
    const octray_ray *given = &job->batch->rays[index];
    space_ray ray = {vec3_load(given->origin), vec3_load(given->direction)};
    double length = vec3_length(ray.direction), to_target = length;
    cast_record_miss(job, index);
    if (!is_ordinary_length(length)) {
        vec3 unit = vec3_direction(ray.direction);
        to_target = vec3_dot(unit, ray.direction);
        if (!(vec3_is_finite(unit) && to_target > 0))
            return false;
        ray.direction = unit;
        length = 1;
    }
    self->interval =
        (ray_interval){length, vec3_max_abs(ray.origin), given->min_distance, given->max_distance};
    if (job->batch->has_target && job->batch->has_target[index])
        self->interval.max = min_double(self->interval.max, to_target);
    self->within = ray_within(&job->view->transform, ray);
    self->index = (uint32_t)index;
    self->waiting = NO_TRIANGLE;
    self->advance = 0;
    self->in = *root;
    return true;
}

/* Whether children of the top level wait below the instance that it is in. */
ALWAYS_INLINE bool ray_has_more_in_scene(const ray_state *self) {
    return self->floor > 1;
}

/* For a ray whose next child is an instance. False if it passes that by. */
ALWAYS_INLINE bool ray_approach_instance(ray_state *self, const cast *job) {
    size_t index = octree_instance(self->refs[self->top]);
    if (!self->in.mesh)
        self->in_scene = self->within;
    self->within = ray_within(&job->view->scene->facts.instances[index].transform, self->in_scene);
    const octray_model *model = view_model(job->view, index);
    self->in.mesh = &model->mesh; /* even if it passes by: `within` has left the scene's space */
    if (passes_beside(&model->tree, self->within) ||
        !view_enter_instance(job->view, index, &self->in)) {
        self->top--;
        return false;
    }
    self->floor = self->top;
    if (ray_has_more_in_scene(self)) {
        self->at_scene = self->ray;
        self->scene_scale = self->scale;
    }
    return true;
}

ALWAYS_INLINE void ray_leave_instance(ray_state *self) {
    self->top = self->floor - 1;
    self->floor = 0;
    self->ray = self->at_scene;
    self->scale = self->scene_scale;
    ray_shorten(self);
    ray_prune(self);
}

/* Far from its origin, a ray's distances are too coarse to tell one instance's hit from another's.
 * So it starts again from its line's origin, which is near the scene. */
static __attribute__((noinline)) void ray_advance(ray_state *self) {
    const sheared_ray *line = &self->line;
    double origin[3];
    origin[line->axes[0]] = line->origin.x;
    origin[line->axes[1]] = line->origin.y;
    origin[line->axes[2]] = line->origin.z;
    self->within.origin = vec3_load(origin);
    self->advance = line->start;
    self->limits[0] = self->interval.min;
    self->limits[1] = self->interval.max;
    self->interval.min -= line->start + line->slack;
    self->interval.max -= line->start - line->slack;
    self->interval.reach = vec3_max_abs(line->origin) * fabs(line->rate);
}

/* Rows of `count` doubles from `offset` bytes on in each record. An odd count is at least 3. */
ALWAYS_INLINE void gather_rows(const char *const records[ENTRY_RAYS], size_t offset,
                               entry_doubles *rows, size_t count) {
    for (size_t first = 0; first < ENTRY_RAYS; first += DOUBLES_LANES)
#pragma GCC unroll 8
        for (size_t pair = 0; pair < count; pair += 2) {
            size_t k = pair + 1 < count ? pair : pair - 1;
            doubles_gather_two(records + first, offset + k * sizeof(double), rows[k] + first,
                               rows[k + 1] + first);
        }
}

ALWAYS_INLINE void scatter_rows(char *const records[ENTRY_RAYS], size_t offset, entry_doubles *rows,
                                size_t count) {
    for (size_t first = 0; first < ENTRY_RAYS; first += DOUBLES_LANES)
#pragma GCC unroll 8
        for (size_t pair = 0; pair < count; pair += 2) {
            size_t k = pair + 1 < count ? pair : pair - 1;
            doubles_scatter_two(records + first, offset + k * sizeof(double), rows[k] + first,
                                rows[k + 1] + first);
        }
}

ALWAYS_INLINE void scatter_float_rows(char *const records[ENTRY_RAYS], entry_floats *rows,
                                      size_t count) {
    for (size_t first = 0; first < ENTRY_RAYS; first += WIDE_LANES)
#pragma GCC unroll 4
        for (size_t k = 0; k < count; k += 4)
            wide_scatter_four(records + first, k * sizeof(float),
                              (wide[]){wide_load(rows[k] + first), wide_load(rows[k + 1] + first),
                                       wide_load(rows[k + 2] + first),
                                       wide_load(rows[k + 3] + first)});
}

/* Each has a row for each number in the struct that it is named for. */
typedef struct entry_group {
    _Alignas(64) entry_doubles within[6];
    entry_doubles interval[4], tree[5]; /* its origin, scale and near */
    entry_doubles line[8], scale[3];
    entry_floats ray[16];
    int32_t headings[ENTRY_RAYS];
} entry_group;

_Static_assert(offsetof(ray_state, ray.heading) == 16 * sizeof(float) &&
                   offsetof(octree, near) == offsetof(octree, origin) + 4 * sizeof(double) &&
                   offsetof(sheared_ray, axes) == 8 * sizeof(double),
               "the rows match the structs");

ALWAYS_INLINE vec3 entry_vec3(entry_doubles *rows, size_t lane) {
    return (vec3){rows[0][lane], rows[1][lane], rows[2][lane]};
}

/* Has no branch, so that the compiler makes vector code of it. It leaves the tree's own error out.
 */
ALWAYS_INLINE void set_up_lanes(entry_group *restrict group) {
#pragma GCC unroll 1
    for (size_t i = 0; i < ENTRY_RAYS; i++) {
        vec3 direction = entry_vec3(group->within + 3, i);
        space_ray turned = {on_axes_of(direction, entry_vec3(group->within, i)),
                            on_axes_of(direction, direction)};
        ray_interval interval = {group->interval[0][i], group->interval[1][i],
                                 group->interval[2][i], group->interval[3][i]};
        tree_frame frame = {on_axes_of(direction, entry_vec3(group->tree, i)), group->tree[3][i],
                            group->tree[4][i], 0};
        sheared_ray line;
        depth_scale scale;
        local_ray local = local_ray_init(frame, turned, interval, &line, &scale);
        group->headings[i] = heading_index(direction);
        group->line[ROW(sheared_ray, origin.x)][i] = line.origin.x;
        group->line[ROW(sheared_ray, origin.y)][i] = line.origin.y;
        group->line[ROW(sheared_ray, origin.z)][i] = line.origin.z;
        group->line[ROW(sheared_ray, start)][i] = line.start;
        group->line[ROW(sheared_ray, rate)][i] = line.rate;
        group->line[ROW(sheared_ray, slack)][i] = line.slack;
        group->scale[ROW(depth_scale, zero_distance)][i] = scale.zero_distance;
        group->scale[ROW(depth_scale, per_distance)][i] = scale.per_distance;
        group->scale[ROW(depth_scale, slack)][i] = scale.slack;

        entry_floats *ray = group->ray;
        ray[ROW(traversal_ray, local.min_depth)][i] = local.min_depth;
        ray[ROW(traversal_ray, local.max_depth)][i] = local.max_depth;
        ray[ROW(traversal_ray, local.base_error)][i] = local.base_error;
        ray[ROW(traversal_ray, sure_depth)][i] = local.max_depth;
        float sign = (float)copysign(1, turned.direction.z);
        float padding = slab_padding(local.places[0], local.places[1]);
#pragma GCC unroll 2
        for (size_t side = 0; side < 2; side++) {
            float inverse = slab_inverse(sign * local.slopes[side]);
            float offset = local.places[side] * inverse, error = padding * fabsf(inverse);
            group->line[ROW(sheared_ray, slopes[0]) + side][i] = line.slopes[side];
            ray[ROW(traversal_ray, local.places[0]) + side][i] = local.places[side];
            ray[ROW(traversal_ray, local.slopes[0]) + side][i] = local.slopes[side];
            ray[ROW(traversal_ray, slabs.entering.inverses[0]) + side][i] = inverse;
            ray[ROW(traversal_ray, slabs.leaving.inverses[0]) + side][i] = inverse;
            ray[ROW(traversal_ray, slabs.entering.offsets[0]) + side][i] = offset + error;
            ray[ROW(traversal_ray, slabs.leaving.offsets[0]) + side][i] = offset - error;
        }
    }
}

/* Readies each ray for its tree, save for what `ray_enter` does. A ray may be listed twice. */
ALWAYS_INLINE void set_up_group(ray_state *const states[ENTRY_RAYS], int32_t headings[ENTRY_RAYS]) {
    entry_group group;
    char *records[ENTRY_RAYS];
    const char *trees[ENTRY_RAYS];
    for (size_t i = 0; i < ENTRY_RAYS; i++) {
        records[i] = (char *)states[i];
        trees[i] = (const char *)states[i]->in.tree;
    }
    gather_rows((const char *const *)records, offsetof(ray_state, within), group.within, 6);
    gather_rows((const char *const *)records, offsetof(ray_state, interval), group.interval, 4);
    gather_rows(trees, offsetof(octree, origin), group.tree, 5);
    set_up_lanes(&group);
    scatter_rows(records, offsetof(ray_state, line), group.line, 8);
    scatter_rows(records, offsetof(ray_state, scale), group.scale, 3);
    scatter_float_rows(records, group.ray, 16);
    memcpy(headings, group.headings, sizeof group.headings);
}

/* Puts a ray that is set up at its tree's root. False if it must be set up again first. */
ALWAYS_INLINE bool ray_enter(ray_state *self, const cast *job, const ray_heading *heading) {
    const octree *tree = self->in.tree;
    self->ray.heading = *heading;
    self->next = self->ray.data = tree->data;
    self->ray.local.base_error += tree->error_bound;
    memcpy(self->line.axes, heading->axes, sizeof heading->axes);
    size_t top = self->floor;
    self->refs[top++] = OCTREE_NOTHING;
    if (job->mode >= CAST_COUNT && tree->has_pieces)
        self->refs[top++] = OCTREE_UNSPLIT_ROOT;
    self->refs[top] = OCTREE_NODE;
    self->top = (uint32_t)top;
    if (self->in.mesh || self->line.start == 0 || self->advance != 0)
        return true;
    ray_advance(self);
    return false;
}

#endif
