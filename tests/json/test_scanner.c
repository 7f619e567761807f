#include <string.h>

#include "support/check.h"
#include "json/scanner.h"

/* Reads an exact copy, so that a sanitizer sees any step past the end. */
static bool is_json(const char *text, size_t size, octray_error *error) {
    char *copy = memcpy(malloc(size > 0 ? size : 1), text, size);
    json_scanner scanner = json_scan(copy, size, error);
    bool valid = json_skip(&scanner) && json_end(&scanner);
    free(copy);
    return valid;
}

static bool is_number(const char *text, double *number) {
    octray_error error;
    json_scanner scanner = json_scan(text, strlen(text), &error);
    return json_read_number(&scanner, number) && json_end(&scanner);
}

static const char document[] =
    "\xef\xbb\xbf{\"a\" : [1, -2.5e+3, true, false, null, NaN, -Infinity],\r\n"
    "\t\"b\": {\"c\\\"\": \"\\ud83c\\udf32]\", \"d\": [], \"e\": {}}}";

TEST(a_document_is_valid_only_whole) {
    octray_error error;
    assert_ok(is_json(document, sizeof document - 1, &error), error);
    for (size_t size = 0; size < sizeof document - 1; size++) {
        require(!is_json(document, size, &error), "%zu bytes passed", size);
        assert_int_equal(error.kind, OCTRAY_MALFORMED);
        assert_in_range(error.offset, 0, size);
    }
}

TEST(near_misses_are_malformed) {
    const char *const texts[] = {"[1,]",    "[,1]",        "[1 2]", "{\"a\":1,}", "{a:1}",
                                 "{'a':1}", "{\"a\" 1}",   "[1}",   "[1]]",       "\"\\x\"",
                                 "\"\t\"",  "\"\\uZZZZ\"", "tru",   "nan",        "[1] // one"};
    octray_error error;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        require(!is_json(texts[i], strlen(texts[i]), &error), "%s passed", texts[i]);
}

TEST(reading_and_skipping_agree_on_what_a_number_is) {
    const char *const good[] = {"0",    "-0",  "10",    "0.5",     "-12.25e-1",
                                "1E+2", "0e0", "1e999", "Infinity"};
    const char *const bad[] = {"01",  "-01",  "1.",  "1.e3", ".5",   "-.5", "+1",    "-",   "1e",
                               "1e+", "0x10", "inf", "-inf", "-NaN", "Inf", "1.5.2", "--1", "00.1"};
    octray_error error;
    double number;
    for (size_t i = 0; i < sizeof good / sizeof *good; i++)
        require(is_json(good[i], strlen(good[i]), &error) && is_number(good[i], &number) &&
                    number == strtod(good[i], NULL),
                "%s failed", good[i]);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        require(!is_json(bad[i], strlen(bad[i]), &error) && !is_number(bad[i], &number),
                "%s passed", bad[i]);
}

TEST(an_error_has_its_line_under_any_line_ending) {
    const char *const texts[] = {"[\n1,\n?]", "[\r\n1,\r\n?]", "[\r1,\r?]"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        octray_error error;
        assert_false(is_json(texts[i], strlen(texts[i]), &error));
        assert_int_equal(error.line, 3);
        assert_int_equal(error.offset, strchr(texts[i], '?') - texts[i]);
    }
}

TEST(nesting_is_bounded) {
    char text[2 * JSON_MAX_DEPTH + 2];
    memset(text, '[', JSON_MAX_DEPTH + 1);
    memset(text + JSON_MAX_DEPTH + 1, ']', JSON_MAX_DEPTH + 1);
    octray_error error;
    assert_ok(is_json(text + 1, sizeof text - 2, &error), error);
    assert_false(is_json(text, sizeof text, &error));
}

TEST(strings_are_unescaped_and_cut_to_fit) {
    const char *text = "\"ab\\n\\u00e9\\ud83c\\udf32\\ud83c\\u0000z\"";
    const char *expected = "ab\n\xc3\xa9\xf0\x9f\x8c\xb2\xef\xbf\xbd\xef\xbf\xbdz";
    for (size_t capacity = 1; capacity < 24; capacity++) {
        octray_error error;
        json_scanner scanner = json_scan(text, strlen(text), &error);
        char *out = malloc(capacity);
        size_t length;
        assert_ok(json_read_string(&scanner, out, capacity, &length), error);
        assert_int_equal(length, strlen(expected));
        assert_int_equal(strlen(out), length < capacity ? length : capacity - 1);
        assert_memory_equal(out, expected, strlen(out));
        free(out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_document_is_valid_only_whole),
        cmocka_unit_test(near_misses_are_malformed),
        cmocka_unit_test(reading_and_skipping_agree_on_what_a_number_is),
        cmocka_unit_test(an_error_has_its_line_under_any_line_ending),
        cmocka_unit_test(nesting_is_bounded),
        cmocka_unit_test(strings_are_unescaped_and_cut_to_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
