/* Views that put a query through scales, far offsets, shears, mirrors, instances and exclusions. */
#ifndef SUPPORT_WORLDS_H
#define SUPPORT_WORLDS_H

#include "math/triangle.h"
#include "octray/scene.h"

typedef struct world_triangle {
    triangle3 corners; /* in the world, and wound to face as the normal does */
    int32_t instance, index;
} world_triangle;

typedef struct test_world {
    const char *name;
    octray_view view;
    octray_box bounds;
    double size;               /* the diagonal of `bounds` */
    double rounding;           /* of a coordinate, with room to spare */
    world_triangle *triangles; /* those that are shown and have an area */
    size_t triangle_count;
} test_world;

/* Calls `check` with each placement of what `make` gives, which should lie within about 1 of zero.
 */
void for_each_world(octray_mesh (*make)(void), void (*check)(test_world *world));

/* Near a triangle if `spread` is small, and anywhere around the world if it is about 1. */
vec3 world_random_point(const test_world *world, double spread, uint64_t *seed);

#endif
