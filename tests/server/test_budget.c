#include "server/runtime/budget.h"
#include "support/check.h"

enum {
    MEBIBYTE = 1 << 20,
    SIZE = 48 * MEBIBYTE,
    ACCOUNTS = 16,
};

TEST(of_many_growing_requests_one_always_finishes_within_the_bound) {
    memory_budget budget;
    budget_init(&budget, SIZE);
    budget_account accounts[ACCOUNTS] = {0};
    bool refused[ACCOUNTS] = {false};
    octray_error error;
    for (size_t step = 0; step < 32; step++)
        for (size_t i = 0; i < ACCOUNTS; i++) {
            if (!refused[i] && !budget_reserve(&budget, &accounts[i], MEBIBYTE, &error)) {
                assert_int_equal(error.kind, OCTRAY_NO_MEMORY);
                refused[i] = true;
                budget_release(&budget, &accounts[i], SIZE_MAX);
            }
            assert_in_range(budget_held(&budget), 0, SIZE);
        }
    assert_int_equal(budget_held(&budget), 32 * MEBIBYTE);
    budget_finish(&budget);
}

TEST(large_requests_leave_room_for_small_ones) {
    memory_budget budget;
    budget_init(&budget, SIZE);
    budget_account first = {0}, second = {0}, small = {0};
    octray_error error;
    assert_ok(budget_reserve(&budget, &first, 32 * MEBIBYTE, &error), error);
    assert_false(budget_reserve(&budget, &first, 1, &error));
    assert_int_equal(error.kind, OCTRAY_TOO_LARGE);
    while (budget_reserve(&budget, &second, 1024, &error)) {
    }
    assert_ok(budget_reserve(&budget, &small, 100000, &error), error);
    budget_finish(&budget);
}

TEST(a_request_that_only_sends_makes_way_for_the_next) {
    memory_budget budget;
    budget_init(&budget, SIZE);
    budget_account first = {0}, second = {0};
    octray_error error;
    assert_ok(budget_reserve(&budget, &first, 30 * MEBIBYTE, &error), error);
    assert_false(budget_reserve(&budget, &second, 30 * MEBIBYTE, &error));
    budget_settle(&budget, &first, MEBIBYTE);
    assert_ok(budget_reserve(&budget, &second, 30 * MEBIBYTE, &error), error);
    assert_int_equal(budget_held(&budget), 31 * MEBIBYTE);
    budget_finish(&budget);
}

TEST(a_large_reply_on_its_way_out_costs_the_next_request_only_its_size) {
    memory_budget budget;
    budget_init(&budget, SIZE);
    budget_account sending = {0}, next = {0};
    octray_error error;
    assert_ok(budget_reserve(&budget, &sending, 30 * MEBIBYTE, &error), error);
    budget_settle(&budget, &sending, 20 * MEBIBYTE);
    assert_ok(budget_reserve(&budget, &next, 25 * MEBIBYTE, &error), error);
    assert_false(budget_reserve(&budget, &next, 4 * MEBIBYTE, &error));
    assert_int_equal(error.kind, OCTRAY_NO_MEMORY);
    budget_release(&budget, &sending, SIZE_MAX);
    assert_ok(budget_reserve(&budget, &next, 4 * MEBIBYTE, &error), error);
    budget_finish(&budget);
}

TEST(what_is_parked_counts_against_large_requests_but_spares_small_ones) {
    memory_budget budget;
    budget_init(&budget, SIZE);
    budget_account overflow = {0}, large = {0}, small = {0};
    octray_error error;
    budget_park(&budget, &overflow, 44 * MEBIBYTE);
    assert_false(budget_reserve(&budget, &large, 5 * MEBIBYTE, &error));
    assert_ok(budget_reserve(&budget, &small, 100000, &error), error);
    budget_park(&budget, &overflow, 0);
    assert_ok(budget_reserve(&budget, &large, 32 * MEBIBYTE, &error), error);
    budget_finish(&budget);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_many_growing_requests_one_always_finishes_within_the_bound),
        cmocka_unit_test(large_requests_leave_room_for_small_ones),
        cmocka_unit_test(a_request_that_only_sends_makes_way_for_the_next),
        cmocka_unit_test(a_large_reply_on_its_way_out_costs_the_next_request_only_its_size),
        cmocka_unit_test(what_is_parked_counts_against_large_requests_but_spares_small_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
