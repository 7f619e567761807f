/* The winding number is the solid angle that a surface covers, in whole spheres (Jacobson, Kavan
 * and Sorkine-Hornung 2013). Near triangles are summed exactly, and each far part of the octree as
 * one dipole (Barill and others 2018). The sum keeps an estimate of its own error, and is taken
 * again more finely while that leaves the answer in doubt. */
#include "base/parallel.h"
#include "geometry/nearest/solid_angle.h"
#include "geometry/nearest/winding.h"

/* For each try: how many of its own radii away a part counts as far. */
static const double far_ratios[] = {1.5, 3, 8};

/* For the number itself, where no threshold lets a coarse sum do. */
static const double fine_ratio = 8;

/* A dipole errs by up to about area * radius / distance^3. Errors of neighbours mostly cancel:
 * on scans, buildings and machine parts, the total stayed below this share of their sum. */
static const double likely_share = 0.25;

typedef struct angle_sum {
    solid_angle near;
    /* In steradians; a part adds to the lane that it has in its node. */
    double far[OCTREE_WIDTH], doubt[OCTREE_WIDTH];
    const octray_winding *winding;
    const octray_host *host;
    vec3 point;
    double far_ratio;
} angle_sum;

/* One tree's part in a sum. */
typedef struct tree_visit {
    const tree_space *space;
    const dipole_node *table;
    vec3 point;    /* in the frame */
    double volume; /* how the metric scales volumes */
    double area;   /* and areas, at most */
} tree_visit;

static void add_leaf(angle_sum *sum, const tree_space *space, octree_ref leaf) {
    const octray_view *view = sum->winding->view;
    const octray_mesh *mesh = &view_model(view, space->instance)->mesh;
    const int8_t *signs = sum->winding->models[view->scene->model_indices[space->instance]].signs;
    for (size_t lane = 0; lane < octree_kind(leaf); lane++) {
        uint32_t index = octree_leaf_triangle(space->tree->data, leaf, lane);
        int sign = signs ? signs[index] : 1;
        if (sign == 0 || view_hides_triangle(view, space->instance, index))
            continue;
        triangle3 t = mesh_triangle(mesh, index);
        if (space->to_world.mirrored != (sign < 0))
            t = (triangle3){t.a, t.c, t.b};
        if (!space->to_world.identity)
            t = triangle_to_world(&space->to_world, t);
        solid_angle_add(&sum->near,
                        (triangle3){vec3_sub(t.a, sum->point), vec3_sub(t.b, sum->point),
                                    vec3_sub(t.c, sum->point)});
    }
}

ALWAYS_INLINE doubles3 columns_of(const float rows[3][OCTREE_WIDTH], size_t first) {
    return (doubles3){doubles_from_floats(rows[0] + first), doubles_from_floats(rows[1] + first),
                      doubles_from_floats(rows[2] + first)};
}

/* Adds the children that are far enough, and gives a bit for each that is not. */
ALWAYS_INLINE unsigned add_dipoles(angle_sum *sum, const tree_visit *visit,
                                   const dipole_node *parts, size_t first) {
    doubles3 offset = doubles3_sub(columns_of(parts->centres, first), doubles3_splat(visit->point));
    doubles3 gap = offset, extent = columns_of(parts->extents, first);
    if (!visit->space->round) {
        const double(*m)[3] = visit->space->metric;
        gap = (doubles3){doubles3_dot(doubles3_splat(vec3_load(m[0])), offset),
                         m[1][1] * offset.y + m[1][2] * offset.z, m[2][2] * offset.z};
        extent = (doubles3){doubles3_dot(doubles3_splat(vec3_abs(vec3_load(m[0]))), extent),
                            m[1][1] * extent.y + fabs(m[1][2]) * extent.z, m[2][2] * extent.z};
    }
    doubles zero = doubles_splat(0), area = doubles_from_floats(parts->areas + first);
    doubles distance = doubles3_length(gap), radius = doubles3_length(extent);
    doubles least = sum->far_ratio * radius;
    doubles falloff = doubles_either(distance > least, 1 / (distance * distance * distance), zero);
    doubles angle =
        visit->volume * doubles3_dot(columns_of(parts->fluxes, first), offset) * falloff;
    doubles_store(sum->far + first, doubles_load(sum->far + first) + angle);
    doubles_store(sum->doubt + first,
                  doubles_load(sum->doubt + first) + visit->area * area * radius * falloff);
    return (doubles_less_equal(distance, least) & ~doubles_less_equal(area, zero)) << first;
}

