#include <string.h>

#include "support/check.h"
#include "text/encoding.h"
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

static span sample(const char *text, size_t size) {
    return (span){text, text + size};
}

#define SAMPLE(text) sample(text, sizeof(text) - 1)

TEST(a_mark_names_the_encoding) {
    span samples[] = {
        SAMPLE("\xff\xfev\0 \0\x3c\xd8\x32\xdf"), SAMPLE("\xfe\xff\0v\0 \xd8\x3c\xdf\x32"),
        SAMPLE("\xff\xfe\0\0v\0\0\0 \0\0\0\x32\xf3\x01\0"),
        SAMPLE("\0\0\xfe\xff\0\0\0v\0\0\0 \0\x01\xf3\x32"), SAMPLE("v \xf0\x9f\x8c\xb2")};
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        octray_error error;
        char *copy;
        assert_ok(encoding_to_utf8(&samples[i], &copy, NULL, &error), error);
        assert_string_equal(samples[i].start, "v \xf0\x9f\x8c\xb2");
        assert_int_equal(span_size(samples[i]), 6);
        octray_free(NULL, copy);
    }
}

TEST(wide_text_that_is_unmarked_or_broken_is_refused_by_name) {
    struct {
        span text;
        const char *cause;
    } samples[] = {
        {SAMPLE("v\0 \0"), "UTF-16LE with no byte order mark"},
        {SAMPLE("\0\0\0v\0\0\0 "), "UTF-32BE with no byte order mark"},
        {SAMPLE("\xff\xfev\0\x3c\xd8v\0"), "not valid UTF-16 at byte 4"},
        {SAMPLE("\xff\xfev\0v"), "not valid UTF-16 at byte 4"},
    };
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        octray_error error;
        char *copy;
        assert_false(encoding_to_utf8(&samples[i].text, &copy, NULL, &error));
        require(strstr(error.message, samples[i].cause), "%s", error.message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_character_survives_encoding),
        cmocka_unit_test(bytes_that_are_not_utf8_are_taken_as_latin1),
        cmocka_unit_test(a_mark_names_the_encoding),
        cmocka_unit_test(wide_text_that_is_unmarked_or_broken_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
