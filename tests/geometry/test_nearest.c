#include <string.h>

#include "octray/nearest.h"
#include "support/check.h"
#include "support/hosts.h"
#include "support/rays.h"
#include "support/shapes.h"
#include "support/worlds.h"

enum {
    POINTS = 240
};

static double distance_to_segment(vec3 start, vec3 end, vec3 point) {
    vec3 along = vec3_sub(end, start), offset = vec3_sub(point, start);
    double share = clamp(vec3_dot(offset, along) / vec3_dot(along, along), 0, 1);
    return vec3_length(vec3_mul_add(offset, along, -share));
}

/* a * b - c * d, to the last bits (Kahan), so that a sliver's normal is right. */
static double cross_term(double a, double b, double c, double d) {
    return fma(a, b, -(c * d)) + fma(-c, d, c * d);
}

static double distance_to_triangle(triangle3 t, vec3 point) {
    vec3 e = vec3_sub(t.b, t.a), f = vec3_sub(t.c, t.a), corners[4] = {t.a, t.b, t.c, t.a};
    vec3 normal =
        vec3_normalize((vec3){cross_term(e.y, f.z, e.z, f.y), cross_term(e.z, f.x, e.x, f.z),
                              cross_term(e.x, f.y, e.y, f.x)});
    double border = INFINITY;
    bool above = vec3_length(normal) > 0;
    for (int i = 0; i < 3; i++) {
        border = min_double(border, distance_to_segment(corners[i], corners[i + 1], point));
        vec3 inward = vec3_cross(normal, vec3_sub(corners[i + 1], corners[i]));
        above &= vec3_dot(inward, vec3_sub(point, corners[i])) > 0;
    }
    return above ? fabs(vec3_dot(normal, vec3_sub(point, t.a))) : border;
}

static double nearest_by_brute_force(const test_world *world, vec3 point) {
    double least = INFINITY;
    for (size_t i = 0; i < world->triangle_count; i++)
        least = min_double(least, distance_to_triangle(world->triangles[i].corners, point));
    return least;
}

typedef struct answers {
    octray_spot spots[POINTS];
    double distances[POINTS];
} answers;

static void find_on_every_kernel(octray_view view, double points[POINTS][3], double max_distance,
                                 answers *found) {
    FOR_EACH_KERNEL(view) {
        answers other;
        octray_find_nearest(&view, points, POINTS, max_distance, other.spots, other.distances,
                            NULL);
        if (view.isa == OCTRAY_PORTABLE)
            *found = other;
        assert_memory_equal(found, &other, sizeof other);
    }
}

static void check_against_brute_force(test_world *world) {
    static const double spreads[] = {0, 1e-9, 1e-4, 0.01, 0.3, 1, 300, 1e7};
    double points[POINTS][3];
    uint64_t seed = 1;
    for (size_t i = 0; i < POINTS; i++)
        vec3_store(points[i], world_random_point(world, spreads[i % 8], &seed));
    answers found, limited;
    double limit = 0.05 * world->size;
    find_on_every_kernel(world->view, points, INFINITY, &found);
    find_on_every_kernel(world->view, points, limit, &limited);

    for (size_t i = 0; i < POINTS; i++) {
        vec3 point = vec3_load(points[i]);
        double truth = nearest_by_brute_force(world, point);
        double tolerance = world->rounding + 0x1p-48 * truth;
        require(fabs(found.distances[i] - truth) <= tolerance, "%s, point %zu: %.17g, not %.17g",
                world->name, i, found.distances[i], truth);
        octray_spot spot = found.spots[i];
        assert_true(spot.u >= 0 && spot.v >= 0 && spot.u + spot.v <= 1 + 0x1p-52);
        assert_near(vec3_length(vec3_sub(point_of(&world->view, spot), point)), truth, tolerance);
        if (found.distances[i] <= limit)
            assert_memory_equal(&limited.spots[i], &spot, sizeof spot);
        else
            assert_true(limited.spots[i].triangle == -1 && limited.distances[i] == INFINITY);
    }
}

static octray_mesh rough_ball(void) {
    return shape_ball(10, 0.2, 3);
}

static octray_mesh soup(void) {
    return shape_soup(300, 0.5, 4);
}

/* Needles and caps, from 1e-3 to 1e-12 as wide as they are long. */
static octray_mesh slivers(void) {
    octray_mesh mesh = shape_soup(300, 1, 5);
    uint64_t seed = 6;
    for (size_t i = 0; i < mesh.triangle_count; i++) {
        triangle3 t = mesh_triangle(&mesh, i);
        double along = i % 2 ? (double)(i / 2 % 2) : random_between(&seed, -0.5, 1.5);
        vec3 aside = vec3_scale(random_direction(&seed), pow(10, random_between(&seed, -12, -3)));
        vec3_store(mesh.positions[mesh.triangles[i][2]],
                   vec3_add(triangle_point(t, along, 0), aside));
    }
    return mesh;
}

/* Details a millionth the size of the whole. */
static octray_mesh speck_among_boulders(void) {
    return shape_joined(shape_moved(shape_ball(8, 0.2, 7), 1e-6, (vec3){0.9, 0.8, 0.7}),
                        shape_soup(150, 0.4, 8));
}

