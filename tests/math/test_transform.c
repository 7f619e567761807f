#include "support/check.h"
#include "support/rays.h"
#include "support/shapes.h"

static void expect_near(vec3 actual, vec3 expected) {
    assert_near(vec3_length(vec3_sub(actual, expected)), 0, 1e-12 * vec3_length(expected));
}

TEST(parts_apply_as_scale_then_rotation_then_position) {
    const double lengths[] = {1e-200, 1, 1e200};
    for (size_t i = 0; i < 3; i++) {
        double quarter_turn_about_z[] = {0, 0, lengths[i], lengths[i]};
        octray_transform moved =
            transform_of((vec3){2, 3, 4}, quarter_turn_about_z, (vec3){10, 20, 30});
        expect_near(point_to_world(&moved, (vec3){1, 1, 1}), (vec3){7, 22, 34});
        assert_false(moved.mirrored || moved.identity);
    }
}

TEST(inverses_and_compositions_undo_and_chain) {
    uint64_t seed = 1;
    for (int i = 0; i < 200; i++) {
        octray_transform steps[2];
        for (int s = 0; s < 2; s++) {
            vec3 turn = random_direction(&seed), scale = {i >> s & 1 ? -2 : 2, 0.5, 3};
            steps[s] = transform_of(scale, (double[]){turn.x, turn.y, turn.z, 0.3},
                                    random_in_cube(&seed, 5));
        }
        octray_transform both = octray_transform_compose(&steps[1], &steps[0]);
        vec3 point = vec3_scale(random_direction(&seed), 3), moved = point_to_world(&both, point);
        expect_near(moved, point_to_world(&steps[1], point_to_world(&steps[0], point)));
        expect_near(point_to_object(&both, moved), point);
        assert_int_equal(both.mirrored, (i ^ i >> 1) & 1);
    }
}

TEST(only_a_singular_or_non_finite_matrix_is_refused) {
    const double bad[][12] = {
        {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0},
        {0.1, 0.2, 0.3, 0, 0.4, 0.5, 0.6, 0, 0.7, 0.8, 0.9, 0},
        {1, 0, 0, NAN, 0, 1, 0, 0, 0, 0, 1, 0},
        {INFINITY, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0},
    };
    const double good[][12] = {
        {1e-9, 0, 0, 0, 0, 1e-9, 0, 0, 0, 0, 1e-9, 0},
        {1e6, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1e-6, 0},
        {1, 5, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0},
    };
    octray_transform transform;
    octray_error error;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_false(octray_transform_from_rows(&transform, bad[i], &error));
        assert_int_equal(error.kind, OCTRAY_INVALID);
    }
    for (size_t i = 0; i < sizeof good / sizeof *good; i++)
        assert_ok(octray_transform_from_rows(&transform, good[i], &error), error);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_apply_as_scale_then_rotation_then_position),
        cmocka_unit_test(inverses_and_compositions_undo_and_chain),
        cmocka_unit_test(only_a_singular_or_non_finite_matrix_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
