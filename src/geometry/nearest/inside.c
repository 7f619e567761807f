/* The winding number is the solid angle that a surface covers, in whole spheres (Jacobson, Kavan
 * and Sorkine-Hornung 2013). Near triangles are summed exactly, and each far part of the octree as
 * one dipole (Barill and others 2018). The sum keeps an estimate of its own error, and is taken
 * again more finely while that leaves the answer in doubt. */
#include "geometry/direction.h"
#include "geometry/nearest/space.h"
#include "geometry/nearest/winding.h"
#include "geometry/triangle.h"
#include "geometry/trig.h"

/* For each try: how many of its own radii away a part counts as far. */
static const double far_ratios[] = {1.5, 4, 12};

/* A dipole errs by up to about area * radius / distance^3. Errors of neighbours mostly cancel:
 * on scans, buildings and machine parts, the total stayed below this share of their sum. */
static const double likely_share = 0.1;

typedef struct angle_sum {
    const octray_winding *winding;
    const octray_host *host;
    vec3 point;
    double far_ratio;
    double angle, doubt; /* in steradians */
    bool on_surface;
} angle_sum;

/* One tree's part in a sum. */
typedef struct tree_visit {
    const tree_space *space;
    const dipole_node *table;
    vec3 point;    /* in the frame */
    double volume; /* how the metric scales volumes */
    double area;   /* and areas, at most */
} tree_visit;

/* Van Oosterom and Strackee (1983). */
static void add_triangle(angle_sum *sum, triangle3 t, bool mirrored) {
    vec3 a = vec3_sub(t.a, sum->point), b = vec3_sub(t.b, sum->point);
    vec3 c = vec3_sub(t.c, sum->point);
    double to_a = vec3_length(a), to_b = vec3_length(b), to_c = vec3_length(c);
    double rise = vec3_dot(a, vec3_cross(b, c));
    double run =
        to_a * to_b * to_c + vec3_dot(a, b) * to_c + vec3_dot(b, c) * to_a + vec3_dot(c, a) * to_b;
    sum->on_surface |= (rise == 0) & (run <= 0);
    sum->angle += 2 * trig_angle(mirrored ? -rise : rise, run);
}

static void add_leaf(angle_sum *sum, const tree_space *space, octree_ref leaf) {
    const octray_view *view = sum->winding->view;
    const octray_mesh *mesh = &view_model(view, space->instance)->mesh;
    const uint32_t *triangles = octree_leaf_triangles(space->tree->data, leaf);
    for (size_t lane = 0; lane < octree_kind(leaf); lane++) {
        if (view_hides_triangle(view, space->instance, triangles[lane]))
            continue;
        triangle3 t = mesh_triangle(mesh, triangles[lane]);
        add_triangle(sum, space->to_world.identity ? t : triangle_to_world(&space->to_world, t),
                     space->to_world.mirrored);
    }
}

/* False if it is too near to stand for its triangles. */
static bool add_dipole(angle_sum *sum, const tree_visit *visit, const dipole *part) {
    vec3 offset = vec3_sub((vec3){part->centre[0], part->centre[1], part->centre[2]}, visit->point);
    vec3 gap = offset, extent = {part->extent[0], part->extent[1], part->extent[2]};
    if (!visit->space->round) {
        const double(*m)[3] = visit->space->metric;
        gap = matrix_apply(m, offset);
        extent = (vec3){vec3_dot(vec3_abs(vec3_load(m[0])), extent),
                        vec3_dot(vec3_abs(vec3_load(m[1])), extent), m[2][2] * extent.z};
    }
    double distance = vec3_length(gap), radius = vec3_length(extent);
    if (distance <= sum->far_ratio * radius)
        return false;
    double falloff = 1 / (distance * distance * distance);
    vec3 flux = {part->flux[0], part->flux[1], part->flux[2]};
    sum->angle += visit->volume * vec3_dot(flux, offset) * falloff;
    sum->doubt += visit->area * part->area * radius * falloff;
    return true;
}

static void add_instance(angle_sum *sum, size_t instance);

static void add_node(angle_sum *sum, const tree_visit *visit, octree_ref ref) {
    const octree_node *node = octree_child(visit->space->tree->data, ref);
    const dipole *parts = visit->table[octree_node_index(ref)].children;
    for (size_t c = 0; c < OCTREE_WIDTH; c++) {
        if (parts[c].area == 0 || add_dipole(sum, visit, &parts[c]))
            continue;
        octree_ref child = node->children[c];
        if (octree_kind(child) == OCTREE_NODE)
            add_node(sum, visit, child);
        else if (octree_kind(child) == OCTREE_INSTANCE)
            add_instance(sum, octree_instance(child));
        else
            add_leaf(sum, visit->space, child);
    }
}

static void add_tree(angle_sum *sum, const tree_space *space, const dipole_node *table) {
    double x = space->metric[0][0], y = space->metric[1][1], z = space->metric[2][2];
    tree_visit visit = {space, table, tree_space_locate(space, sum->point), x * y * z,
                        greater(x * y, greater(y * z, z * x))};
    add_node(sum, &visit, 0);
}

static void add_instance(angle_sum *sum, size_t instance) {
    const octray_view *view = sum->winding->view;
    octray_error ignored;
    if (view_hides_instance(view, instance) || !octray_keep_going(sum->host, &ignored))
        return;
    tree_space space;
    tree_space_init_instance(&space, view, instance);
    add_tree(sum, &space, sum->winding->models[view->scene->model_indices[instance]]);
}

static bool is_inside(const octray_winding *winding, const tree_space *root, vec3 point,
                      const octray_host *host) {
    /* Above a half by more than rounding, so that the mouth of a hole is outside. */
    const double threshold = 2 * PI + 1e-12;
    angle_sum sum = {0};
    for (size_t try = 0; try < sizeof far_ratios / sizeof *far_ratios; try++) {
        sum = (angle_sum){winding, host, point, .far_ratio = far_ratios[try]};
        if (winding->top_level)
            add_tree(&sum, root, winding->top_level);
        else
            add_instance(&sum, 0);
        if (sum.on_surface || fabs(sum.angle - threshold) >= likely_share * sum.doubt)
            break;
    }
    return sum.angle > threshold && !sum.on_surface;
}

void octray_find_inside(const octray_winding *winding, const double (*points)[3], size_t count,
                        bool *inside, const octray_host *host) {
    tree_space root;
    tree_space_init_root(&root, winding->view);
    octray_error ignored;
    for (size_t i = 0; i < count; i++) {
        vec3 point = vec3_load(points[i]);
        inside[i] = vec3_is_finite(point) && octray_keep_going(host, &ignored) &&
                    is_inside(winding, &root, point, host);
    }
}
