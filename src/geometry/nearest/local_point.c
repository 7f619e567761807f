#include "geometry/nearest/local_point.h"

#include "math/vec3.h"

/* The metric is the R of the linear map's QR decomposition: rotations and mirrors drop out, and a
 * plain scale leaves a diagonal. */
static bool measure(tree_space *space, const octray_view *view) {
    space->to_world = view_tree_to_world(view, &space->in);
    double(*m)[3] = space->to_world.linear;
    vec3 columns[3];
    for (int i = 0; i < 3; i++)
        columns[i] = (vec3){m[0][i], m[1][i], m[2][i]};
    double longest = transform_growth(&space->to_world);
    space->unit = longest / space->in.tree->scale;
    space->isotropic = true;
    for (int row = 0; row < 3; row++) {
        vec3 axis = vec3_normalize(columns[row]);
        for (int i = 0; i < 3; i++) {
            double share = i < row ? 0 : vec3_dot(columns[i], axis);
            columns[i] = vec3_mul_add(columns[i], axis, -share);
            space->metric[row][i] = share / longest;
            space->isotropic &= fabs(space->metric[row][i] - (i == row)) < 0x1p-23;
        }
    }
    return true;
}

bool tree_space_init_instance(tree_space *space, const octray_view *view, size_t instance) {
    return view_enter_instance(view, instance, &space->in) && measure(space, view);
}

bool tree_space_init_root(tree_space *space, const octray_view *view) {
    return view_enter_root(view, &space->in) && measure(space, view);
}

/* In the frame, where the tree lies within `tree_radius` of zero under any metric. Far past
 * `far_away`, float32 would find all triangles equally near. */
static const double tree_radius = 3, far_away = 2048;

/* Bounds the error of the double-precision distance, and of the way into the frame. */
static double world_rounding(const tree_space *space, vec3 point) {
    const octree *tree = space->in.tree;
    double in_world = vec3_max_abs(point) + vec3_max_abs(vec3_load(space->to_world.position));
    double in_object = vec3_max_abs(tree->origin) + min_double(tree->near, 1 / tree->scale);
    return 0x1p-47 * (in_world / space->unit + in_object * tree->scale);
}

void local_point_init(local_point *local, const tree_space *space, vec3 point) {
    double error = world_rounding(space, point);
    point = tree_space_locate(space, point);
    vec3 measured = matrix_apply(space->metric, point);
    local->skipped = 0;
    if (vec3_max_abs(measured) > far_away) {
        /* Search from nearer on the same line: every distance drops by the way gone, less at most
         * the bulge of a sphere of that radius over the tree. */
        double away = vec3_dot(measured, vec3_direction(measured));
        local->skipped = away - far_away;
        error += tree_radius * tree_radius / far_away + 0x1p-47 * away;
        point = vec3_scale(point, far_away / away);
    }
    /* Under a shear, a short vector can come from long ones, and has their errors. */
    double lengths = vec3_max_abs(point) * (space->isotropic ? 0.25 : SHEAR_ERRORS);
    local->error = (float)min_double(error + LOCAL_ROUNDING * lengths, LOCAL_EVERYWHERE);
    local->unit = space->unit;
    local->isotropic = space->isotropic;

    /* Only a transform that all but flattens the tree leaves a point farther out than this, and its
     * error then covers the whole tree. */
    const double bound = 0x1p30;
    local->point[0] = (float)clamp(point.x, -bound, bound);
    local->point[1] = (float)clamp(point.y, -bound, bound);
    local->point[2] = (float)clamp(point.z, -bound, bound);
    for (int row = 0; row < 3 && !space->isotropic; row++)
        for (int column = 0; column < 3; column++) {
            local->metric[row][column] = (float)space->metric[row][column];
            local->spread[row][column] = (float)fabs(space->metric[row][column]);
        }
}
