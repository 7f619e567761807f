#include "math/trig.h"
#include "support/check.h"
#include "support/shapes.h"

TEST(sines_and_cosines_agree_with_the_c_library) {
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        double turns = random_between(&seed, -2, 2);
        long double angle = turns * 6.283185307179586476925286766559L;
        assert_near(trig_of_turns(turns).sine, sinl(angle), 3e-16);
        assert_near(trig_of_turns(turns).cosine, cosl(angle), 3e-16);
    }
}

TEST(right_angles_are_exact) {
    static const double sines[] = {0, 1, 0, -1};
    for (int quarters = -8; quarters <= 8; quarters++) {
        trig_pair pair = trig_of_degrees(90 * quarters);
        assert_true(pair.sine == sines[quarters & 3] && pair.cosine == sines[(quarters + 1) & 3]);
    }
}

TEST(angles_agree_with_the_c_library) {
    uint64_t seed = 2;
    for (int round = 0; round < 100000; round++) {
        vec3 v = random_in_cube(&seed, 1);
        double y = v.y * pow(10, 4 * v.z);
        assert_near(trig_angle(y, v.x), atan2(y, v.x), 1e-15);
    }
    assert_true(trig_angle(0, -1) == PI && trig_angle(-0.0, -1) == -PI && trig_angle(0, 0) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sines_and_cosines_agree_with_the_c_library),
        cmocka_unit_test(right_angles_are_exact),
        cmocka_unit_test(angles_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
