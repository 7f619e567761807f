#include "octray/nearest.h"

void octray_grid_points(const octray_grid *grid, size_t first, size_t count, double (*points)[3]) {
    const size_t *shape = grid->shape;
    size_t at[3] = {first / shape[2] / shape[1], first / shape[2] % shape[1], first % shape[2]};
    double steps[3];
    for (size_t axis = 0; axis < 3; axis++)
        steps[axis] =
            shape[axis] > 1 ? (grid->max[axis] - grid->min[axis]) / (double)(shape[axis] - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++)
            points[i][axis] = at[axis] > 0 && at[axis] == shape[axis] - 1
                                  ? grid->max[axis]
                                  : grid->min[axis] + (double)at[axis] * steps[axis];
        for (size_t axis = 3; axis-- > 0 && ++at[axis] == shape[axis];)
            at[axis] = 0;
    }
}
