/* Closest and any hits on one mesh. */
#include <stdio.h>

#include "math/triangle.h"
#include "support/check.h"
#include "support/hosts.h"
#include "support/rays.h"
#include "support/shapes.h"

static const octray_batch plain = {0}, skipping = {.skip_self = true};
static const vec3 zero = {0, 0, 0}, down = {0, 0, -1}, map_offset = {500000, 5400000, 0};

static void expect_hit(ray_hit hit, double distance, int32_t triangle) {
    assert_int_equal(hit.spot.triangle, triangle);
    assert_near(hit.distance, distance, 1e-12 * distance);
}

static void expect_miss(ray_hit hit) {
    assert_int_equal(hit.spot.triangle, -1);
}

static void check_random_rays(octray_view view, octray_cull cull, double tolerance, uint64_t seed) {
    enum {
        COUNT = 600
    };
    octray_ray *rays = random_rays(&view, COUNT, seed);
    for (size_t i = 0; i < COUNT; i += 3) {
        double length = vec3_length(vec3_load(rays[i].direction));
        rays[i].min_distance = random_between(&seed, 0, length);
        rays[i].max_distance = random_between(&seed, length, 1.5 * length);
    }
    octray_batch batch = {.rays = rays, .count = COUNT, .cull = cull};
    require(check_rays(view, batch, tolerance) > COUNT / 30, "too few hits");
    free(rays);
}

TEST(hits_agree_with_brute_force_at_any_scale_and_offset) {
    FOR_EACH_PLACING(at) {
        for (uint64_t seed = 1; seed <= 4; seed++) {
            octray_mesh mesh = seed == 1   ? shape_soup(700, 0.3, seed)
                               : seed == 2 ? shape_ball(14, 0.2, seed)
                               : seed == 4 ? shape_ball_and_rods()
                                           : shape_terrain(18, 3);
            octray_model *model = model_of(shape_moved(mesh, at->scale, at->offset));
            check_random_rays(view_of(model), OCTRAY_CULL_NONE, at->tolerance, seed);
            octray_model_destroy(model);
        }
    }
}

TEST(hits_agree_with_brute_force_under_stretches_mirrors_and_culling) {
    octray_model *model = model_of(shape_soup(400, 0.4, 5));
    octray_view view = view_of(model);
    const vec3 scales[] = {{10, 1, 0.1}, {-2, 1, 1}, {-1, -3, -0.5}};
    for (uint64_t i = 0; i < 9; i++) {
        view.transform =
            transform_of(scales[i % 3], (double[]){0.5, 0.1, 0.7, 0.5}, i % 2 ? map_offset : zero);
        check_random_rays(view, (octray_cull)(i / 3), 1e-5, i);
    }
    octray_model_destroy(model);
}

static void check_no_escape(octray_view view, vec3 inside) {
    size_t count;
    octray_ray *rays = awkward_rays(&view, inside, &count);
    bool *hits = calloc(count, sizeof *hits);
    require(hits, "no memory");
    FOR_EACH_KERNEL(view) {
        octray_cast_any(&view, &(octray_batch){.rays = rays, .count = count}, hits);
        for (size_t i = 0; i < count; i++)
            require(hits[i], "ray %zu escaped on %s", i, octray_isa_name(view.isa));
    }
    free(rays);
    free(hits);
}

TEST(no_ray_escapes_through_a_vertex_an_edge_or_along_an_axis) {
    uint64_t seed = 11;
    FOR_EACH_PLACING(at) {
        for (int shape = 0; shape < 3; shape++) {
            octray_mesh mesh = shape ? shape_ball(40, shape == 1 ? 0 : 0.1, 3)
                                     : shape_moved(shape_cube(), 2, (vec3){-1, -1, -1});
            octray_model *model = model_of(shape_moved(mesh, at->scale, at->offset));
            octray_view view = view_of(model);
            check_no_escape(view, at->offset);
            view.transform = transform_of((vec3){3, -1, 0.2}, (double[]){1, 2, 3, 4}, zero);
            vec3 inside = vec3_add(at->offset, random_in_cube(&seed, 0.4 * at->scale));
            check_no_escape(view, point_to_world(&view.transform, inside));
            octray_model_destroy(model);
        }
    }
}

