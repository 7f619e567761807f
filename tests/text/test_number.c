#include <float.h>
#include <stdio.h>
#include <string.h>

#include "support/check.h"
#include "support/shapes.h"
#include "text/number.h"

enum {
    TRIES = 40000
};

static double parsed(const char *text) {
    double value = 42;
    require(number_parse(text, text + strlen(text), &value) == text + strlen(text),
            "\"%s\" was not read to its end", text);
    return value;
}

static uint64_t random_bits(uint64_t *seed) {
    uint64_t high = (uint64_t)random_between(seed, 0, 0x1p32);
    return high << 32 | (uint64_t)random_between(seed, 0, 0x1p32);
}

/* Half have any bits at all, and half the sizes that geometry has. */
static double random_double(uint64_t *seed) {
    uint64_t bits = random_bits(seed);
    double value;
    memcpy(&value, &bits, sizeof value);
    if (bits >> 20 & 1 || !isfinite(value))
        return random_between(seed, -1, 1) * pow(10, floor(random_between(seed, -8, 20)));
    return value;
}

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++)
        if (*text >= '1' && *text <= '9') {
            count += zeros + 1;
            zeros = 0;
        } else {
            zeros += *text == '0' && count > 0;
        }
    return count;
}

TEST(reads_what_the_c_library_reads) {
    uint64_t seed = 1;
    for (int i = 0; i < TRIES; i++) {
        char text[400];
        snprintf(text, sizeof text, i % 2 ? "%.*g" : "%.*f", i % 23, random_double(&seed));
        double expected = strtod(text, NULL), value;
        require(parsed(text) == expected, "%s was read as %.17g", text, parsed(text));
        size_t size = strlen(text);
        snprintf(text + size, sizeof text - size, "%s", i % 3 ? "/1234567" : ":\xb1\xff,2345");
        require(number_parse(text, text + size + 8, &value) == text + size && value == expected,
                "%.*s was read as %.17g within a longer text", (int)size, text, value);
    }
}

TEST(reads_loose_spellings_and_saturates) {
    assert_true(parsed("+1") == 1 && parsed(".5") == 0.5 && parsed("1.") == 1 &&
                parsed("007") == 7);
    assert_true(parsed("1e999") == INFINITY && parsed("-1e99999999999") == -INFINITY);
    assert_true(parsed("1e-999") == 0 && parsed("1000e-99999999999") == 0);
    assert_true(signbit(parsed("-0")) && isnan(parsed("nan")) && parsed("-inf") == -INFINITY);
    assert_true(parsed("9007199254740993") == 9007199254740992.0);
    double value;
    const char *const others[] = {"", "-", ".", "+-1", "e5", " 1", "x"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_null(number_parse(others[i], others[i] + strlen(others[i]), &value));
}

TEST(stops_at_the_end_that_it_is_given) {
    const char *text = "0.123456789012345678e5";
    for (size_t size = 1; size <= strlen(text); size++) {
        char copy[NUMBER_MAX_LENGTH] = {0}, *stop;
        double value, expected = strtod(memcpy(copy, text, size), &stop);
        assert_ptr_equal(number_parse(text, text + size, &value), text + (stop - copy));
        assert_true(value == expected);
    }
}

TEST(doubles_print_in_the_fewest_digits_that_read_back) {
    uint64_t seed = 2;
    for (int i = 0; i < TRIES; i++) {
        double value = random_double(&seed);
        char text[NUMBER_MAX_LENGTH + 1], shorter[400];
        *number_print_double(text, value) = '\0';
        require(strtod(text, NULL) == value, "%.17g came out as %s", value, text);
        snprintf(shorter, sizeof shorter, "%.*g", significant_digits(text) - 1, value);
        require(fabs(value) > 0x1p53 || significant_digits(text) <= 1 ||
                    strtod(shorter, NULL) != value,
                "%s could be %s", text, shorter);
    }
}

TEST(floats_print_in_the_fewest_digits_that_read_back) {
    uint64_t seed = 3;
    for (int i = 0; i < TRIES; i++) {
        float value = (float)fmax(-FLT_MAX, fmin(random_double(&seed), FLT_MAX));
        char text[NUMBER_MAX_LENGTH + 1], shorter[400];
        *number_print_float(text, value) = '\0';
        require(strtof(text, NULL) == value, "%.9g came out as %s", value, text);
        snprintf(shorter, sizeof shorter, "%.*g", significant_digits(text) - 1, value);
        require(fabsf(value) > 0x1p24F || significant_digits(text) <= 1 ||
                    strtof(shorter, NULL) != value,
                "%s could be %s", text, shorter);
    }
}

/* The gap below a power of two is half the one above, which the quick path has no need to know. */
TEST(powers_of_two_and_their_neighbours_read_back) {
    char text[NUMBER_MAX_LENGTH + 1];
    for (int exponent = -30; exponent < 70; exponent++)
        for (int step = -2; step <= 2; step++) {
            double value = ldexp(1 + step * DBL_EPSILON / 2, exponent);
            *number_print_double(text, value) = '\0';
            require(strtod(text, NULL) == value, "%a came out as %s", value, text);
            float narrow = ldexpf(1 + (float)step * FLT_EPSILON / 2, exponent);
            *number_print_float(text, narrow) = '\0';
            require(strtof(text, NULL) == narrow, "%a came out as %s", narrow, text);
        }
}

TEST(integers_print_exactly) {
    uint64_t seed = 4;
    for (int i = 0; i < TRIES; i++) {
        int64_t value = i == 0 ? INT64_MIN : (int64_t)random_bits(&seed) >> i % 64;
        char text[NUMBER_MAX_LENGTH + 1], expected[NUMBER_MAX_LENGTH];
        *number_print_integer(text, value) = '\0';
        snprintf(expected, sizeof expected, "%lld", (long long)value);
        assert_string_equal(text, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_the_c_library_reads),
        cmocka_unit_test(reads_loose_spellings_and_saturates),
        cmocka_unit_test(stops_at_the_end_that_it_is_given),
        cmocka_unit_test(doubles_print_in_the_fewest_digits_that_read_back),
        cmocka_unit_test(floats_print_in_the_fewest_digits_that_read_back),
        cmocka_unit_test(powers_of_two_and_their_neighbours_read_back),
        cmocka_unit_test(integers_print_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
