#include "support/check.h"
#include "text/names.h"

static const char *const keys[] = {"mesh", "mode", "max_distance", "directions", "skip_self", NULL};

TEST(only_the_exact_name_is_found) {
    assert_int_equal(names_find(keys, "mode"), 1);
    assert_int_equal(names_find(keys, "Mode"), -1);
    assert_int_equal(names_find(keys, "mod"), -1);
    assert_int_equal(names_find(keys, ""), -1);
}

TEST(the_nearest_name_is_the_one_that_was_meant) {
    assert_string_equal(names_nearest(keys, "maxDistance"), "max_distance");
    assert_string_equal(names_nearest(keys, "mesh_id"), "mesh");
    assert_string_equal(names_nearest(keys, "dir"), "directions");
    assert_string_equal(names_nearest(keys, "MODE"), "mode");
}

TEST(a_name_that_is_close_to_none_gets_the_list) {
    static const char *const fields[] = {"triangle", "point", NULL};
    assert_string_equal(names_advise(fields, "material").text, "use triangle or point");
    assert_string_equal(names_advise(fields, "polygon").text, "use triangle or point");
    assert_string_equal(names_advise(fields, "piont").text, "did you mean \"point\"?");
}

TEST(a_list_reads_as_prose) {
    char text[64];
    assert_string_equal(names_list(keys + 2, text, sizeof text),
                        "max_distance, directions or skip_self");
    assert_string_equal(names_list(keys + 4, text, sizeof text), "skip_self");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_exact_name_is_found),
        cmocka_unit_test(the_nearest_name_is_the_one_that_was_meant),
        cmocka_unit_test(a_name_that_is_close_to_none_gets_the_list),
        cmocka_unit_test(a_list_reads_as_prose),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
