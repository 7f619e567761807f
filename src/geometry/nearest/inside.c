/* Which side of a surface points are on.
 *
 * A closed surface's winding number is the sum of one ray's crossings, each with its sign. Any
 * surface is closed once its caps are taken away from it, so only the caps need the costly sum of
 * solid angles, and they are few. Where a ray leaves any doubt, the whole surface is summed. */
#include "base/parallel.h"
#include "geometry/nearest/winding.h"
#include "geometry/rays/cast.h"

enum {
    POINTS_PER_CAST = 256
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

void octray_find_inside(const octray_winding *winding, const double (*points)[3], size_t count,
                        bool *inside, const octray_host *host) {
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
        else
            inside[i] = caps ? kernel(caps, caps_root, point, turns[own], host) : turns[own] > 0;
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