TEST(a_tie_on_an_edge_or_a_vertex_goes_to_the_lowest_triangle) {
    octray_model *model = model_of(shape_terrain(12, 0.5));
    const octray_mesh *mesh = octray_model_mesh(model);
    bool seen[13 * 13] = {false};
    uint64_t seed = 4;
    for (size_t corner = 0; corner < 3 * mesh->triangle_count; corner++) {
        uint32_t vertex = mesh->triangles[corner / 3][corner % 3];
        if (seen[vertex])
            continue;
        seen[vertex] = true;
        vec3 away = vec3_add((vec3){0, 5, 0}, random_in_cube(&seed, corner % 2 ? 1 : 0));
        octray_ray ray =
            ray_from(vec3_add(vec3_load(mesh->positions[vertex]), away), vec3_scale(away, -1));
        expect_hit(cast_one(view_of(model), plain, ray), vec3_length(away), (int32_t)(corner / 3));
    }
    octray_model_destroy(model);
}

TEST(overlapping_coplanar_triangles_yield_to_the_lowest) {
    octray_mesh mesh = shape_soup(300, 0.8, 9);
    for (size_t i = 0; i < mesh.vertex_count; i++)
        mesh.positions[i][2] = 0.3 * mesh.positions[i][0] - 0.7 * mesh.positions[i][1];
    octray_model *model = model_of(mesh);
    octray_view view = view_of(model);
    uint64_t seed = 2;
    for (int i = 0; i < 300; i++) {
        vec3 at = random_in_cube(&seed, 0.7);
        at.z = 0.3 * at.x - 0.7 * at.y;
        int32_t lowest = -1;
        for (int32_t t = 299; t >= 0; t--) {
            triangle3 corners = mesh_triangle(octray_model_mesh(model), (size_t)t);
            double a = triangle_cross((triangle3){at, corners.b, corners.c}).z;
            double b = triangle_cross((triangle3){corners.a, at, corners.c}).z;
            double c = triangle_cross((triangle3){corners.a, corners.b, at}).z;
            lowest = a * b > 0 && a * c > 0 ? t : lowest;
        }
        vec3 away = vec3_add((vec3){0, 0, 3}, random_in_cube(&seed, 1));
        ray_hit hit = cast_one(view, plain, ray_from(vec3_add(at, away), vec3_scale(away, -1)));
        assert_int_equal(hit.spot.triangle, lowest);
    }
    octray_model_destroy(model);
}

TEST(round_inputs_give_round_answers) {
    octray_model *square = model_of(shape_square());
    for (int sign = -1; sign <= 1; sign += 2) {
        vec3 direction = {copysign(0, sign), copysign(0, sign), -1};
        ray_hit hit = cast_one(view_of(square), plain, ray_from((vec3){0.5, 0.5, 1}, direction));
        assert_true(hit.spot.triangle == 0 && hit.distance == 1);
        assert_true(hit.spot.u == 0 && hit.spot.v == 0.5);
        expect_hit(cast_one(view_of(square), plain, ray_from((vec3){0, 1, 5}, direction)), 5, 1);
    }
    octray_model_destroy(square);
}

TEST(a_direction_may_have_any_length) {
    octray_model *square = model_of(shape_moved(shape_square(), 1e-6, zero));
    const double lengths[] = {5e-324, 1e-200, 1e-12, 1e12, 1e200, 1.7e308};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        octray_ray ray = ray_from((vec3){7.5e-7, 2.5e-7, 1}, vec3_scale(down, lengths[i]));
        expect_hit(cast_one(view_of(square), plain, ray), 1, 0);
    }
    octray_model_destroy(square);
}

TEST(a_far_origin_still_finds_the_nearer_face) {
    octray_model *cube = model_of(shape_cube());
    for (int power = 1; power <= 12; power++) {
        double away = pow(10, power);
        ray_hit hit = cast_one(view_of(cube), plain, ray_from((vec3){0.75, 0.25, away}, down));
        expect_hit(hit, away - 1, 2);
        vec3 slanted = vec3_scale((vec3){0.1, 0.2, 1}, away);
        hit = cast_one(view_of(cube), plain,
                       ray_from(vec3_add((vec3){0.75, 0.25, 1}, slanted), vec3_scale(slanted, -1)));
        expect_hit(hit, vec3_length(slanted), 2);
    }
    octray_model_destroy(cube);
}

