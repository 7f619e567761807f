#include "geometry/scatter/avoid.h"

#include "geometry/octree/traverse.h"
#include "geometry/scatter/region.h"

static bool check_capsule(const octray_capsule *capsule, octray_error *error) {
    bool usable = capsule->radius >= 0 && capsule->radius <= MAX_COORDINATE;
    for (size_t axis = 0; axis < 3; axis++)
        usable &= fabs(capsule->from[axis]) <= MAX_COORDINATE &&
                  fabs(capsule->to[axis]) <= MAX_COORDINATE;
    if (usable)
        return true;
    octray_error_set(error, OCTRAY_INVALID,
                     "avoid needs points within %g of zero, and radii from 0 to as much",
                     MAX_COORDINATE);
    octray_error_point_at(error, "/avoid");
    return false;
}

bool avoid_init(avoid_set *set, const octray_capsule *capsules, size_t count,
                const octray_host *host, octray_error *error) {
    *set = (avoid_set){.capsules = capsules, .count = count};
    if (count == 0)
        return true;
    octray_box bounds = box_empty(), *boxes = octray_allocate(host, count, sizeof *boxes, error);
    bool ok = boxes != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        ok = check_capsule(&capsules[i], error);
        vec3 from = vec3_load(capsules[i].from), to = vec3_load(capsules[i].to);
        boxes[i] =
            box_grown(box_between(vec3_min(from, to), vec3_max(from, to)), capsules[i].radius);
        bounds = box_union(bounds, boxes[i]);
    }
    ok = ok && octree_init_boxes(&set->tree, boxes, count, &bounds, host, error);
    octray_free(host, boxes);
    return ok;
}

void avoid_finish(avoid_set *set, const octray_host *host) {
    octree_finish(&set->tree, host);
}

/* Looks for one capsule that, grown by `margin`, holds all of the points. */
typedef struct search {
    const octray_capsule *capsules;
    const vec3 *points;
    size_t point_count;
    double margin;
    size_t steps;
} search;

static bool misses_a_point(void *context, size_t index) {
    search *s = context;
    const octray_capsule *capsule = &s->capsules[index];
    vec3 from = vec3_load(capsule->from), axis = vec3_sub(vec3_load(capsule->to), from);
    double square = vec3_dot(axis, axis), reach = capsule->radius + s->margin;
    s->steps++;
    for (size_t i = 0; i < s->point_count; i++) {
        vec3 offset = vec3_sub(s->points[i], from);
        if (square > 0)
            offset = vec3_mul_add(offset, axis, -clamp(vec3_dot(offset, axis) / square, 0, 1));
        if (vec3_dot(offset, offset) >= reach * reach)
            return true;
    }
    return false;
}

static bool find(const avoid_set *set, octray_box box, search s, size_t *steps) {
    s.capsules = set->capsules;
    bool found = !octree_visit_overlaps(&set->tree, box, misses_a_point, &s);
    *steps += s.steps;
    return found;
}

bool avoid_holds(const avoid_set *set, vec3 point, size_t *steps) {
    return set->count > 0 && find(set, box_between(point, point),
                                  (search){.points = &point, .point_count = 1}, steps);
}

avoid_verdict avoid_test_cell(const avoid_set *set, const cell_corners *extent, size_t *steps) {
    if (set->count == 0)
        return AVOID_NONE_OF_IT;
    vec3 centre = box_centre(extent->box), corner = extent->corners[0];
    search around = {
        .points = &centre, .point_count = 1, .margin = vec3_length(box_size(extent->box)) / 2};
    if (!find(set, extent->box, around, steps))
        return AVOID_NONE_OF_IT;
    /* A capsule is convex, so it holds a cell if it holds the corners. */
    search within = {.points = extent->corners, .point_count = 4};
    return find(set, box_between(corner, corner), within, steps) ? AVOID_ALL_OF_IT
                                                                 : AVOID_SOME_OF_IT;
}