TEST(nearest_points_agree_with_brute_force) {
    for_each_world(rough_ball, check_against_brute_force);
    for_each_world(soup, check_against_brute_force);
    for_each_world(speck_among_boulders, check_against_brute_force);
}

TEST(nearest_points_on_slivers_agree_with_brute_force) {
    for_each_world(slivers, check_against_brute_force);
    for_each_world(shape_ball_and_rods, check_against_brute_force);
}

static octray_spot nearest_spot(const octray_view *view, vec3 point, double max_distance,
                                double *distance) {
    octray_spot spot;
    octray_find_nearest(view, &(const double[3]){point.x, point.y, point.z}, 1, max_distance, &spot,
                        distance, NULL);
    return spot;
}

TEST(a_tie_at_a_vertex_goes_to_the_lowest_triangle) {
    octray_model *model = model_of(shape_ball(12, 0, 0));
    const octray_mesh *mesh = octray_model_mesh(model);
    octray_view view = view_of(model);
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        int32_t lowest = 0;
        while (mesh->triangles[lowest][0] != vertex && mesh->triangles[lowest][1] != vertex &&
               mesh->triangles[lowest][2] != vertex)
            lowest++;
        double distance;
        FOR_EACH_KERNEL(view) {
            vec3 point = vec3_scale(vec3_load(mesh->positions[vertex]), 1.7);
            assert_int_equal(nearest_spot(&view, point, INFINITY, &distance).triangle, lowest);
        }
    }
    octray_model_destroy(model);
}

TEST(a_tie_among_copies_goes_to_the_lowest_instance_and_triangle) {
    octray_mesh copies = shape_blank(3, 500);
    for (size_t i = 0; i < 3; i++)
        copies.positions[i][i] = 1;
    for (size_t i = 0; i < copies.triangle_count; i++)
        memcpy(copies.triangles[i], (uint32_t[]){i % 3, (i + 1) % 3, (i + 2) % 3},
               sizeof(uint32_t[3]));
    octray_model *model = model_of(copies);
    octray_instance instances[20];
    for (size_t i = 0; i < 20; i++)
        instances[i] = (octray_instance){model, octray_transform_identity()};
    octray_error error;
    octray_scene *scene = octray_scene_create(instances, 20, NULL, &error);
    assert_ok(scene, error);
    octray_view view;
    octray_view_init(&view, scene);
    assert_ok(octray_view_hide_instance(&view, 0, NULL, &error), error);
    uint64_t seed = 9;
    for (int i = 0; i < 20; i++) {
        double distance;
        octray_spot spot = nearest_spot(&view, random_in_cube(&seed, 1), INFINITY, &distance);
        assert_true(spot.instance == 1 && spot.triangle == 0);
    }
    octray_view_finish(&view, NULL);
    octray_scene_destroy(scene);
    octray_model_destroy(model);
}

TEST(the_limit_is_inclusive) {
    octray_model *model = model_of(shape_square());
    octray_view view = view_of(model);
    double distance;
    FOR_EACH_KERNEL(view) {
        vec3 above = {0.75, 0.25, 0.3};
        assert_int_equal(nearest_spot(&view, above, 0.3, &distance).triangle, 0);
        assert_int_equal(nearest_spot(&view, above, nextafter(0.3, 0), &distance).triangle, -1);
        assert_int_equal(nearest_spot(&view, (vec3){0.25, 0.75, 0}, 0, &distance).triangle, 1);
    }
    octray_model_destroy(model);
}

TEST(a_point_that_is_not_finite_misses_and_a_far_one_does_not) {
    octray_model *model = model_of(shape_cube());
    octray_view view = view_of(model);
    double distance;
    assert_int_equal(nearest_spot(&view, (vec3){0, NAN, 0}, INFINITY, &distance).triangle, -1);
    assert_int_equal(nearest_spot(&view, (vec3){INFINITY, 0, 0}, INFINITY, &distance).triangle, -1);
    assert_true(nearest_spot(&view, (vec3){0, 0, -1e100}, INFINITY, &distance).triangle >= 0);
    assert_near(distance, 1e100, 1e85);
    octray_model_destroy(model);
}

TEST(a_search_ends_when_its_host_stops) {
    octray_model *model = model_of(shape_ball(100, 0, 0));
    octray_view view = view_of(model);
    double centres[POINTS][3] = {0};
    answers found;
    test_host host;
    test_host_init(&host, 1);
    host.stop_after = 2;
    octray_find_nearest(&view, centres, POINTS, INFINITY, found.spots, found.distances, &host.host);
    assert_int_equal(host.polls, 3);
    assert_int_equal(found.spots[POINTS - 1].triangle, -1);
    octray_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nearest_points_agree_with_brute_force),
        cmocka_unit_test(nearest_points_on_slivers_agree_with_brute_force),
        cmocka_unit_test(a_tie_at_a_vertex_goes_to_the_lowest_triangle),
        cmocka_unit_test(a_tie_among_copies_goes_to_the_lowest_instance_and_triangle),
        cmocka_unit_test(the_limit_is_inclusive),
        cmocka_unit_test(a_point_that_is_not_finite_misses_and_a_far_one_does_not),
        cmocka_unit_test(a_search_ends_when_its_host_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
