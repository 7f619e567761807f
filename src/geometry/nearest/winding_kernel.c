/* The winding number is the solid angle that a surface covers, in whole spheres (Jacobson, Kavan
 * and Sorkine-Hornung 2013). Near triangles are summed exactly, and each far part of the octree as
 * one dipole (Barill and others 2018). The sum keeps an estimate of its own error, and is taken
 * again more finely while that leaves the answer in doubt. */
#include "base/parallel.h"
#include "geometry/nearest/distance_bounds.h"
#include "geometry/nearest/solid_angle.h"
#include "geometry/nearest/winding.h"
#include "geometry/octree/traverse.h"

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
    double far[OCTREE_WIDTH], error_estimate[OCTREE_WIDTH];
    const octray_winding *winding;
    const octray_host *host;
    vec3 point;
    double far_ratio;
} angle_sum;

/* One tree's part in a sum. */
typedef struct tree_visit {
    angle_sum *sum;
    const tree_space *space;
    const dipole_node *table;
    const int8_t *signs;
    vec3 point;    /* in the frame */
    double volume; /* how the metric scales volumes */
    double area;   /* and areas, at most */
} tree_visit;

static void add_triangles(angle_sum *sum, const tree_space *space, const int8_t *signs,
                          octree_ref leaf) {
    const octray_mesh *mesh = space->in.mesh;
    assert(mesh);
    for (size_t lane = 0; lane < octree_kind(leaf); lane++) {
        uint32_t index = octree_leaf_triangle(space->in.tree->data, leaf, lane);
        int sign = signs ? signs[index] : 1;
        if (sign == 0 || octree_leaf_has_piece(space->in.tree->data, leaf, lane) ||
            hit_filter_skips(&space->in.filter, index))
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
    if (!visit->space->isotropic) {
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
    doubles_store(sum->error_estimate + first, doubles_load(sum->error_estimate + first) +
                                                   visit->area * area * radius * falloff);
    return (doubles_less_equal(distance, least) & ~doubles_less_equal(area, zero)) << first;
}

ALWAYS_INLINE unsigned add_far_children(void *context, const octree_node *node, size_t depth) {
    (void)depth;
    const tree_visit *visit = context;
    const dipole_node *parts =
        visit->table + (node - (const octree_node *)visit->space->in.tree->data);
    unsigned near = 0;
    for (size_t first = 0; first < OCTREE_WIDTH; first += DOUBLES_LANES)
        near |= add_dipoles(visit->sum, visit, parts, first);
    return near;
}

static void add_tree(angle_sum *sum, const tree_space *space);

static inline bool add_leaf(void *context, octree_ref leaf) {
    const tree_visit *visit = context;
    tree_space inner;
    if (octree_kind(leaf) != OCTREE_INSTANCE)
        add_triangles(visit->sum, visit->space, visit->signs, leaf);
    else if (host_has_stopped(visit->sum->host))
        return false;
    else if (tree_space_init_instance(&inner, visit->sum->winding->view, octree_instance(leaf)))
        add_tree(visit->sum, &inner);
    return true;
}

static void add_tree(angle_sum *sum, const tree_space *space) {
    const octray_winding *winding = sum->winding;
    model_winding own = {.dipoles = winding->top_level};
    if (space->in.mesh)
        own = winding->models[winding->view->scene->model_indices[space->in.instance]];
    double x = space->metric[0][0], y = space->metric[1][1], z = space->metric[2][2];
    tree_visit visit = {sum,
                        space,
                        own.dipoles,
                        own.signs,
                        tree_space_locate(space, sum->point),
                        x * y * z,
                        max_double(x * y, max_double(y * z, z * x))};
    octree_traverse(space->in.tree, add_far_children, add_leaf, &visit);
}

/* In steradians. */
static double sum_angles(angle_sum *sum, const tree_space *root, double far_ratio,
                         double *error_estimate) {
    sum->far_ratio = far_ratio;
    solid_angle_init(&sum->near);
    for (size_t lane = 0; lane < OCTREE_WIDTH; lane++)
        sum->far[lane] = sum->error_estimate[lane] = 0;
    if (root)
        add_tree(sum, root);

    double angle = solid_angle_total(&sum->near);
    *error_estimate = 0;
    for (size_t lane = 0; lane < OCTREE_WIDTH; lane++) {
        angle += sum->far[lane];
        *error_estimate += sum->error_estimate[lane];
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
                       int32_t turns, const octray_host *host) {
    /* Above a half by more than rounding, so that the mouth of a hole is outside. */
    const double threshold = 2 * PI + 1e-12 - 4 * PI * turns;
    angle_sum sum;
    sum_init(&sum, winding, point, host);
    double angle = 0, error_estimate;
    for (size_t try = 0; try < sizeof far_ratios / sizeof *far_ratios; try++) {
        angle = sum_angles(&sum, root, far_ratios[try], &error_estimate);
        if (sum.near.touched)
            return false;
        if (fabs(angle - threshold) >= likely_share * error_estimate)
            break;
    }
    return angle > threshold;
}

double KERNEL(winding_number)(const octray_winding *winding, const tree_space *root, vec3 point,
                              const octray_host *host) {
    angle_sum sum;
    sum_init(&sum, winding, point, host);
    double error_estimate;
    return sum_angles(&sum, root, fine_ratio, &error_estimate) / (4 * PI);
}

/* In steradians: how far from a whole turn a steady sum may be, and the most that one part may add
 * to its drift without being opened. */
static const float most_drift = 5.5F, most_drift_of_part = 0.25F;

/* From d away, the solid angle of an area changes by at most 2 * area / d^3 for each unit moved. */
typedef struct drift_bound {
    const tree_space *space;
    const dipole_node *table;
    local_point centre;
    float radius, drift;
} drift_bound;

/* Very large for an area that the ball may touch. */
ALWAYS_INLINE void find_drifts(const drift_bound *bound, wide areas, wide distances,
                               float drifts[WIDE_LANES]) {
    wide gap = wide_sub(wide_mul(distances, wide_splat(0.999F)), wide_splat(bound->radius));
    wide least = wide_splat(0x1p-20F), safe = wide_max(gap, least);
    wide drift = wide_div(wide_mul(areas, wide_splat(2 * bound->radius)),
                          wide_mul(safe, wide_mul(safe, safe)));
    wide_store(drifts, wide_if_less(least, gap, drift, wide_splat(FLT_MAX)));
}

ALWAYS_INLINE unsigned add_far_drifts(void *context, const octree_node *node, size_t depth) {
    (void)depth;
    drift_bound *bound = context;
    const float *areas =
        bound->table[node - (const octree_node *)bound->space->in.tree->data].areas;
    float drifts[WIDE_LANES];
    find_drifts(bound, wide_load(areas), wide_sqrt(box_distances_squared(&bound->centre, node)),
                drifts);
    unsigned near = 0;
    for (size_t c = 0; c < OCTREE_WIDTH && node->children[c] != OCTREE_NOTHING; c++)
        if (drifts[c] <= most_drift_of_part)
            bound->drift += drifts[c];
        else if (areas[c] > 0)
            near |= 1U << c;
    return near;
}

ALWAYS_INLINE bool add_leaf_drifts(void *context, octree_ref leaf) {
    drift_bound *bound = context;
    const char *data = bound->space->in.tree->data;
    metric_triangles t = load_metric_triangles(&bound->centre, data, leaf);
    wide3 cross = wide3_cross(t.base, t.side);
    /* With what float32 may have taken from a sliver. */
    wide area = wide_mul_add(wide_sqrt(wide3_dot(cross, cross)), wide_splat(0.5F),
                             wide_mul(wide_add(wide3_max_abs(t.base), wide3_max_abs(t.side)),
                                      wide_splat((float)LOCAL_ROUNDING)));
    float drifts[WIDE_LANES];
    find_drifts(bound, area, triangle_distance_bounds(t).least, drifts);
    for (size_t lane = 0; lane < octree_kind(leaf); lane++)
        bound->drift += octree_leaf_has_piece(data, leaf, lane) ? 0 : drifts[lane];
    return bound->drift < most_drift;
}

bool KERNEL(winding_is_steady)(const octray_winding *winding, const tree_space *root, vec3 centre,
                               double radius, int32_t *turns) {
    if (!root || !root->in.mesh || !root->isotropic)
        return false;
    drift_bound bound = {root, .table = winding->models[0].dipoles};
    local_point_init(&bound.centre, root, centre);
    bound.radius = (float)min_double(radius / root->unit + bound.centre.error, OCTREE_NEAR * 1e3);
    if (bound.centre.skipped > 0 ||
        !octree_traverse(root->in.tree, add_far_drifts, add_leaf_drifts, &bound))
        return false;
    angle_sum sum;
    sum_init(&sum, winding, centre, NULL);
    double error_estimate, angle = sum_angles(&sum, root, far_ratios[0], &error_estimate);
    double whole = floor(angle / (4 * PI) + 0.5);
    *turns = (int32_t)whole;
    return fabs(angle - 4 * PI * whole) + bound.drift + likely_share * error_estimate < most_drift;
}
