#include "geometry/rays/heading.h"

#include "geometry/octree/octree.h"

#define BACKWARD(octant, axis) ((octant) >> (axis)&1)
#define PLANE(octant, axis, far)                                                                   \
    ((2 * (axis) + (BACKWARD(octant, axis) ^ (far))) * sizeof(float[OCTREE_WIDTH]))
#define HEADING(octant, x, y, z)                                                                   \
    {                                                                                              \
        {x, y, z}, octant, {PLANE(octant, x, 0), PLANE(octant, y, 0), PLANE(octant, z, 0)},        \
            {PLANE(octant, x, 1), PLANE(octant, y, 1), PLANE(octant, z, 1)},                       \
            1 - 2 * BACKWARD(octant, z)                                                            \
    }
#define OCTANTS(x, y, z)                                                                           \
    HEADING(0, x, y, z), HEADING(1, x, y, z), HEADING(2, x, y, z), HEADING(3, x, y, z),            \
        HEADING(4, x, y, z), HEADING(5, x, y, z), HEADING(6, x, y, z), HEADING(7, x, y, z)

const ray_heading ray_headings[HEADING_COUNT] = {OCTANTS(1, 2, 0), OCTANTS(2, 0, 1),
                                                 OCTANTS(0, 1, 2)};
