#include "geometry/nearest/space.h"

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
    space->round = true;
    for (int row = 0; row < 3; row++) {
        vec3 axis = vec3_normalize(columns[row]);
        for (int i = 0; i < 3; i++) {
            double share = i < row ? 0 : vec3_dot(columns[i], axis);
            columns[i] = vec3_mul_add(columns[i], axis, -share);
            space->metric[row][i] = share / longest;
            space->round &= fabs(space->metric[row][i] - (i == row)) < 0x1p-23;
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
