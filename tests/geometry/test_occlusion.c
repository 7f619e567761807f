#include <string.h>

#include "geometry/rays/fan.h"
#include "octray/occlusion.h"
#include "octray/surface.h"
#include "support/check.h"
#include "support/hosts.h"
#include "support/rays.h"
#include "support/shapes.h"
#include "support/worlds.h"

enum {
    SENSORS = 200
};

static octray_sensor sensor_at(vec3 point, vec3 normal) {
    return (octray_sensor){{point.x, point.y, point.z}, {normal.x, normal.y, normal.z}};
}

/* Every kernel must give the same bits. */
static void occlude(octray_view view, octray_sky sky, const octray_sensor *sensors, size_t count,
                    double *occlusion) {
    octray_error error;
    assert_ok(octray_occlude(&view, &sky, sensors, count, occlusion, NULL, NULL, &error), error);
    FOR_EACH_KERNEL(view) {
        double other[SENSORS];
        assert_ok(octray_occlude(&view, &sky, sensors, count, other, NULL, NULL, &error), error);
        assert_memory_equal(occlusion, other, count * sizeof *other);
    }
}

static void aim_fan(ray_fan *fan, size_t count, uint64_t *seed) {
    for (size_t i = 0; i < FAN_RAYS; i++) {
        vec3 direction = random_direction(seed);
        if (i % 16 == 0)
            direction = (vec3){i % 3 == 0, i % 3 == 1, i % 3 == 2};
        direction = vec3_scale(direction, copysign(1, vec3_dot(direction, fan->normal)));
        fan->directions[0][i] = (float)direction.x;
        fan->directions[1][i] = (float)direction.y;
        fan->directions[2][i] = (float)direction.z;
        fan->open[i / RAY_LANES] |= (i < count) << i % RAY_LANES;
    }
}

/* Möller and Trumbore's test, on every triangle. */
static bool is_blocked(const test_world *world, const ray_fan *fan, size_t ray) {
    vec3 direction = {fan->directions[0][ray], fan->directions[1][ray], fan->directions[2][ray]};
    for (size_t i = 0; i < world->triangle_count; i++) {
        triangle3 t = world->triangles[i].corners;
        vec3 base = vec3_sub(t.b, t.a), side = vec3_sub(t.c, t.a),
             offset = vec3_sub(fan->origin, t.a);
        vec3 p = vec3_cross(direction, side), q = vec3_cross(offset, base);
        double area = vec3_dot(base, p), distance = vec3_dot(side, q) / area;
        double u = vec3_dot(offset, p) / area, v = vec3_dot(direction, q) / area;
        if (u >= 0 && v >= 0 && u + v <= 1 && distance >= 0 && distance <= fan->max_distance)
            return true;
    }
    return false;
}

/* Fans of all sizes, so that rays go as a crowd and as strays. */
static void check_fans(test_world *world) {
    size_t counts[2] = {0};
    uint64_t seed = 1;
    for (size_t round = 0; round < 12; round++) {
        ray_fan given = {.origin = world_random_point(world, round % 2 ? 0.1 : 1e-5, &seed),
                         .max_distance = round % 3 ? INFINITY : 0.1 * world->size};
        given.normal = random_direction(&seed);
        size_t count = FAN_RAYS >> round % 4 * 2;
        aim_fan(&given, count, &seed);
        ray_fan traced[OCTRAY_ISA_COUNT];
        FOR_EACH_KERNEL(world->view) {
            traced[world->view.isa] = given;
            fan_trace(&world->view, &traced[world->view.isa], (fan_exact){0}, NULL);
            assert_memory_equal(traced[world->view.isa].open, traced[0].open, FAN_TILES);
        }
        for (size_t i = 0; i < count; i++) {
            require(fan_is_open(traced, i) != is_blocked(world, &given, i),
                    "%s: ray %zu of fan %zu", world->name, i, round);
            counts[fan_is_open(traced, i)]++;
        }
    }
    assert_true(counts[0] > 20 && counts[1] > 20);
}

static octray_mesh soup(void) {
    return shape_soup(400, 0.4, 4);
}

static octray_mesh rough_ball(void) {
    return shape_ball(12, 0.3, 3);
}

TEST(fans_agree_with_brute_force) {
    for_each_world(soup, check_fans);
    for_each_world(rough_ball, check_fans);
    for_each_world(shape_ball_and_rods, check_fans);
}