TEST(a_stray_triangle_far_away_costs_the_rest_no_precision) {
    octray_model *alone = model_of(shape_ball(10, 0.1, 1));
    octray_view view = view_of(alone);
    octray_ray *rays = random_rays(&view, 200, 5);
    for (int power = 6; power <= 54; power += 12) {
        double away = pow(10, power);
        octray_mesh stray = shape_moved(shape_slant(), away / 10, (vec3){away, 0, 0});
        octray_model *model = model_of(shape_joined(shape_ball(10, 0.1, 1), stray));
        assert_true(check_rays(view_of(model), (octray_batch){.rays = rays, .count = 200}, 1e-10) >
                    50);
        octray_ray beside = ray_from((vec3){away * 1.02, away / 50, away}, down);
        assert_near(cast_one(view_of(model), plain, beside).distance, 0.94 * away, away * 1e-12);
        octray_model_destroy(model);
    }
    free(rays);
    octray_model_destroy(alone);
}

TEST(a_ray_that_is_not_finite_or_has_no_direction_misses) {
    octray_model *cube = model_of(shape_cube());
    vec3 centre = {0.5, 0.5, 0.5};
    expect_miss(cast_one(view_of(cube), plain, ray_from(centre, zero)));
    const double faults[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < 18; i++) {
        octray_ray ray = ray_from(centre, down);
        (i % 2 ? ray.origin : ray.direction)[i / 2 % 3] = faults[i / 6];
        expect_miss(cast_one(view_of(cube), plain, ray));
        assert_int_equal(count_one(view_of(cube), ray), 0);
    }
    octray_model_destroy(cube);
}

TEST(a_ray_in_a_triangles_plane_misses_it) {
    octray_model *slant = model_of(shape_slant());
    expect_miss(cast_one(view_of(slant), plain, ray_from((vec3){5, -4, 0}, (vec3){1, 1, -2})));
    triangle3 corners = mesh_triangle(octray_model_mesh(slant), 0);
    uint64_t seed = 8;
    for (int i = 0; i < 500; i++) {
        vec3 weights = random_in_cube(&seed, 3), origin = triangle_point(corners, weights.x, -2);
        octray_ray ray = ray_from(origin, vec3_sub(triangle_point(corners, 0.3, 0.4), origin));
        expect_miss(cast_one(view_of(slant), plain, ray));
        assert_int_equal(count_one(view_of(slant), ray), 0);
    }
    octray_model_destroy(slant);
}

TEST(limits_are_inclusive_and_a_target_ends_the_ray) {
    octray_model *cube = model_of(shape_cube());
    octray_view view = view_of(cube);
    octray_batch targeted = {.has_target = &(bool){true}};
    uint64_t seed = 6;
    for (int i = 0; i < 200; i++) {
        vec3 away = vec3_add((vec3){0, 0, 3}, random_in_cube(&seed, 1));
        octray_ray ray = ray_from(vec3_add((vec3){0.75, 0.25, 1}, away), vec3_scale(away, -1));
        double distance = vec3_length(away);
        expect_hit(cast_one(view, targeted, ray), distance, 2);
        ray.min_distance = ray.max_distance = distance;
        assert_true(cast_one(view, plain, ray).distance == distance);
        ray.min_distance = 0;
        ray.max_distance = distance - 1e-11;
        expect_miss(cast_one(view, plain, ray));
        ray.min_distance = distance + 1e-11;
        ray.max_distance = distance + 0.1;
        expect_miss(cast_one(view, plain, ray));
        vec3_store(ray.direction, vec3_scale(away, -0.999999));
        ray.min_distance = 0;
        expect_miss(cast_one(view, targeted, ray));
    }
    assert_true(cast_one(view, plain, ray_from((vec3){0.75, 0.25, 1}, down)).distance == 0);
    octray_model_destroy(cube);
}

TEST(a_mirror_keeps_the_outside_in_front) {
    octray_model *cube = model_of(shape_cube());
    octray_view view = view_of(cube);
    view.transform = transform_of((vec3){-2, 1, 1}, NULL, zero);
    octray_ray ray = ray_from((vec3){5, 0.75, 0.25}, (vec3){-1, 0, 0});
    expect_hit(cast_one(view, (octray_batch){.cull = OCTRAY_CULL_BACK}, ray), 5, 9);
    expect_hit(cast_one(view, (octray_batch){.cull = OCTRAY_CULL_FRONT}, ray), 7, 10);
    octray_model_destroy(cube);
}

