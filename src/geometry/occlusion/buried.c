#include "geometry/occlusion/buried.h"

#include "base/parallel.h"
#include "math/trig.h"
#include "octray/rays.h"
#include "octray/surface.h"

enum {
    TEST_RAYS = 16,
    FIRST_TEST_RAYS = 2, /* which clear most points, and need no offset */
};

/* Added to a normal, these points of a sphere spread over its hemisphere. */
static vec3 test_direction(size_t round) {
    double z = 1 - (double)(2 * round + 1) / TEST_RAYS, ring = sqrt(1 - z * z);
    trig_pair turn = trig_of_turns((double)round * GOLDEN_TURN);
    return vec3_scale((vec3){ring * turn.cosine, ring * turn.sine, z}, round > 0 ? 0.9 : 0);
}

/* Keeps the points whose rays all hit, and at least half of them a back. */
static void keep_enclosed(const burial_test *test, test_points *list, size_t rounds,
                          bool skip_self) {
    const offset_options *options = &test->offsets;
    size_t fronts[OFFSET_BATCH] = {0};
    for (size_t round = 0; round < rounds && list->count > 0; round++) {
        octray_ray rays[OFFSET_BATCH];
        octray_spot hits[OFFSET_BATCH];
        double distances[OFFSET_BATCH], normals[OFFSET_BATCH][3];
        vec3 offset = test_direction(round);
        for (size_t i = 0; i < list->count; i++) {
            rays[i] = (octray_ray){.max_distance = INFINITY};
            vec3_store(rays[i].origin, list->points[i].point);
            vec3_store(rays[i].direction, vec3_add(list->points[i].normal, offset));
        }
        octray_batch batch = {rays, list->count, .skip_self = skip_self, .host = options->host,
                              .tolerance = options->tolerance};
        octray_cast_closest(options->view, &batch, hits, distances);
        list->count = 0;
        if (host_has_stopped(options->host))
            return;
        octray_surface_describe(options->view, hits, batch.count,
                                &(octray_surface_columns){.normal = normals});
        for (size_t i = 0; i < batch.count; i++) {
            bool is_turned = test->turned && hits[i].instance == (int32_t)test->instance &&
                             test->turned[hits[i].triangle];
            fronts[i] +=
                (vec3_dot(vec3_load(normals[i]), vec3_load(rays[i].direction)) < 0) != is_turned;
            if (hits[i].triangle < 0 || 2 * fronts[i] > rounds)
                continue;
            fronts[list->count] = fronts[i];
            list->points[list->count] = list->points[i];
            list->places[list->count++] = list->places[i];
        }
    }
}

void keep_buried(const burial_test *test, test_points *list) {
    keep_enclosed(test, list, FIRST_TEST_RAYS, true);
    offset_ray_origins(&test->offsets, list->points, list->count);
    keep_enclosed(test, list, TEST_RAYS, false);
}
