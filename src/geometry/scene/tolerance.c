/* Three errors can part a point from the triangle that it was computed on.
 *
 *   - The rounding of doubles: a few steps of its coordinates.
 *   - Float32 arithmetic in the model's own space: a few steps of the model's size, on any axis.
 *     Moving the point and the model afterwards changes nothing.
 *   - Float32 coordinates in the world: a step or more of each coordinate. At a northing of five
 *     million a step is half a metre, and no program keeps a house in float32 there. So this is
 *     allowed only where float32 resolves the mesh, and a wall cannot be mistaken for rounding. */
#include "geometry/scene/tolerance.h"

#define FLOAT_STEP 0x1p-23   /* the most, as a share of the number */
#define DOUBLE_ERROR 0x1p-46 /* as a share of the coordinates */
#define LOCAL_ERROR 0x1p-21  /* as a share of the local scale */

/* The local scale is the model's size, but no more than this many of the touched triangle's. */
#define TRIANGLES_PER_SCALE 0x1p7

/* Float32 resolves a mesh if its median triangle and the touched one are this many steps long. */
#define STEPS_PER_MEDIAN 0x1p8
#define STEPS_PER_TOUCHED 0x1p4

/* One step covers storing a point and printing it. Arithmetic takes more, which are allowed as far
 * as the local scale is this many times as long. */
#define MOST_STEPS 3
#define SCALE_PER_STEPS 0x1p13

/* Turns the corners so that the first is the nearest. The others may be too far to measure from. */
static triangle3 nearest_first(triangle3 t, vec3 point) {
    double a = vec3_max_abs(vec3_sub(t.a, point)), b = vec3_max_abs(vec3_sub(t.b, point));
    double c = vec3_max_abs(vec3_sub(t.c, point));
    if (a <= min_double(b, c))
        return t;
    return b <= c ? (triangle3){t.b, t.c, t.a} : (triangle3){t.c, t.a, t.b};
}

static double size_of(triangle3 t) {
    return vec3_max_abs(box_size(triangle_box(t)));
}

static bool is_moved(const octray_view *view, size_t instance) {
    return !view->transform.identity || !view->scene->facts.instances[instance].transform.identity;
}

static double largest_position(const octray_view *view, size_t instance) {
    return max_double(vec3_max_abs(vec3_load(view->transform.position)),
                      vec3_max_abs(matrix_apply(
                          view->transform.linear,
                          vec3_load(view->scene->facts.instances[instance].transform.position))));
}

/* `growth` takes the medians to the triangle's space, and `position` is how far it was moved. */
static surface_tolerance tolerance_of(triangle3 t, double size, const median_scale *mesh,
                                      double growth, double position, vec3 point, double given) {
    t = nearest_first(t, point);
    vec3 reach = vec3_max(vec3_abs(point), vec3_abs(t.a));
    surface_tolerance found = {
        .exact = DOUBLE_ERROR * max_double(vec3_max_abs(reach), position),
        .extent = 2 * mesh->radius * growth,
        .scale = min_double(2 * mesh->radius * growth, TRIANGLES_PER_SCALE * size),
        .to_corner = vec3_sub(t.a, point),
        .normal = vec3_normalize(triangle_cross(t)),
    };
    found.radius = found.exact +
                   (given > 0 ? given : LOCAL_ERROR * min_double(vec3_max_abs(point), found.scale));

    double step = FLOAT_STEP * vec3_max_abs(reach);
    if (given == 0 && STEPS_PER_MEDIAN * step <= mesh->item_size * growth &&
        STEPS_PER_TOUCHED * step <= size)
        found.steps = vec3_scale(
            reach, FLOAT_STEP * clamp(found.scale / (SCALE_PER_STEPS * step), 1, MOST_STEPS));
    return found;
}

surface_tolerance tolerance_at(const octray_view *view, size_t instance, size_t triangle,
                               vec3 point, double given) {
    const octray_model *model = view_model(view, instance);
    triangle3 t = view_triangle(view, instance, triangle);
    double size = size_of(t), growth = 1, position = 0;
    if (is_moved(view, instance)) {
        growth = size / size_of(mesh_triangle(&model->mesh, triangle));
        position = largest_position(view, instance);
    }
    return tolerance_of(t, size, &model->tree.median, growth, position, point, given);
}

surface_tolerance tolerance_in_mesh(triangle3 triangle, const median_scale *mesh, vec3 point) {
    return tolerance_of(triangle, size_of(triangle), mesh, 1, 0, point, 0);
}

/* Each copy has its own error, and text with six decimals adds as much again. */
double tolerance_between_copies(const surface_tolerance *tolerance) {
    return tolerance->exact + 4 * LOCAL_ERROR * tolerance->scale + vec3_length(tolerance->steps);
}

/* Settles most hits without a root or a division: no tolerance is as wide as `widest`. */
static bool is_clear_of_plane(const octray_view *view, size_t instance, size_t triangle, vec3 point,
                              double given) {
    triangle3 t = view_triangle(view, instance, triangle);
    vec3 cross = triangle_cross(t), to_corner = vec3_sub(t.a, point);
    double widest = given + 4 * LOCAL_ERROR * (vec3_max_abs(point) + vec3_max_abs(to_corner));
    if (is_moved(view, instance))
        widest += DOUBLE_ERROR * largest_position(view, instance);
    return fabs(vec3_dot(cross, to_corner)) > 2 * widest * vec3_max_abs(cross);
}

bool lies_in_plane(const octray_view *view, size_t instance, size_t triangle, vec3 point,
                   double given) {
    if (is_clear_of_plane(view, instance, triangle, point, given))
        return false;
    surface_tolerance found = tolerance_at(view, instance, triangle, point, given);
    return fabs(vec3_dot(found.normal, found.to_corner)) <= tolerance_along(&found, found.normal);
}

/* Float32 resolves none of the view's meshes at greater coordinates. A stretch may lengthen one
 * triangle by twice as much as any axis, twice over. */
static double resolved_reach(const octray_view *view) {
    return 4 * view->scene->largest_triangle_scale * transform_growth(&view->transform) /
           (STEPS_PER_MEDIAN * FLOAT_STEP);
}

static double exact_bound(const octray_view *view, double reach) {
    return 2 * DOUBLE_ERROR * (reach + vec3_max_abs(vec3_load(view->transform.position)));
}

double tolerance_bound(const octray_view *view, vec3 point, double given) {
    double size = vec3_max_abs(box_size(view_bounds(view)));
    double reach = vec3_max_abs(point) + size;
    if (given > 0)
        return exact_bound(view, reach) + given;
    bool may_resolve = vec3_max_abs(point) <= resolved_reach(view);
    return exact_bound(view, reach) + LOCAL_ERROR * 2 * size +
           (may_resolve ? 2 * MOST_STEPS * FLOAT_STEP * reach : 0);
}

double tolerance_bound_within(const octray_view *view, double reach, double given) {
    octray_box bounds = view_bounds(view);
    double with_corners = max_double(reach, box_max_abs(bounds));
    if (given > 0)
        return exact_bound(view, with_corners) + given;
    return exact_bound(view, with_corners) +
           LOCAL_ERROR * min_double(reach, TRIANGLES_PER_SCALE * vec3_max_abs(box_size(bounds))) +
           2 * MOST_STEPS * FLOAT_STEP * min_double(with_corners, resolved_reach(view));
}