static vec3 through_float32(vec3 v, bool as_text) {
    double values[3];
    vec3_store(values, v);
    for (int axis = 0; axis < 3; axis++) {
        char text[32];
        (void)snprintf(text, sizeof text, as_text ? "%.8g" : "%.17g", (float)values[axis]);
        values[axis] = strtod(text, NULL);
    }
    return vec3_load(values);
}

TEST(skip_self_leaves_the_surface_from_doubles_and_from_floats) {
    const placing places[] = {placings[0], placings[1], placings[2], {1, {900, -70, 3}, 0}};
    uint64_t seed = 12;
    for (const placing *at = places; at < places + 4; at++) {
        octray_model *model = model_of(shape_moved(shape_ball(6, 0, 1), at->scale, at->offset));
        const octray_mesh *mesh = octray_model_mesh(model);
        for (size_t i = 0; i < 900; i++) {
            triangle3 t = mesh_triangle(mesh, i % mesh->triangle_count);
            vec3 point = i % 7 ? triangle_point(t, 0.3, random_between(&seed, 0, 0.7)) : t.a;
            point = i % 3 ? through_float32(point, i % 3 == 2) : point;
            vec3 normal = vec3_normalize(triangle_cross(t));
            vec3 out = vec3_scale(vec3_mul_add(normal, random_direction(&seed), 0.95), at->scale);
            expect_miss(cast_one(view_of(model), skipping, ray_from(point, out)));
            octray_batch arriving = {.skip_self = true, .has_target = &(bool){true}};
            vec3 origin = vec3_add(point, out);
            expect_miss(
                cast_one(view_of(model), arriving, ray_from(origin, vec3_sub(point, origin))));
            ray_hit across =
                cast_one(view_of(model), skipping, ray_from(point, vec3_sub(at->offset, point)));
            assert_near(across.distance, 1.9 * at->scale, 0.11 * at->scale);
        }
        octray_model_destroy(model);
    }
}

TEST(skip_self_still_sees_a_near_wall) {
    const vec3 offsets[] = {zero, map_offset};
    for (int i = 0; i < 2; i++) {
        octray_model *cube = model_of(shape_moved(shape_cube(), 1, offsets[i]));
        vec3 origin = vec3_add(offsets[i], (vec3){0.35, 0.9999, 0});
        ray_hit hit = cast_one(view_of(cube), skipping, ray_from(origin, (vec3){0, 4, 3}));
        assert_near(hit.distance, 1.25e-4, 1e-8);
        octray_model_destroy(cube);
    }
}

TEST(a_cast_ends_early_when_its_host_stops) {
    enum {
        COUNT = 50000
    };
    octray_model *model = model_of(shape_ball(10, 0, 1));
    octray_view view = view_of(model);
    octray_ray *rays = random_rays(&view, COUNT, 1);
    static int32_t counts[COUNT];
    counts[COUNT - 1] = -1;
    test_host host;
    test_host_init(&host, 1);
    host.stop_after = 1;
    octray_cast_count(&view, &(octray_batch){.rays = rays, .count = COUNT, .host = &host.host},
                      counts);
    assert_int_equal(counts[COUNT - 1], -1);
    free(rays);
    octray_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_agree_with_brute_force_at_any_scale_and_offset),
        cmocka_unit_test(hits_agree_with_brute_force_under_stretches_mirrors_and_culling),
        cmocka_unit_test(no_ray_escapes_through_a_vertex_an_edge_or_along_an_axis),
        cmocka_unit_test(a_tie_on_an_edge_or_a_vertex_goes_to_the_lowest_triangle),
        cmocka_unit_test(overlapping_coplanar_triangles_yield_to_the_lowest),
        cmocka_unit_test(round_inputs_give_round_answers),
        cmocka_unit_test(a_direction_may_have_any_length),
        cmocka_unit_test(a_far_origin_still_finds_the_nearer_face),
        cmocka_unit_test(a_stray_triangle_far_away_costs_the_rest_no_precision),
        cmocka_unit_test(a_ray_that_is_not_finite_or_has_no_direction_misses),
        cmocka_unit_test(a_ray_in_a_triangles_plane_misses_it),
        cmocka_unit_test(limits_are_inclusive_and_a_target_ends_the_ray),
        cmocka_unit_test(a_mirror_keeps_the_outside_in_front),
        cmocka_unit_test(skip_self_leaves_the_surface_from_doubles_and_from_floats),
        cmocka_unit_test(skip_self_still_sees_a_near_wall),
        cmocka_unit_test(a_cast_ends_early_when_its_host_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
