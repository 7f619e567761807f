#include "geometry/occlusion/buried.h"

#include "base/parallel.h"
#include "math/trig.h"
#include "octray/rays.h"
#include "octray/surface.h"

enum {
    TEST_RAYS = 16,
    FIRST_TEST_RAYS = 2, /* which clear most points, and need no offset */
    EXIT_RAYS = 4,
    MOST_CROSSINGS = 16,
};

/* Added to a normal, these points of a sphere spread over its hemisphere. */
static vec3 test_direction(size_t round) {
    double z = 1 - (double)(2 * round + 1) / TEST_RAYS, ring = sqrt(1 - z * z);
    trig_pair turn = trig_of_turns((double)round * GOLDEN_TURN);
    return vec3_scale((vec3){ring * turn.cosine, ring * turn.sine, z}, round > 0 ? 0.9 : 0);
}

static bool meets_front(const burial_test *test, octray_spot hit, const double normal[3],
                        const octray_ray *ray) {
    bool is_turned =
        test->turned && hit.instance == (int32_t)test->instance && test->turned[hit.triangle];
    return (vec3_dot(vec3_load(normal), vec3_load(ray->direction)) < 0) != is_turned;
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
            fronts[i] += meets_front(test, hits[i], normals[i], &rays[i]);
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

static bool leaves_solid(const burial_test *test, const octray_ray *ray,
                         const octray_crossings *crossings) {
    int exits = 0;
    for (size_t i = 0; i < crossings->count && exits < 1; i++) {
        double normal[1][3];
        octray_surface_describe(test->offsets.view, &crossings->items[i].spot, 1,
                                &(octray_surface_columns){.normal = normal});
        exits += meets_front(test, crossings->items[i].spot, *normal, ray) ? -1 : 1;
    }
    return exits == 1;
}

bool check_within_solid(const burial_test *test, const octray_sensor *sensor, bool *is_within,
                        octray_error *error) {
    const offset_options *options = &test->offsets;
    octray_crossings crossings = {0};
    octray_ray ray = {.max_distance = INFINITY};
    vec3_store(ray.origin, vec3_load(sensor->point));
    bool ok = *is_within = true;
    for (size_t i = 0; *is_within && i < EXIT_RAYS; i++) {
        vec3_store(ray.direction,
                   vec3_add(vec3_load(sensor->normal), test_direction(i * TEST_RAYS / EXIT_RAYS)));
        crossings.count = 0;
        ok = octray_cast_all(options->view,
                             &(octray_batch){&ray, 1, .skip_self = true, .host = options->host,
                                             .tolerance = options->tolerance},
                             MOST_CROSSINGS, &crossings, error);
        *is_within = ok && leaves_solid(test, &ray, &crossings);
    }
    octray_free(options->host, crossings.items);
    return ok;
}
