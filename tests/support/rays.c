#include "support/rays.h"

#include <string.h>

#include "geometry/scene/view.h"
#include "math/box.h"
#include "math/triangle.h"
#include "support/check.h"
#include "support/shapes.h"

const placing placings[PLACING_COUNT] = {
    {1, {0, 0, 0}, 1e-10},
    {1e-6, {0, 0, 0}, 1e-16},
    {1e6, {0, 0, 0}, 1e-4},
    {10, {500000, 5400000, 0}, 1e-6},
};

octray_transform transform_of(vec3 scale, const double rotation[4], vec3 position) {
    octray_transform transform;
    octray_error error;
    assert_ok(octray_transform_from_parts(&transform, (double[]){scale.x, scale.y, scale.z},
                                          rotation ? rotation : (double[]){0, 0, 0, 1},
                                          (double[]){position.x, position.y, position.z}, &error),
              error);
    return transform;
}

octray_view view_of(const octray_model *model) {
    octray_view view;
    octray_view_init(&view, octray_model_scene(model));
    return view;
}

octray_ray ray_from(vec3 origin, vec3 direction) {
    octray_ray ray = {.max_distance = INFINITY};
    vec3_store(ray.origin, origin);
    vec3_store(ray.direction, direction);
    return ray;
}

static vec3 random_in_box(uint64_t *seed, octray_box box) {
    return (vec3){random_between(seed, box.min[0], box.max[0]),
                  random_between(seed, box.min[1], box.max[1]),
                  random_between(seed, box.min[2], box.max[2])};
}

octray_ray *random_rays(const octray_view *view, size_t count, uint64_t seed) {
    octray_box bounds = box_to_world(&view->transform, view->scene->facts.bounds);
    double size = vec3_max_abs(box_size(bounds));
    octray_ray *rays = calloc(count, sizeof *rays);
    require(rays, "no memory");
    for (size_t i = 0; i < count; i++) {
        vec3 origin = vec3_add(box_centre(bounds), random_in_cube(&seed, size * (i % 2 ? 0.5 : 2)));
        rays[i] = ray_from(origin, vec3_sub(random_in_box(&seed, bounds), origin));
    }
    return rays;
}

octray_ray *awkward_rays(const octray_view *view, vec3 from, size_t *count) {
    const octray_mesh *mesh = &view_model(view, 0)->mesh;
    *count = 3 * mesh->triangle_count + 6;
    octray_ray *rays = calloc(*count, sizeof *rays), *next = rays;
    require(rays, "no memory");
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        triangle3 t = triangle_to_world(&view->transform, mesh_triangle(mesh, i));
        *next++ = ray_from(from, vec3_sub(t.a, from));
        *next++ = ray_from(from, vec3_sub(triangle_point(t, 0.5, 0), from));
        *next++ = ray_from(from, vec3_sub(triangle_point(t, 0.3, 0.7), from));
    }
    for (size_t i = 0; i < 6; i++) {
        *next = ray_from(from, (vec3){0, 0, 0});
        next++->direction[i / 2] = i % 2 ? 1 : -1;
    }
    return rays;
}

vec3 point_of(const octray_view *view, octray_spot spot) {
    octray_transform transform = view_transform(view, (size_t)spot.instance);
    const octray_mesh *mesh = &view_model(view, (size_t)spot.instance)->mesh;
    return point_to_world(&transform,
                          triangle_point(mesh_triangle(mesh, spot.triangle), spot.u, spot.v));
}

static bool same_bits(const void *first, const void *second, size_t size) {
    return memcmp(first, second, size) == 0;
}

ray_hit cast_one(octray_view view, octray_batch options, octray_ray ray) {
    options.rays = &ray;
    options.count = 1;
    ray_hit first = {0}, hit;
    FOR_EACH_KERNEL(view) {
        bool any;
        octray_cast_closest(&view, &options, &hit.spot, &hit.distance);
        octray_cast_any(&view, &options, &any);
        first = view.isa == OCTRAY_PORTABLE ? hit : first;
        require(same_bits(&hit, &first, sizeof hit) && any == (hit.spot.triangle >= 0),
                "%s disagrees", octray_isa_name(view.isa));
    }
    return first;
}

int32_t count_one(octray_view view, octray_ray ray) {
    int32_t first = 0, count;
    FOR_EACH_KERNEL(view) {
        octray_cast_count(&view, &(octray_batch){.rays = &ray, .count = 1}, &count);
        first = view.isa == OCTRAY_PORTABLE ? count : first;
        assert_int_equal(count, first);
    }
    return first;
}

static double determinant(vec3 a, vec3 b, vec3 c) {
    return vec3_dot(a, vec3_cross(b, c));
}

/* Solves origin + distance * unit = a + u (b - a) + v (c - a) by Cramer's rule. */
static void try_triangle(ray_truth *truth, const octray_ray *ray, octray_spot spot, triangle3 t,
                         double wanted_side, const octray_view *view, spot_solidity *solidity) {
    const double margin = 1e-5;
    vec3 unit = vec3_normalize(vec3_load(ray->direction)),
         from = vec3_sub(vec3_load(ray->origin), t.a);
    vec3 first = vec3_sub(t.b, t.a), second = vec3_sub(t.c, t.a);
    double whole = determinant(first, second, unit);
    spot.u = determinant(from, second, unit) / whole;
    spot.v = determinant(first, from, unit) / whole;
    double distance = -determinant(first, second, from) / whole;
    double inside = min_double(min_double(spot.u, spot.v), 1 - spot.u - spot.v);
    double within = min_double(distance - ray->min_distance, ray->max_distance - distance);
    double close = margin * vec3_max_abs(first);
    if (!(inside > -margin && within > -close) || whole * wanted_side < 0)
        return;
    double solid = solidity ? solidity(view, spot) : 1;
    truth->doubtful |= fabs(solid) < margin || inside < margin;
    if (solid < 0)
        return;
    truth->doubtful |= within < close || fabs(distance - truth->closest.distance) < close;
    truth->count++;
    if (distance < truth->closest.distance)
        truth->closest = (ray_hit){spot, distance};
}