/* Within faces, on edges and at corners, each with the normal of one face there. */
static void sense_surface(const test_world *world, double side, octray_sensor *sensors) {
    uint64_t seed = 2;
    for (size_t i = 0; i < SENSORS; i++) {
        size_t index = (size_t)random_between(&seed, 0, (double)world->triangle_count);
        triangle3 t = world->triangles[index].corners;
        double u = i % 3 < 1 ? 0 : random_between(&seed, 0, 1);
        double v = i % 3 < 2 ? 0 : random_between(&seed, 0, 1 - u);
        sensors[i] = sensor_at(triangle_point(t, u, v), vec3_scale(triangle_cross(t), side));
    }
}

static void expect_everywhere(const test_world *world, const octray_sensor *sensors, size_t count,
                              double expected) {
    double occlusion[SENSORS];
    occlude(world->view, (octray_sky){.samples = 300, .max_distance = INFINITY}, sensors, count,
            occlusion);
    for (size_t i = 0; i < count; i++)
        require(occlusion[i] == expected, "%s, sensor %zu: %g, not %g", world->name, i,
                occlusion[i], expected);
}

static void expect_open_sky(test_world *world) {
    if (world->view.scene->facts.instance_count > 1)
        return;
    octray_sensor sensors[SENSORS];
    sense_surface(world, 1, sensors);
    expect_everywhere(world, sensors, SENSORS, 0);

    octray_error error;
    size_t count = octray_count_vertices(world->view.scene);
    count = count < SENSORS ? count : SENSORS;
    assert_ok(octray_sense_vertices(&world->view, 0, count, sensors, NULL, NULL, &error), error);
    expect_everywhere(world, sensors, count, 0);
}

static octray_mesh smooth_ball(void) {
    return shape_ball(40, 0, 0);
}

static octray_mesh plane(void) {
    return shape_moved(shape_terrain(12, 0), 1.0 / 6, (vec3){-1, 0, -1});
}

TEST(a_plane_and_a_convex_mesh_do_not_shade_themselves) {
    for_each_world(plane, expect_open_sky);
    for_each_world(shape_slant, expect_open_sky);
    for_each_world(shape_cube, expect_open_sky);
    for_each_world(smooth_ball, expect_open_sky);
}

static void expect_darkness(test_world *world) {
    if (world->view.hidden_parts)
        return;
    octray_sensor sensors[SENSORS];
    sense_surface(world, -1, sensors);
    expect_everywhere(world, sensors, SENSORS, 1);
}

TEST(no_light_gets_into_a_closed_mesh_even_at_its_corners) {
    for_each_world(shape_cube, expect_darkness);
    for_each_world(smooth_ball, expect_darkness);
}

TEST(no_ray_leaves_through_an_edge_or_a_vertex) {
    octray_model *model = model_of(shape_ball(16, 0.1, 1));
    const octray_mesh *mesh = octray_model_mesh(model);
    double(*directions)[3] = calloc(2 * mesh->triangle_count, sizeof *directions);
    require(directions, "out of memory");
    for (size_t i = 0; i < 2 * mesh->triangle_count; i++)
        vec3_store(directions[i], triangle_point(mesh_triangle(mesh, i / 2), i % 2 ? 0.5 : 0, 0));
    octray_sensor sensors[2] = {{.normal = {0, 0, 1}}, {.normal = {0, 0, -1}}};
    double occlusion[2];
    occlude(view_of(model),
            (octray_sky){2 * mesh->triangle_count, INFINITY, .directions = directions}, sensors, 2,
            occlusion);
    assert_true(occlusion[0] == 1 && occlusion[1] == 1);
    free(directions);
    octray_model_destroy(model);
}

