/* A point is buried in another part if no ray from it escapes and most meet the back of a triangle,
 * which is how light-map bakers tell invalid texels. In a room, rays do not escape either, but they
 * meet fronts. */
#ifndef GEOMETRY_OCCLUSION_BURIED_H
#define GEOMETRY_OCCLUSION_BURIED_H

#include "geometry/rays/ray_offset.h"
#include "octray/occlusion.h"

/* At most OFFSET_BATCH points, each with its place in the caller's list. */
typedef struct test_points {
    size_t count;
    ray_origin points[OFFSET_BATCH];
    size_t places[OFFSET_BATCH];
} test_points;

static inline void add_test_point(test_points *list, const octray_sensor *sensor, size_t place) {
    list->points[list->count] =
        (ray_origin){vec3_load(sensor->point), .normal = vec3_load(sensor->normal)};
    list->places[list->count++] = place;
}

typedef struct burial_test {
    offset_options offsets;
    size_t instance;
    const bool *turned; /* NULL, or which of that instance's triangles count the other way round */
} burial_test;

/* Drops the other points from the list. */
void keep_buried(const burial_test *test, test_points *list);

/* A dearer test, for a point from which other buried parts hide those backs: whether every ray
 * comes to leave more solids than it has entered. */
bool check_within_solid(const burial_test *test, const octray_sensor *sensor, bool *is_within,
                        octray_error *error);

#endif
