#include <string.h>

#include "support/check.h"
#include "text/utf8.h"

TEST(every_character_survives_encoding) {
    for (uint32_t code = 0; code <= 0x10ffff; code++) {
        char bytes[UTF8_MAX_LENGTH];
        const char *at = bytes, *end = utf8_encode(bytes, code);
        bool surrogate = code >= 0xd800 && code <= 0xdfff;
        assert_int_equal(utf8_decode(&at, end), surrogate ? UTF8_REPLACEMENT : code);
        assert_ptr_equal(at, end);
    }
}

TEST(bytes_that_are_not_utf8_are_taken_as_latin1) {
    static const char text[] = "caf\xe9 \xc0\xaf \xc3\xa9\0\xc3";
    octray_error error;
    char *clean = utf8_clean(text, sizeof text - 1, NULL, &error);
    assert_string_equal(clean, "caf\xc3\xa9 \xc3\x80\xc2\xaf \xc3\xa9\xef\xbf\xbd\xc3\x83");
    octray_free(NULL, clean);
}

TEST(wide_text_is_narrowed_with_or_without_its_mark) {
    static const struct {
        const char *text;
        size_t size;
    } samples[] = {
        {"\xff\xfev\0 \0\x3c\xd8\x32\xdf", 10}, {"\xfe\xff\0v\0 \xd8\x3c\xdf\x32", 10},
        {"v\0 \0\x3c\xd8\x32\xdf", 8},          {"\xff\xfe\0\0v\0\0\0 \0\0\0\x32\xf3\x01\0", 16},
        {"\0\0\0v\0\0\0 \0\x01\xf3\x32", 12},
    };
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        octray_error error;
        size_t length;
        assert_true(text_is_wide(samples[i].text, samples[i].size));
        char *narrow = text_narrow(samples[i].text, samples[i].size, &length, NULL, &error);
        assert_string_equal(narrow, "v \xf0\x9f\x8c\xb2");
        assert_int_equal(length, strlen(narrow));
        octray_free(NULL, narrow);
    }
    assert_false(text_is_wide("v 1 2 3", 7));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_character_survives_encoding),
        cmocka_unit_test(bytes_that_are_not_utf8_are_taken_as_latin1),
        cmocka_unit_test(wide_text_is_narrowed_with_or_without_its_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