ray_truth brute_force_through(const octray_view *view, const octray_ray *ray, octray_cull cull,
                              spot_solidity *solidity) {
    ray_truth truth = {.closest = {{-1, -1, NAN, NAN}, INFINITY}};
    for (size_t i = 0; i < view->scene->facts.instance_count; i++) {
        const octray_mesh *mesh = &view_model(view, i)->mesh;
        octray_transform transform = view_transform(view, i);
        double side = (cull == OCTRAY_CULL_FRONT) - (cull == OCTRAY_CULL_BACK);
        for (size_t t = 0; t < mesh->triangle_count && !view_hides_instance(view, i); t++) {
            triangle3 corners = mesh_triangle(mesh, t);
            try_triangle(&truth, ray, (octray_spot){(int32_t)i, (int32_t)t, 0, 0},
                         transform.identity ? corners : triangle_to_world(&transform, corners),
                         transform.mirrored ? -side : side, view, solidity);
        }
    }
    return truth;
}

ray_truth brute_force(const octray_view *view, const octray_ray *ray, octray_cull cull) {
    return brute_force_through(view, ray, cull, NULL);
}

typedef struct answers {
    octray_spot *spots;
    double *distances;
    bool *hits;
    int32_t *counts;
    octray_crossings crossings;
} answers;

static answers cast_every_way(const octray_view *view, const octray_batch *batch) {
    size_t count = batch->count;
    answers got = {calloc(count, sizeof *got.spots),
                   calloc(count, sizeof *got.distances),
                   calloc(count, sizeof *got.hits),
                   calloc(count, sizeof *got.counts),
                   {0}};
    require(got.spots && got.distances && got.hits && got.counts, "no memory");
    octray_cast_closest(view, batch, got.spots, got.distances);
    octray_cast_any(view, batch, got.hits);
    octray_cast_count(view, batch, got.counts);
    octray_error error;
    assert_ok(octray_cast_all(view, batch, SIZE_MAX, &got.crossings, &error), error);
    return got;
}

static void answers_finish(answers *got) {
    free(got->spots);
    free(got->distances);
    free(got->hits);
    free(got->counts);
    octray_free(NULL, got->crossings.items);
}

static void check_same(const answers *a, const answers *b, size_t count) {
    assert_memory_equal(a->spots, b->spots, count * sizeof *a->spots);
    assert_memory_equal(a->distances, b->distances, count * sizeof *a->distances);
    assert_memory_equal(a->hits, b->hits, count * sizeof *a->hits);
    assert_memory_equal(a->counts, b->counts, count * sizeof *a->counts);
    assert_int_equal(a->crossings.count, b->crossings.count);
    if (a->crossings.count > 0)
        assert_memory_equal(a->crossings.items, b->crossings.items,
                            a->crossings.count * sizeof *a->crossings.items);
}

static void check_hit(const octray_view *view, size_t ray, ray_hit hit, ray_hit truth,
                      double tolerance) {
    require(hit.spot.instance == truth.spot.instance && hit.spot.triangle == truth.spot.triangle,
            "ray %zu hit %d:%d at %g, not %d:%d at %g", ray, hit.spot.instance, hit.spot.triangle,
            hit.distance, truth.spot.instance, truth.spot.triangle, truth.distance);
    if (truth.spot.triangle < 0) {
        assert_true(hit.distance == INFINITY);
        return;
    }
    assert_near(hit.distance, truth.distance, tolerance);
    assert_near(vec3_length(vec3_sub(point_of(view, hit.spot), point_of(view, truth.spot))), 0,
                tolerance);
}

size_t check_rays_through(octray_view view, octray_batch batch, double tolerance,
                          spot_solidity *solidity) {
    view.isa = OCTRAY_PORTABLE;
    answers got = cast_every_way(&view, &batch);
    for (view.isa++; view.isa <= octray_isa_best(); view.isa++) {
        answers again = cast_every_way(&view, &batch);
        check_same(&got, &again, batch.count);
        answers_finish(&again);
    }

    size_t checked = 0, row = 0;
    for (size_t i = 0; i < batch.count; row += (size_t)got.counts[i++]) {
        assert_true(row + (size_t)got.counts[i] <= got.crossings.count);
        for (size_t c = row; c < row + (size_t)got.counts[i]; c++) {
            const octray_crossing *crossing = &got.crossings.items[c];
            assert_int_equal(crossing->ray, i);
            assert_true(c == row || crossing->distance >= crossing[-1].distance);
        }
        assert_int_equal(got.hits[i], got.spots[i].triangle >= 0);
        ray_truth truth = brute_force_through(&view, &batch.rays[i], batch.cull, solidity);
        if (truth.doubtful)
            continue;
        check_hit(&view, i, (ray_hit){got.spots[i], got.distances[i]}, truth.closest, tolerance);
        assert_int_equal(got.counts[i], truth.count);
        if (truth.count > 0) {
            const octray_crossing *first = &got.crossings.items[row];
            check_hit(&view, i, (ray_hit){first->spot, first->distance}, truth.closest, tolerance);
            checked++;
        }
    }
    assert_int_equal(row, got.crossings.count);
    answers_finish(&got);
    return checked;
}

size_t check_rays(octray_view view, octray_batch batch, double tolerance) {
    return check_rays_through(view, batch, tolerance, NULL);
}
