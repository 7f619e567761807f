#include "geometry/nearest/probe.h"

#include "math/vec3.h"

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

void probe_init(search_probe *probe, const tree_space *space, vec3 point) {
    double error = world_rounding(space, point);
    point = tree_space_locate(space, point);
    vec3 measured = matrix_apply(space->metric, point);
    probe->skipped = 0;
    if (vec3_max_abs(measured) > far_away) {
        /* Search from nearer on the same line: every distance drops by the way gone, less at most
         * the bulge of a sphere of that radius over the tree. */
        double away = vec3_dot(measured, vec3_direction(measured));
        probe->skipped = away - far_away;
        error += tree_radius * tree_radius / far_away + 0x1p-47 * away;
        point = vec3_scale(point, far_away / away);
    }
    /* Under a shear, a short vector can come from long ones, and has their errors. */
    double lengths = vec3_max_abs(point) * (space->round ? 0.25 : SHEAR_ERRORS);
    probe->error = (float)min_double(error + PROBE_ROUNDING * lengths, PROBE_EVERYWHERE);
    probe->unit = space->unit;
    probe->round = space->round;

    /* Only a transform that all but flattens the tree leaves a point farther out than this, and its
     * error then covers the whole tree. */
    const double bound = 0x1p30;
    probe->point[0] = (float)clamp(point.x, -bound, bound);
    probe->point[1] = (float)clamp(point.y, -bound, bound);
    probe->point[2] = (float)clamp(point.z, -bound, bound);
    for (int row = 0; row < 3 && !space->round; row++)
        for (int column = 0; column < 3; column++) {
            probe->metric[row][column] = (float)space->metric[row][column];
            probe->spread[row][column] = (float)fabs(space->metric[row][column]);
        }
}
