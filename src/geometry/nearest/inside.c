/* Which side of a surface points are on.
 *
 * A closed surface's winding number is the sum of one ray's crossings, each with its sign. Any
 * surface is closed once its caps are taken away from it, so only the caps need the costly sum of
 * solid angles, and they are few. Where a ray leaves any doubt, the whole surface is summed.
 *
 * Neighbours share this work. Over a cell of points where the caps' sum is sure to round alike, it
 * is taken once; and if no surface passes through that cell either, one ray serves it. */
#include "base/parallel.h"
#include "geometry/nearest/winding.h"
#include "geometry/rays/cast.h"
#include "math/box.h"

enum {
    POINTS_PER_CAST = 256,
    POINTS_PER_BATCH = 1024,
    LARGEST_CELL = 64, /* in points */
    SMALLEST_CELL = 4,
    UNKNOWN_TURNS = INT32_MIN,
};

/* By the shortest way, but not along any line that people draw. */
static octray_ray way_out(vec3 point, const octray_box *bounds) {
    octray_ray ray = {.direction = {0.0618033988749895, -0.0414213562373095, 0.0732050807568877},
                      .max_distance = INFINITY};
    vec3_store(ray.origin, point);
    double least = INFINITY, sign = 1;
    size_t best = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double below = ray.origin[axis] - bounds->min[axis],
               above = bounds->max[axis] - ray.origin[axis];
        if (min_double(below, above) < least) {
            least = min_double(below, above);
            sign = below < above ? -1 : 1;
            best = axis;
        }
    }
    ray.direction[best] = sign;
    return ray;
}

/* For each point, the winding number of the surface less its caps, unless it gets a doubt. */
static void count_turns(const octray_winding *winding, const double (*points)[3], size_t count,
                        int32_t *turns, bool *doubts, const octray_host *host) {
    octray_ray rays[POINTS_PER_CAST];
    octray_box bounds = view_bounds(winding->view);
    for (size_t i = 0; i < count; i++) {
        rays[i] = way_out(vec3_load(points[i]), &bounds);
        doubts[i] = false;
    }
    octray_batch batch = {.rays = rays, .count = count, .host = host};
    octray_view solid = *winding->view;
    solid.alpha = false;
    cast_run(&(cast){&solid, &batch, CAST_WINDING, .counts = turns, .doubts = doubts,
                     .signs = winding->signs});
    if (!winding->caps.winding)
        return;
    int32_t of_caps[POINTS_PER_CAST] = {0};
    octray_view caps = winding->caps.view;
    caps.isa = winding->view->isa;
    cast_run(&(cast){&caps, &batch, CAST_WINDING, .counts = of_caps, .doubts = doubts});
    for (size_t i = 0; i < count; i++)
        turns[i] -= of_caps[i];
}

static const tree_space *root_of(const octray_winding *winding, tree_space *space) {
    return winding && tree_space_init_root(space, winding->view) ? space : NULL;
}

/* `cap_turns` is NULL, or has for each point what the caps' winding number rounds to, if known. */
static void find_inside(const octray_winding *winding, const double (*points)[3],
                        const int32_t *cap_turns, size_t count, bool *inside,
                        const octray_host *host) {
    const octray_winding *caps = winding->caps.winding;
    tree_space spaces[2];
    const tree_space *root = root_of(winding, &spaces[0]), *caps_root = root_of(caps, &spaces[1]);
    inside_kernel *kernel = KERNEL_FOR(winding->view->isa, is_inside);
    int32_t turns[POINTS_PER_CAST] = {0};
    bool doubts[POINTS_PER_CAST] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t own = i % POINTS_PER_CAST;
        if (own == 0 && winding->signs)
            count_turns(winding, points + i,
                        count - i < POINTS_PER_CAST ? count - i : POINTS_PER_CAST, turns, doubts,
                        host);
        vec3 point = vec3_load(points[i]);
        if (!vec3_is_finite(point) || host_has_stopped(host))
            inside[i] = false;
        else if (!winding->signs || doubts[own])
            inside[i] = kernel(winding, root, point, 0, host);
        else if (cap_turns && cap_turns[i] != UNKNOWN_TURNS)
            inside[i] = turns[own] + cap_turns[i] > 0;
        else
            inside[i] = caps ? kernel(caps, caps_root, point, turns[own], host) : turns[own] > 0;
    }
}

void octray_find_inside(const octray_winding *winding, const double (*points)[3], size_t count,
                        bool *inside, const octray_host *host) {
    find_inside(winding, points, NULL, count, inside, host);
}

/* A batch's points, each with the probe whose answer it takes. */
typedef struct probe_plan {
    const octray_winding *winding;
    const tree_space *caps_root;
    const double (*points)[3];
    const double *clearances;
    const octray_host *host;
    uint16_t probe_of[POINTS_PER_BATCH];
    size_t count;
    double probes[POINTS_PER_BATCH][3];
    int32_t cap_turns[POINTS_PER_BATCH];
} probe_plan;

