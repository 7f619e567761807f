#include "geometry/nearest/space.h"

/* The metric is the R of the linear map's QR decomposition: rotations and mirrors drop out, and a
 * plain scale leaves a diagonal. */
static void measure(tree_space *space) {
    double(*m)[3] = space->to_world.linear;
    vec3 columns[3];
    for (int i = 0; i < 3; i++)
        columns[i] = (vec3){m[0][i], m[1][i], m[2][i]};
    double longest = transform_growth(&space->to_world);
    space->unit = longest / space->tree->scale;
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
}

void tree_space_init_instance(tree_space *space, const octray_view *view, size_t instance) {
    space->tree = &view_model(view, instance)->tree;
    space->instance = instance;
    space->to_world = view_transform(view, instance);
    measure(space);
}

void tree_space_init_root(tree_space *space, const octray_view *view) {
    if (!view->scene->tree.data) {
        tree_space_init_instance(space, view, 0);
        return;
    }
    *space = (tree_space){.tree = &view->scene->tree, .to_world = view->transform};
    measure(space);
}
