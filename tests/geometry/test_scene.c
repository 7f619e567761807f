/* Rays among instances. */
#include "support/check.h"
#include "support/hosts.h"
#include "support/rays.h"
#include "support/shapes.h"

static const vec3 one = {1, 1, 1}, down = {0, 0, -1};

static octray_scene *scene_of(const octray_instance *instances, size_t count) {
    octray_error error;
    octray_scene *scene = octray_scene_create(instances, count, NULL, &error);
    assert_ok(scene, error);
    return scene;
}

TEST(a_scene_agrees_with_its_triangles_moved_to_the_world) {
    enum {
        INSTANCES = 60,
        COUNT = 500,
    };
    octray_model *models[] = {model_of(shape_ball(4, 0.2, 1)), model_of(shape_soup(30, 0.8, 2)),
                              model_of(shape_cube())};
    uint64_t seed = 7;
    FOR_EACH_PLACING(at) {
        octray_instance instances[INSTANCES];
        for (size_t i = 0; i < INSTANCES; i++) {
            vec3 scale = vec3_add((vec3){i % 4 ? 1 : -1, 1, 1}, random_in_cube(&seed, 0.7));
            vec3 turn = random_direction(&seed), position = random_in_cube(&seed, 4);
            instances[i] = (octray_instance){
                models[i % 3],
                transform_of(vec3_scale(scale, at->scale), (double[]){turn.x, turn.y, turn.z, 0.4},
                             vec3_mul_add(at->offset, position, at->scale))};
        }
        octray_scene *scene = scene_of(instances, INSTANCES);
        octray_view view;
        octray_view_init(&view, scene);
        for (size_t round = 0; round < 3; round++) {
            octray_ray *rays = random_rays(&view, COUNT, seed + round);
            octray_batch batch = {.rays = rays, .count = COUNT, .cull = (octray_cull)round};
            assert_true(check_rays(view, batch, 100 * at->tolerance) > COUNT / 10);
            free(rays);
            octray_error error;
            for (size_t i = round; i < INSTANCES; i += 7)
                assert_ok(octray_view_hide_instance(&view, i, NULL, &error), error);
            view.transform = transform_of((vec3){1, -2, 1}, (double[]){4, 3, 2, 1}, at->offset);
        }
        octray_view_finish(&view, NULL);
        octray_scene_destroy(scene);
    }
    for (size_t i = 0; i < 3; i++)
        octray_model_destroy(models[i]);
}

TEST(a_tie_goes_to_the_lower_instance_that_is_not_hidden) {
    enum {
        INSTANCES = 20
    };
    octray_model *square = model_of(shape_square());
    octray_instance instances[INSTANCES];
    uint64_t seed = 3;
    for (size_t i = 0; i < INSTANCES; i++) {
        double size = random_between(&seed, 2, 9), x = random_between(&seed, -1, 0);
        instances[i] = (octray_instance){
            square, transform_of(vec3_scale(one, size), NULL, (vec3){x, x / 3, 0.1})};
    }
    octray_scene *scene = scene_of(instances, INSTANCES);
    octray_view view;
    octray_view_init(&view, scene);
    octray_ray ray = ray_from((vec3){0.3, 0.4, 1.7}, (vec3){0.1, 0.2, -1});
    for (int32_t i = 0; i < INSTANCES; i++) {
        assert_int_equal(cast_one(view, (octray_batch){0}, ray).spot.instance, i);
        assert_int_equal(count_one(view, ray), INSTANCES - i);
        octray_error error;
        assert_ok(octray_view_hide_instance(&view, (size_t)i, NULL, &error), error);
    }
    assert_int_equal(cast_one(view, (octray_batch){0}, ray).spot.instance, -1);
    octray_view_finish(&view, NULL);
    octray_scene_destroy(scene);
    octray_model_destroy(square);
}

TEST(tiles_that_meet_leave_no_seam_and_count_once) {
    octray_model *square = model_of(shape_square());
    octray_instance tiles[25];
    for (int i = 0; i < 25; i++) {
        int row = i / 5;
        vec3 corner = {0.1 * (i % 5), 0.1 * row, 0};
        tiles[i] = (octray_instance){square, transform_of(vec3_scale(one, 0.1), NULL, corner)};
    }
    octray_scene *scene = scene_of(tiles, 25);
    octray_view view;
    octray_view_init(&view, scene);
    for (int x = 1; x < 10; x++) {
        for (int y = 1; y < 10; y++) {
            octray_ray ray = ray_from((vec3){x / 20.0, y / 20.0, 1}, down);
            assert_near(cast_one(view, (octray_batch){0}, ray).distance, 1, 1e-15);
            assert_int_equal(count_one(view, ray), 1);
        }
    }
    octray_scene_destroy(scene);
    octray_model_destroy(square);
}

TEST(an_empty_scene_and_a_hidden_mesh_are_missed) {
    octray_scene *empty = scene_of(NULL, 0);
    octray_model *square = model_of(shape_square());
    octray_view views[2] = {view_of(square)};
    octray_view_init(&views[1], empty);
    octray_error error;
    assert_ok(octray_view_hide_instance(&views[0], 0, NULL, &error), error);
    assert_false(octray_view_hide_instance(&views[0], 1, NULL, &error));
    for (size_t i = 0; i < 2; i++) {
        ray_hit hit = cast_one(views[i], (octray_batch){0}, ray_from((vec3){0.7, 0.2, 1}, down));
        assert_int_equal(hit.spot.triangle, -1);
        octray_view_finish(&views[i], NULL);
    }
    octray_scene_destroy(empty);
    octray_model_destroy(square);
}

TEST(each_refused_allocation_is_an_error_and_leaks_nothing) {
    octray_model *cube = model_of(shape_cube());
    octray_instance instances[300];
    for (int i = 0; i < 300; i++)
        instances[i] = (octray_instance){cube, transform_of(one, NULL, (vec3){i, i % 7, 0})};
    octray_scene *scene = NULL;
    for (size_t refused = 1; !scene; refused++) {
        test_host host;
        test_host_init(&host, 1);
        host.refused = refused;
        octray_error error;
        scene = octray_scene_create(instances, 300, &host.host, &error);
        assert_int_equal(scene != NULL, host.reservations < refused);
        assert_int_equal(host.held, scene ? octray_scene_describe(scene)->bytes : 0);
    }
    octray_scene_destroy(scene);
    octray_model_destroy(cube);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scene_agrees_with_its_triangles_moved_to_the_world),
        cmocka_unit_test(a_tie_goes_to_the_lower_instance_that_is_not_hidden),
        cmocka_unit_test(tiles_that_meet_leave_no_seam_and_count_once),
        cmocka_unit_test(an_empty_scene_and_a_hidden_mesh_are_missed),
        cmocka_unit_test(each_refused_allocation_is_an_error_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