static void add_probe(probe_plan *plan, size_t point, int32_t cap_turns) {
    vec3_store(plan->probes[plan->count], vec3_load(plan->points[point]));
    plan->cap_turns[plan->count] = cap_turns;
    plan->probe_of[point] = (uint16_t)plan->count++;
}

/* Whether the ball that some point has clear holds the whole box. */
static bool is_clear(const probe_plan *plan, const uint16_t *cell, size_t count, octray_box box) {
    for (size_t i = 0; i < count; i++) {
        vec3 point = vec3_load(plan->points[cell[i]]);
        vec3 reach =
            vec3_max(vec3_sub(point, vec3_load(box.min)), vec3_sub(vec3_load(box.max), point));
        double clearance =
            0.99 * plan->clearances[cell[i]] - OCTREE_EXACT_ERROR * vec3_max_abs(point);
        if (clearance > 0 && vec3_dot(reach, reach) < clearance * clearance)
            return true;
    }
    return false;
}

/* Puts first the points below the middle of the box's longest side, and counts them. */
static size_t halve(const probe_plan *plan, uint16_t *cell, size_t count, octray_box box) {
    vec3 size = box_size(box);
    size_t axis = size.x > max_double(size.y, size.z) ? 0 : size.y > size.z ? 1 : 2, below = 0;
    double middle = (box.min[axis] + box.max[axis]) / 2;
    for (size_t i = 0; i < count; i++) {
        uint16_t point = cell[i];
        cell[i] = cell[below];
        cell[below] = point;
        below += plan->points[point][axis] < middle;
    }
    return below;
}

static void plan_cell(probe_plan *plan, uint16_t *cell, size_t count, int32_t cap_turns) {
    while (count >= SMALLEST_CELL && !host_has_stopped(plan->host)) {
        octray_box box = box_empty();
        for (size_t i = 0; i < count; i++)
            box = box_with(box, vec3_load(plan->points[cell[i]]));
        int32_t turns;
        if (cap_turns == UNKNOWN_TURNS && count <= LARGEST_CELL &&
            KERNEL_FOR(plan->winding->view->isa,
                       winding_is_steady)(plan->winding->caps.winding, plan->caps_root,
                                          box_centre(box), vec3_length(box_size(box)) / 2, &turns))
            cap_turns = turns;
        if (cap_turns != UNKNOWN_TURNS && count <= LARGEST_CELL &&
            is_clear(plan, cell, count, box)) {
            add_probe(plan, cell[0], cap_turns);
            for (size_t i = 1; i < count; i++)
                plan->probe_of[cell[i]] = plan->probe_of[cell[0]];
            return;
        }
        size_t below = halve(plan, cell, count, box), above = count - below;
        if (below == 0 || above == 0)
            break;
        /* Only the smaller half takes stack. */
        plan_cell(plan, below < above ? cell : cell + below, below < above ? below : above,
                  cap_turns);
        cell += below < above ? below : 0;
        count = below < above ? above : below;
    }
    for (size_t i = 0; i < count; i++)
        add_probe(plan, cell[i], cap_turns);
}

void octray_find_inside_clear(const octray_winding *winding, const double (*points)[3],
                              const double *clearances, size_t count, bool *inside,
                              const octray_host *host) {
    if (!winding->signs) {
        octray_find_inside(winding, points, count, inside, host);
        return;
    }
    tree_space space;
    probe_plan plan = {winding, root_of(winding->caps.winding, &space), .host = host};
    for (size_t first = 0; first < count; first += POINTS_PER_BATCH) {
        size_t taken = count - first < POINTS_PER_BATCH ? count - first : POINTS_PER_BATCH,
               finite = 0;
        uint16_t cell[POINTS_PER_BATCH];
        bool answers[POINTS_PER_BATCH];
        plan.points = points + first;
        plan.clearances = clearances + first;
        plan.count = 0;
        for (size_t i = 0; i < taken; i++)
            if (vec3_is_finite(vec3_load(plan.points[i])))
                cell[finite++] = (uint16_t)i;
            else
                add_probe(&plan, i, UNKNOWN_TURNS);
        plan_cell(&plan, cell, finite, winding->caps.winding ? UNKNOWN_TURNS : 0);
        find_inside(winding, (const double(*)[3])plan.probes, plan.cap_turns, plan.count, answers,
                    host);
        for (size_t i = 0; i < taken; i++)
            inside[first + i] = answers[plan.probe_of[i]];
    }
}

void octray_find_winding(const octray_winding *winding, const double (*points)[3], size_t count,
                         double *numbers, const octray_host *host) {
    tree_space space;
    const tree_space *root = root_of(winding, &space);
    winding_kernel *kernel = KERNEL_FOR(winding->view->isa, winding_number);
    for (size_t i = 0; i < count; i++) {
        vec3 point = vec3_load(points[i]);
        numbers[i] = vec3_is_finite(point) && !host_has_stopped(host)
                         ? kernel(winding, root, point, host)
                         : NAN;
    }
}
