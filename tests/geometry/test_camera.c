#include "math/vec3.h"
#include "octray/camera.h"
#include "support/check.h"
#include "support/shapes.h"

static octray_ray ray_of(const octray_camera_settings *settings, size_t column, size_t row) {
    octray_camera camera;
    octray_error error;
    assert_ok(octray_camera_init(&camera, settings, &error), error);
    octray_ray ray;
    octray_camera_rays(&camera, row * settings->width + column, 1, &ray);
    return ray;
}

TEST(a_turned_camera_is_right_handed_and_has_square_pixels) {
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        vec3 position = random_in_cube(&seed, 9), forward = random_direction(&seed);
        vec3 up = random_in_cube(&seed, 5), right = vec3_normalize(vec3_cross(forward, up));
        octray_camera_settings settings = {
            .width = 5, .height = 2, .fov = random_between(&seed, 1, 170)};
        vec3_store(settings.position, position);
        vec3_store(settings.target, vec3_mul_add(position, forward, 7));
        vec3_store(settings.up, up);

        octray_ray ray = ray_of(&settings, 4, 0);
        vec3 direction = vec3_load(ray.direction);
        double pixel = tan(settings.fov * M_PI / 360) * vec3_dot(direction, forward);
        assert_memory_equal(ray.origin, settings.position, sizeof ray.origin);
        assert_near(vec3_dot(direction, right), 2 * pixel, 1e-12);
        assert_near(vec3_dot(direction, vec3_cross(right, forward)), pixel / 2, 1e-12);
        assert_near(octray_camera_depth(&ray, 3), 3 * vec3_dot(vec3_normalize(direction), forward),
                    1e-12);
    }
}

TEST(a_camera_that_looks_down_has_minus_z_at_the_top) {
    octray_camera_settings settings = {
        .position = {0, 5, 0}, .width = 2, .height = 2, .ortho_height = 4};
    octray_ray ray = ray_of(&settings, 0, 0);
    assert_true(ray.origin[0] == -1 && ray.origin[1] == 5 && ray.origin[2] == -1);
    assert_true(ray.direction[0] == 0 && ray.direction[1] == -1 && ray.direction[2] == 0);
}

TEST(a_bad_setting_is_pointed_at) {
    static const struct {
        octray_camera_settings settings;
        const char *pointer;
    } cases[] = {
        {{.target = {1, 0, 0}, .height = 1, .fov = 60}, "/width"},
        {{.target = {1, 0, 0}, .width = 1, .fov = 60}, "/height"},
        {{.target = {1, 0, 0}, .width = 1, .height = 1, .fov = 180}, "/fov"},
        {{.target = {1, 0, 0}, .width = 1, .height = 1, .ortho_height = -1}, "/ortho_height"},
        {{.width = 1, .height = 1, .fov = 60}, "/target"},
        {{.target = {1, 0, 0}, .up = {-2, 0, 0}, .width = 1, .height = 1, .fov = 60}, "/up"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        octray_camera camera;
        octray_error error;
        assert_false(octray_camera_init(&camera, &cases[i].settings, &error));
        assert_string_equal(error.pointer, cases[i].pointer);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_turned_camera_is_right_handed_and_has_square_pixels),
        cmocka_unit_test(a_camera_that_looks_down_has_minus_z_at_the_top),
        cmocka_unit_test(a_bad_setting_is_pointed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
