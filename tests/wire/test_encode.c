#include <float.h>
#include <string.h>

#include "support/check.h"
#include "wire/reply/encode.h"

static const char *const all_fields[] = {"hit",
                                         "distance",
                                         WIRE_SURFACE_FIELDS,
                                         "front",
                                         "depth",
                                         "ray",
                                         "count",
                                         "id",
                                         "rotation",
                                         "scale",
                                         "occlusion",
                                         "bent_normal",
                                         "inside",
                                         "signed_distance",
                                         NULL};

static reply_format layout_of(wire_format format, const char *const *names) {
    reply_format layout = {.format = format, .can_miss = true};
    while (*names)
        reply_format_add(&layout, *names++);
    return layout;
}

/* A hit and a miss. The text is valid until the next call. */
static const char *encoded(const reply_format *layout, double distance, size_t *size) {
    static char out[4096];
    wire_table table = {.row_count = 2,
                        .hit = (bool[]){true, false},
                        .distance = (double[]){distance, INFINITY},
                        .id = (int64_t[]){9007199254740991, -1},
                        .surface = {.point = (double[][3]){{500000.1, -0.0, 1}, {NAN, NAN, NAN}},
                                    .color = (double[][4]){{0, 0.5, 1, 7}, {NAN, NAN, NAN, NAN}}}};
    char *end = wire_encoding_of(layout)->rows(layout, &table, out);
    *end = '\0';
    if (size)
        *size = end - out;
    return out;
}

static const char *const sample_fields[] = {"distance", "point", "id", NULL};

TEST(json_rows_always_say_whether_they_hit) {
    reply_format layout = layout_of(WIRE_JSON, sample_fields);
    assert_string_equal(encoded(&layout, 1.0 / 3, NULL),
                        ",{\"hit\":true,\"distance\":0.33333334,\"point\":[500000.1,0,1],"
                        "\"id\":9007199254740991},{\"hit\":false}");
    layout.vector_objects = true;
    layout.precision = WIRE_ALL_FLOAT64;
    reply_format_add(&layout, "hit");
    assert_string_equal(
        encoded(&layout, 1.0 / 3, NULL),
        ",{\"distance\":0.3333333333333333,\"point\":{\"x\":500000.1,\"y\":0,\"z\":1},"
        "\"id\":9007199254740991,\"hit\":true},{\"hit\":false}");
}

TEST(text_keeps_numbers_that_float32_cannot_hold) {
    reply_format layout = layout_of(WIRE_CSV, (const char *const[]){"distance", NULL});
    assert_string_equal(encoded(&layout, 1e50, NULL), "1e+50\ninf\n");
    assert_string_equal(encoded(&layout, 1e-50, NULL), "1e-50\ninf\n");
}

TEST(csv_has_a_cell_for_each_number) {
    reply_format layout = layout_of(WIRE_CSV, sample_fields);
    assert_string_equal(encoded(&layout, 4.4, NULL),
                        "4.4,500000.1,0,1,9007199254740991\ninf,nan,nan,nan,-1\n");
}

TEST(ply_holds_colours_as_bytes_and_ids_as_doubles) {
    reply_format layout = layout_of(WIRE_PLY, (const char *const[]){"color", "id", NULL});
    size_t size;
    const char *records = encoded(&layout, 0, &size);
    assert_int_equal(size, 2 * 12);
    assert_memory_equal(records, "\x00\x80\xff\xff", 4);
    assert_memory_equal(records + 4, &(double){9007199254740991.0}, 8);
    assert_memory_equal(records + 12, "\0\0\0\0", 4);
}

static void fill_with_longest(const wire_table *table, const wire_field *field) {
    void *column = (void *)wire_table_column(table, field);
    for (size_t i = 0; i < table->row_count * field->width; i++)
        if (field->type == WIRE_FLAG)
            ((bool *)column)[i] = false;
        else if (field->type == WIRE_INT32)
            ((int32_t *)column)[i] = INT32_MIN;
        else if (field->type == WIRE_INT64)
            ((int64_t *)column)[i] = INT64_MIN;
        else
            ((double *)column)[i] = -DBL_MIN;
}

static void check_room(reply_format layout) {
    const size_t row_count = 3;
    layout.vector_objects = true;
    const wire_encoding *encoding = wire_encoding_of(&layout);
    size_t room = row_count * encoding->row_size(&layout);
    char *memory = malloc(wire_table_size(&layout, row_count));
    char *out = malloc(room + (encoding->binary ? 0 : WIRE_TEXT_SLACK));
    wire_table table;
    wire_table_init(&table, &layout, row_count, memory);
    for (size_t i = 0; i < layout.field_count; i++)
        fill_with_longest(&table, layout.fields[i]);
    memset(table.hit, true, row_count);
    assert_in_range(encoding->rows(&layout, &table, out) - out, encoding->binary ? room : 1, room);
    free(out);
    free(memory);
}

TEST(the_longest_rows_fit_the_room_that_is_asked_for) {
    for (wire_format format = WIRE_JSON; format <= WIRE_PLY; format++) {
        check_room(layout_of(format, all_fields));
        for (const char *const *name = all_fields; *name; name++)
            check_room(layout_of(format, (const char *const[]){*name, NULL}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_rows_always_say_whether_they_hit),
        cmocka_unit_test(text_keeps_numbers_that_float32_cannot_hold),
        cmocka_unit_test(csv_has_a_cell_for_each_number),
        cmocka_unit_test(ply_holds_colours_as_bytes_and_ids_as_doubles),
        cmocka_unit_test(the_longest_rows_fit_the_room_that_is_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
