#include "geometry/scatter/capsules.h"

#include "geometry/octree/traverse.h"

bool capsules_add(capsule_set *set, capsule item, const octray_host *host, octray_error *error) {
    if (!octray_grow(host, &set->items, &set->capacity, set->count + 1, sizeof item, error))
        return false;
    set->items[set->count++] = item;
    return set->count % 4096 != 0 || octray_keep_going(host, error);
}

bool capsules_build(capsule_set *set, const octray_host *host, octray_error *error) {
    if (set->count == 0)
        return true;
    octray_box bounds = box_empty();
    octray_box *boxes = octray_allocate(host, set->count, sizeof *boxes, error);
    for (size_t i = 0; boxes && i < set->count; i++) {
        const capsule *c = &set->items[i];
        boxes[i] =
            box_grown(box_with(box_between(c->from, c->from), c->to), c->radius + c->falloff);
        bounds = box_union(bounds, boxes[i]);
    }
    bool ok = boxes && octree_init_boxes(&set->tree, boxes, set->count, &bounds, host, error);
    octray_free(host, boxes);
    return ok;
}

void capsules_finish(capsule_set *set, const octray_host *host) {
    octree_finish(&set->tree, host);
    octray_free(host, set->items);
}

static double distance_squared(const capsule *c, vec3 point) {
    vec3 axis = vec3_sub(c->to, c->from), offset = vec3_sub(point, c->from);
    double square = vec3_dot(axis, axis);
    if (square > 0)
        offset = vec3_mul_add(offset, axis, -clamp(vec3_dot(offset, axis) / square, 0, 1));
    return vec3_dot(offset, offset);
}

typedef struct search {
    const capsule *capsules;
    const vec3 *points;
    double margin, share;
    size_t steps;
} search;

static bool leaves_a_share(void *context, size_t index) {
    search *s = context;
    const capsule *c = &s->capsules[index];
    double square = distance_squared(c, *s->points);
    s->steps++;
    if (square < c->radius * c->radius)
        s->share = 0;
    else if (c->falloff > 0)
        s->share = min_double(s->share, falloff_share(sqrt(square), c->radius, c->falloff));
    return s->share > 0;
}

static bool is_out_of_reach(void *context, size_t index) {
    search *s = context;
    const capsule *c = &s->capsules[index];
    double reach = c->radius + c->falloff + s->margin;
    s->steps++;
    return distance_squared(c, *s->points) >= reach * reach;
}

static bool misses_a_corner(void *context, size_t index) {
    search *s = context;
    const capsule *c = &s->capsules[index];
    s->steps++;
    for (size_t i = 0; i < 4; i++)
        if (distance_squared(c, s->points[i]) >= c->radius * c->radius)
            return true;
    return false;
}

double capsules_share(const capsule_set *set, vec3 point, size_t *steps) {
    search s = {set->items, &point, .share = 1};
    if (set->count > 0)
        octree_visit_overlaps(&set->tree, box_between(point, point), leaves_a_share, &s);
    *steps += s.steps;
    return s.share;
}

cell_overlap capsules_test_cell(const capsule_set *set, const cell_corners *extent, size_t *steps) {
    if (set->count == 0)
        return OVERLAP_NONE;
    vec3 centre = box_centre(extent->box), corner = extent->corners[0];
    search s = {set->items, &centre, .margin = vec3_length(box_size(extent->box)) / 2};
    cell_overlap overlap = OVERLAP_NONE;
    if (!octree_visit_overlaps(&set->tree, extent->box, is_out_of_reach, &s)) {
        /* A capsule is convex, so it holds a cell if it holds the corners. */
        s.points = extent->corners;
        overlap =
            octree_visit_overlaps(&set->tree, box_between(corner, corner), misses_a_corner, &s)
                ? OVERLAP_SOME
                : OVERLAP_ALL;
    }
    *steps += s.steps;
    return overlap;
}
