#include <string.h>

#include "support/check.h"
#include "support/hosts.h"
#include "json/writer.h"

static void write_sample(text_writer *writer) {
    json_open(writer, NULL, '{');
    json_put_string(writer, "name", "a\"\\\n\x01\xc3\xa9\xe9\xf0\x9f\x8c\xb2");
    json_put_integer(writer, "id", 9007199254740991);
    json_put_numbers(writer, "at", (double[]){0.1 + 0.2, -0.0, INFINITY}, 3);
    json_put_boolean(writer, "closed", true);
    json_close(writer, '}');
}

#define SAMPLE_END "\",\"id\":9007199254740991,\"at\":[0.30000000000000004,0,null],\"closed\":true}"

TEST(any_text_comes_out_as_valid_json) {
    char buffer[256];
    text_writer writer = writer_over(buffer, sizeof buffer);
    write_sample(&writer);
    assert_string_equal(
        buffer, "{\"name\":\"a\\\"\\\\\\n\\u0001\xc3\xa9\xc3\xa9\xf0\x9f\x8c\xb2" SAMPLE_END);
    writer = writer_over(buffer, sizeof buffer);
    writer.ascii = true;
    write_sample(&writer);
    assert_string_equal(buffer,
                        "{\"name\":\"a\\\"\\\\\\n\\u0001\\u00e9\\u00e9\\ud83c\\udf32" SAMPLE_END);
}

TEST(a_fixed_buffer_keeps_what_fitted) {
    char buffer[8];
    text_writer writer = writer_over(buffer, sizeof buffer);
    writer_print(&writer, "%d", 12345);
    writer_append(&writer, "678", 3);
    writer_append(&writer, "9", 1);
    assert_true(writer.failed);
    assert_string_equal(buffer, "12345");
}

TEST(a_refused_allocation_sticks_and_leaks_nothing) {
    test_host host;
    test_host_init(&host, 1);
    host.refused = 2;
    octray_error error;
    text_writer writer = writer_growing(&host.host, &error);
    for (int i = 0; i < 100; i++)
        write_sample(&writer);
    assert_true(writer.failed);
    assert_int_equal(error.kind, OCTRAY_NO_MEMORY);
    octray_free(&host.host, writer.text);
    assert_int_equal(host.held, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_comes_out_as_valid_json),
        cmocka_unit_test(a_fixed_buffer_keeps_what_fitted),
        cmocka_unit_test(a_refused_allocation_sticks_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