/* Aims at corners and edges, and a hair to either side. Each direction's weight is its own bit. */
static void check_edges(test_world *world) {
    enum {
        DIRECTIONS = 40
    };
    static const double hairs[] = {0, 0, 1e-16, 1e-14, 1e-12, 1e-9, 1e-7};
    uint64_t seed = 9;
    size_t hit_count = 0, count = 0;
    for (size_t round = 0; round < 60; round++) {
        const triangle3 *t = &world->triangles[round * world->triangle_count / 60].corners;
        vec3 point =
            vec3_mul_add(t->a, random_direction(&seed), world->size * (round % 2 ? 0.5 : 3));
        octray_sensor sensor;
        vec3_store(sensor.point, point);
        vec3_store(sensor.normal, vec3_sub(t->a, point));
        double directions[DIRECTIONS][3], weights[DIRECTIONS], total = 0, expected = 0;
        octray_sky sky = {round % 3 ? DIRECTIONS : 5, INFINITY, directions, .weights = weights};
        if (round % 5 == 0)
            sky.max_distance = vec3_length(vec3_sub(t->a, point));
        for (size_t i = 0; i < sky.samples; i++) {
            vec3 target = triangle_point(*t, i % 4 ? random_between(&seed, 0, 1) : 0, 0);
            target = vec3_mul_add(target, random_direction(&seed), hairs[i % 7] * world->size);
            octray_ray ray = ray_from(point, vec3_sub(target, point));
            ray.max_distance = sky.max_distance;
            memcpy(directions[i], ray.direction, sizeof ray.direction);
            bool hit = cast_one(world->view, (octray_batch){0}, ray).spot.triangle >= 0;
            total += weights[i] = ldexp(1, (int)i);
            expected += hit * weights[i];
            hit_count += hit;
            count++;
        }
        FOR_EACH_KERNEL(world->view) {
            octray_error error;
            double occlusion;
            assert_ok(
                octray_occlude(&world->view, &sky, &sensor, 1, &occlusion, NULL, NULL, &error),
                error);
            require(occlusion == expected / total, "%s: round %zu", world->name, round);
        }
    }
    assert_in_range(hit_count, count / 4, count - count / 20);
}

static octray_mesh sparse_soup(void) {
    return shape_soup(30, 0.2, 4);
}

TEST(occlusion_and_rays_agree_on_every_edge) {
    for_each_world(sparse_soup, check_edges);
}

TEST(answers_depend_on_neither_threads_nor_rows) {
    octray_model *model = model_of(soup());
    octray_view view = view_of(model);
    octray_sensor sensors[70];
    uint64_t seed = 3;
    for (size_t i = 0; i < 70; i++) {
        vec3 point = random_in_cube(&seed, 1);
        sensors[i] = sensor_at(point, random_direction(&seed));
    }
    test_host host;
    test_host_init(&host, 3);
    octray_error error;
    assert_ok(octray_surface_prepare_smooth(&view, NULL, &error), error);
    static const size_t samples[] = {1, 7, 256, 1000, 40000};
    for (size_t s = 0; s < 5; s++) {
        octray_sky sky = {.samples = samples[s], .max_distance = INFINITY, .seed = s};
        size_t count = samples[s] > 1000 ? 3 : 70;
        double together[70], alone, bent_together[70][3], bent_alone[1][3];
        assert_ok(octray_occlude(&view, &sky, sensors, count, together, bent_together, &host.host,
                                 &error),
                  error);
        for (size_t i = 0; i < count; i++) {
            assert_ok(octray_occlude(&view, &sky, sensors + i, 1, &alone, bent_alone, NULL, &error),
                      error);
            assert_true(alone == together[i]);
            assert_memory_equal(bent_alone, bent_together[i], sizeof bent_alone);
        }
    }
    assert_int_equal(host.held, 0);
    octray_model_destroy(model);
}

TEST(a_bake_ends_when_its_host_stops) {
    octray_model *model = model_of(shape_cube());
    octray_view view = view_of(model);
    test_host host;
    test_host_init(&host, 2);
    host.stop_after = 100;
    octray_error error;
    assert_ok(octray_surface_prepare_smooth(&view, NULL, &error), error);
    double occlusion;
    assert_false(octray_occlude(&view, &(octray_sky){.samples = 100000000, .max_distance = 1},
                                &(octray_sensor){.normal = {0, 0, 1}}, 1, &occlusion, NULL,
                                &host.host, &error));
    assert_int_equal(error.kind, OCTRAY_STOPPED);
    assert_int_equal(host.held, 0);
    octray_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fans_agree_with_brute_force),
        cmocka_unit_test(a_plane_and_a_convex_mesh_do_not_shade_themselves),
        cmocka_unit_test(no_light_gets_into_a_closed_mesh_even_at_its_corners),
        cmocka_unit_test(no_ray_leaves_through_an_edge_or_a_vertex),
        cmocka_unit_test(occlusion_and_rays_agree_on_every_edge),
        cmocka_unit_test(answers_depend_on_neither_threads_nor_rows),
        cmocka_unit_test(a_bake_ends_when_its_host_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
