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

static octray_batch aim(const burial_test *test, const test_points *list, size_t round,
                        bool skip_self, octray_ray *rays) {
    vec3 offset = test_direction(round);
    for (size_t i = 0; i < list->count; i++) {
        rays[i] = (octray_ray){.max_distance = INFINITY};
        vec3_store(rays[i].origin, list->points[i].point);
        vec3_store(rays[i].direction, vec3_add(list->points[i].normal, offset));
    }
    return (octray_batch){rays, list->count, .skip_self = skip_self, .host = test->offsets.host,
                          .tolerance = test->offsets.tolerance};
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
        octray_batch batch = aim(test, list, round, skip_self, rays);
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
            keep_point(list, i);
        }
    }
}

void keep_buried(const burial_test *test, test_points *list) {
    keep_enclosed(test, list, FIRST_TEST_RAYS, true);
    offset_ray_origins(&test->offsets, list->points, list->count);
    keep_enclosed(test, list, TEST_RAYS, false);
}

/* Takes the crossings of one ray, which start at `*next`. */
static bool leaves_solid(const burial_test *test, const octray_ray *rays, size_t ray,
                         const octray_crossings *crossings, size_t *next) {
    int exits = 0;
    for (; *next < crossings->count && crossings->items[*next].ray == ray; ++*next) {
        const octray_spot *spot = &crossings->items[*next].spot;
        double normal[1][3];
        if (exits == 1)
            continue;
        octray_surface_describe(test->offsets.view, spot, 1,
                                &(octray_surface_columns){.normal = normal});
        exits += meets_front(test, *spot, *normal, &rays[ray]) ? -1 : 1;
    }
    return exits == 1;
}

bool keep_within_solid(const burial_test *test, test_points *list, octray_error *error) {
    const offset_options *options = &test->offsets;
    octray_crossings crossings = {0};
    bool ok = true;
    for (size_t round = 0; ok && round < EXIT_RAYS && list->count > 0; round++) {
        octray_ray rays[OFFSET_BATCH];
        octray_batch batch = aim(test, list, round * TEST_RAYS / EXIT_RAYS, true, rays);
        crossings.count = list->count = 0;
        ok = octray_cast_all(options->view, &batch, MOST_CROSSINGS, &crossings, error);
        for (size_t i = 0, next = 0; ok && i < batch.count; i++)
            if (leaves_solid(test, rays, i, &crossings, &next))
                keep_point(list, i);
    }
    octray_free(options->host, crossings.items);
    return ok;
}
