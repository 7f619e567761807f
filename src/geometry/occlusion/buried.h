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

/* For a list that is being filled again from its own start. */
static inline void keep_point(test_points *list, size_t index) {
    list->points[list->count] = list->points[index];
    list->places[list->count++] = list->places[index];
}

typedef struct burial_test {
    offset_options offsets;
    size_t instance;
    const bool *turned; /* NULL, or which of that instance's triangles count the other way round */
} burial_test;

/* Drops the other points from the list. */
void keep_buried(const burial_test *test, test_points *list);

/* A dearer test, for points from which other buried parts hide those backs. It keeps those whose
 * every ray comes to leave more solids than it has entered. */
bool keep_within_solid(const burial_test *test, test_points *list, octray_error *error);

#endif
