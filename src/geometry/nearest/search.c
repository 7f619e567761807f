#include "geometry/nearest/search.h"

#include "geometry/direction.h"
#include "geometry/nearest/foot.h"
#include "octray/nearest.h"

enum {
    POINTS_BETWEEN_CHECKS = 8
};

/* In the frame, where the tree lies within `tree_radius` of zero under any metric. Far past
 * `far_away`, float32 would find all triangles equally near. */
static const double tree_radius = 3, far_away = 2048;

/* Bounds the error of the double-precision distance, and of the way into the frame. */
static double world_rounding(const nearest_search *search, const tree_space *space) {
    const octree *tree = space->tree;
    double in_world =
        vec3_magnitude(search->point) + vec3_magnitude(vec3_load(space->to_world.position));
    return 0x1p-47 * (in_world / space->unit + vec3_magnitude(tree->origin) * tree->scale + 1);
}

static search_probe probe_for(const nearest_search *search, const tree_space *space) {
    vec3 point = tree_space_locate(space, search->point);
    double slack = world_rounding(search, space), gain = 1 / space->unit;
    double away = vec3_length(matrix_apply(space->metric, point));
    if (away > far_away) {
        /* Search from nearer on the same line: every distance drops by the way gone, less at most
         * the bulge of a sphere of that radius over the tree. */
        slack += far_away - away + tree_radius * tree_radius / far_away + 0x1p-47 * away;
        point = vec3_scale(point, far_away / away);
    }
    /* Under a shear, a short vector can come from long ones, and has their errors. */
    double lengths = space->round ? vec3_magnitude(point) / 4 : 4 * (vec3_magnitude(point) + 1);
    return (search_probe){{(float)point.x, (float)point.y, (float)point.z},
                          gain * (1 + SEARCH_ROUNDING),
                          slack * (1 + SEARCH_ROUNDING) + SEARCH_ROUNDING * lengths};
}

void search_tree(nearest_search *search, const tree_space *space) {
    search_probe probe = probe_for(search, space);
    KERNEL_FOR(search->view->isa, search_walk)(search, space, &probe);
}

void search_instance(nearest_search *search, size_t instance) {
    octray_error ignored;
    if (view_hides_instance(search->view, instance) || !octray_keep_going(search->host, &ignored))
        return;
    tree_space space;
    tree_space_init_instance(&space, search->view, instance);
    search_tree(search, &space);
}

static bool comes_before(const nearby_spot *a, const nearby_spot *b) {
    if (a->distance != b->distance)
        return a->distance < b->distance;
    return a->spot.instance != b->spot.instance ? a->spot.instance < b->spot.instance
                                                : a->spot.triangle < b->spot.triangle;
}

static void keep(nearest_search *search, nearby_spot candidate) {
    size_t place = search->count;
    if (place < search->capacity)
        search->count++;
    else if (!comes_before(&candidate, &search->found[--place]))
        return;
    for (; place > 0 && comes_before(&candidate, &search->found[place - 1]); place--)
        search->found[place] = search->found[place - 1];
    search->found[place] = candidate;
    if (search->count == search->capacity)
        search->reach = search->found[search->count - 1].distance;
}

void search_consider(nearest_search *search, const tree_space *space, uint32_t triangle) {
    const octray_view *view = search->view;
    size_t instance = space->instance;
    if (view_hides_instance(view, instance) || view_hides_triangle(view, instance, triangle))
        return;
    triangle3 corners = mesh_triangle(&view_model(view, instance)->mesh, triangle);
    if (!space->to_world.identity)
        corners = triangle_to_world(&space->to_world, corners);
    triangle_foot foot = foot_on_triangle(&corners, search->point);
    if (foot.distance <= search->reach)
        keep(search,
             (nearby_spot){foot.distance, {(int32_t)instance, (int32_t)triangle, foot.u, foot.v}});
}

void octray_find_nearest(const octray_view *view, const double (*points)[3], size_t count,
                         double max_distance, octray_spot *spots, double *distances,
                         const octray_host *host) {
    tree_space root;
    tree_space_init_root(&root, view);
    octray_error ignored;
    bool going = true;
    for (size_t i = 0; i < count; i++) {
        if (going && i % POINTS_BETWEEN_CHECKS == 0)
            going = octray_keep_going(host, &ignored);
        nearby_spot best = {INFINITY, {-1, -1, 0, 0}};
        nearest_search search = {view, host, vec3_load(points[i]), max_distance, &best, 0, 1};
        if (going && vec3_is_finite(search.point))
            search_tree(&search, &root);
        spots[i] = best.spot;
        distances[i] = best.distance;
    }
}