static void add_instance(angle_sum *sum, size_t instance);

static void add_tree(angle_sum *sum, const tree_space *space, const dipole_node *table) {
    double x = space->metric[0][0], y = space->metric[1][1], z = space->metric[2][2];
    tree_visit visit = {space, table, tree_space_locate(space, sum->point), x * y * z,
                        max_double(x * y, max_double(y * z, z * x))};
    octree_ref stack[OCTREE_STACK_SIZE];
    stack[0] = 0;
    for (size_t top = 1; top > 0;) {
        octree_ref ref = stack[--top];
        if (octree_kind(ref) == OCTREE_INSTANCE) {
            add_instance(sum, octree_instance(ref));
        } else if (octree_kind(ref) != OCTREE_NODE) {
            add_leaf(sum, space, ref);
        } else {
            const octree_node *node = octree_child(space->tree->data, ref);
            unsigned near = 0;
            for (size_t first = 0; first < OCTREE_WIDTH; first += DOUBLES_LANES)
                near |= add_dipoles(sum, &visit, &table[octree_node_index(ref)], first);
            for (size_t c = 0; c < OCTREE_WIDTH; c++) {
                stack[top] = node->children[c];
                top += near >> c & 1;
            }
        }
    }
}

static void add_instance(angle_sum *sum, size_t instance) {
    const octray_view *view = sum->winding->view;
    if (view_hides_instance(view, instance) || host_has_stopped(sum->host))
        return;
    tree_space space;
    tree_space_init_instance(&space, view, instance);
    add_tree(sum, &space, sum->winding->models[view->scene->model_indices[instance]].dipoles);
}

/* In steradians. */
static double sum_angles(angle_sum *sum, const tree_space *root, double far_ratio, double *doubt) {
    const octray_winding *winding = sum->winding;
    sum->far_ratio = far_ratio;
    solid_angle_init(&sum->near);
    for (size_t lane = 0; lane < OCTREE_WIDTH; lane++)
        sum->far[lane] = sum->doubt[lane] = 0;
    if (winding->top_level)
        add_tree(sum, root, winding->top_level);
    else if (!view_hides_instance(winding->view, 0))
        add_tree(sum, root, winding->models[0].dipoles);

    double angle = solid_angle_total(&sum->near);
    *doubt = 0;
    for (size_t lane = 0; lane < OCTREE_WIDTH; lane++) {
        angle += sum->far[lane];
        *doubt += sum->doubt[lane];
    }
    return angle;
}

static void sum_init(angle_sum *sum, const octray_winding *winding, vec3 point,
                     const octray_host *host) {
    sum->winding = winding;
    sum->host = host;
    sum->point = point;
}

bool KERNEL(is_inside)(const octray_winding *winding, const tree_space *root, vec3 point,
                       const octray_host *host) {
    /* Above a half by more than rounding, so that the mouth of a hole is outside. */
    const double threshold = 2 * PI + 1e-12;
    angle_sum sum;
    sum_init(&sum, winding, point, host);
    double angle = 0, doubt;
    for (size_t try = 0; try < sizeof far_ratios / sizeof *far_ratios; try++) {
        angle = sum_angles(&sum, root, far_ratios[try], &doubt);
        if (sum.near.touched)
            return false;
        if (fabs(angle - threshold) >= likely_share * doubt)
            break;
    }
    return angle > threshold;
}

double KERNEL(winding_number)(const octray_winding *winding, const tree_space *root, vec3 point,
                              const octray_host *host) {
    angle_sum sum;
    sum_init(&sum, winding, point, host);
    double doubt;
    return sum_angles(&sum, root, fine_ratio, &doubt) / (4 * PI);
}
