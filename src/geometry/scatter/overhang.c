/* A point is as far from what lies under a triangle as the ray straight up from it is from that
 * triangle. The nearest one is found by branch and bound, in double precision. */
#include "geometry/scatter/overhang.h"

#include "base/parallel.h"

overhang overhang_of(const octray_view *view, vec3 up, double radius, double falloff,
                     const octray_host *host) {
    vec3 x = vec3_normalize(vec3_cross(up, fabs(up.x) < 0.5 ? (vec3){1, 0, 0} : (vec3){0, 0, 1}));
    overhang shape = {view, {.identity = false}, radius, falloff, host};
    vec3_store(shape.upright.linear[0], x);
    vec3_store(shape.upright.linear[1], vec3_cross(up, x));
    vec3_store(shape.upright.linear[2], up);
    return shape;
}

/* In all of these the ray starts at the origin and runs along z, and distances are squared. */
static double ray_to_point(vec3 p) {
    p.z = min_double(p.z, 0);
    return vec3_dot(p, p);
}

static double ray_to_box(octray_box box) {
    return ray_to_point(
        (vec3){clamp(0, box.min[0], box.max[0]), clamp(0, box.min[1], box.max[1]), box.max[2]});
}

/* The nearest point is that nearest to the origin, or else to the ray's whole line. */
static double ray_to_edge(vec3 from, vec3 to) {
    vec3 axis = vec3_sub(to, from);
    double level = axis.x * axis.x + axis.y * axis.y;
    double to_line = level > 0 ? -(from.x * axis.x + from.y * axis.y) / level : axis.z > 0;
    double to_origin = -vec3_dot(from, axis) / vec3_dot(axis, axis);
    return min_double(ray_to_point(vec3_mul_add(from, axis, clamp(to_line, 0, 1))),
                      ray_to_point(vec3_mul_add(from, axis, clamp(to_origin, 0, 1))));
}

static double ray_to_triangle(triangle3 t) {
    vec3 ab = vec3_cross(t.a, t.b), bc = vec3_cross(t.b, t.c), ca = vec3_cross(t.c, t.a);
    vec3 normal = triangle_cross(t);
    double depth = vec3_dot(normal, t.a);
    bool surrounds = (ab.z > 0 && bc.z > 0 && ca.z > 0) || (ab.z < 0 && bc.z < 0 && ca.z < 0);
    if (surrounds && bc.z * t.a.z / ab.z + ca.z * t.b.z / ab.z + t.c.z >= 0)
        return 0;
    double least =
        min_double(min_double(ray_to_edge(t.a, t.b), ray_to_edge(t.b, t.c)), ray_to_edge(t.c, t.a));
    if (vec3_dot(ab, normal) > 0 && vec3_dot(bc, normal) > 0 && vec3_dot(ca, normal) > 0)
        least = min_double(least, depth / vec3_dot(normal, normal) * depth);
    return least;
}

static vec3 seen_from(const overhang *shape, vec3 origin, vec3 point) {
    return matrix_apply(shape->upright.linear, vec3_sub(point, origin));
}

static double distance_to(const overhang *shape, vec3 point, triangle3 t) {
    return ray_to_triangle((triangle3){seen_from(shape, point, t.a), seen_from(shape, point, t.b),
                                       seen_from(shape, point, t.c)});
}

typedef struct search {
    const overhang *shape;
    vec3 point;
    double nearest, enough; /* squared; the search ends at a triangle within the second */
    triangle3 triangle;
    bool found;
    size_t steps;
} search;

static void search_tree(search *s, const view_tree *in);

static void search_leaf(search *s, const view_tree *in, octree_ref leaf) {
    const octray_view *view = s->shape->view;
    view_tree inner;
    if (octree_kind(leaf) == OCTREE_INSTANCE) {
        if (view_enter_instance(view, octree_instance(leaf), &inner))
            search_tree(s, &inner);
        return;
    }
    for (size_t i = 0; i < octree_kind(leaf) && s->nearest > s->enough; i++) {
        size_t index = octree_leaf_triangle(in->tree->data, leaf, i);
        if (hit_filter_skips(&in->filter, index))
            continue;
        triangle3 t = view_triangle(view, in->instance, index);
        double square = distance_to(s->shape, s->point, t);
        s->steps++;
        if (square < s->nearest) {
            s->nearest = square;
            s->triangle = t;
            s->found = true;
        }
    }
}

static void search_node(search *s, const view_tree *in, const octray_transform *to_ray,
                        octree_ref ref) {
    if (octree_kind(ref) != OCTREE_NODE) {
        search_leaf(s, in, ref);
        return;
    }
    if (host_has_stopped(s->shape->host))
        return;
    const octree_node *node = octree_child(in->tree->data, ref);
    double bounds[OCTREE_WIDTH];
    size_t count = 0;
    for (; count < OCTREE_WIDTH && node->children[count] != OCTREE_NOTHING; count++)
        bounds[count] = ray_to_box(box_to_world(to_ray, octree_child_box(in->tree, node, count)));
    s->steps++;
    while (count > 0 && s->nearest > s->enough) {
        size_t best = 0;
        for (size_t c = 1; c < count; c++)
            best = bounds[c] < bounds[best] ? c : best;
        if (!(bounds[best] < s->nearest))
            return;
        bounds[best] = INFINITY;
        search_node(s, in, to_ray, node->children[best]);
    }
}

/* A split triangle is met once for each piece, which does a minimum no harm. */
static void search_tree(search *s, const view_tree *in) {
    octray_transform to_world = view_tree_to_world(s->shape->view, in);
    vec3_store(to_world.position, vec3_sub(vec3_load(to_world.position), s->point));
    to_world.identity = false;
    octray_transform to_ray = octray_transform_compose(&s->shape->upright, &to_world);
    search_node(s, in, &to_ray, OCTREE_NODE);
}

/* Looks within `reach`, for the nearest triangle or for any within `enough`. */
static search find(const overhang *shape, vec3 point, double reach, double enough, size_t *steps) {
    search s = {shape, point, reach * reach * (1 + 0x1p-50) + 0x1p-1000, .enough = enough * enough};
    view_tree root;
    if (view_enter_root(shape->view, &root))
        search_tree(&s, &root);
    *steps += s.steps;
    return s;
}

double overhang_share(const overhang *shape, vec3 point, double rounding, size_t *steps) {
    double radius = shape->radius + rounding;
    search s = find(shape, point, radius + shape->falloff, radius, steps);
    if (!s.found)
        return 1;
    return shape->falloff > 0 ? falloff_share(sqrt(s.nearest), radius, shape->falloff) : 0;
}

cell_overlap overhang_test_cell(const overhang *shape, const cell_corners *extent, double rounding,
                                size_t *steps) {
    double radius = shape->radius + rounding, half = vec3_length(box_size(extent->box)) / 2;
    double deep = max_double(radius - half, 0);
    search s = find(shape, box_centre(extent->box), radius + shape->falloff + half, deep, steps);
    if (!s.found)
        return OVERLAP_NONE;
    if (sqrt(s.nearest) + half <= radius)
        return OVERLAP_ALL;
    /* What lies under one triangle is convex. */
    for (size_t i = 0; i < 4; i++)
        if (distance_to(shape, extent->corners[i], s.triangle) > radius * radius)
            return OVERLAP_SOME;
    return OVERLAP_ALL;
}
