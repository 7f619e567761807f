/* Tables in every form, through `wire_input_open` as a route reads them. */
#include <stdio.h>
#include <string.h>

#include "support/check.h"
#include "support/hosts.h"
#include "support/shapes.h"
#include "wire/request/rows.h"
#include "json/writer.h"

enum {
    ROW_COUNT = 9000, /* several tasks, and enough text for an outline */
    WIDTH = 4,
};

static const char *const keys[] = {"rows", "points", "weights", "input", NULL};
static const wire_shape shape = {
    .option = "rows",
    .parts = {{"point", "points", 3, &wire_finite, .plain = true},
              {"weight", "weights", 1, &wire_not_negative, .plain = true}},
};

typedef struct form {
    const char *head, *row, *tail;
} form;

/* Each row's format is given its four numbers. */
static const form forms[] = {
    {"{\"rows\":[", "[%g,%g,%g,%g]", "]}"},
    {"{\"rows\":[", "%g,%g,%g,%g", "]}"},
    {"\xef\xbb\xbf {\r\n\"rows\" :\t[ ", "\r\n [ %g , %g , %g , %g ] ", " ] }\r\n"},
    {"{\"rows\":[", "{\"point\":[%g,%g,%g],\"weight\":%g}", "],\"weights\":null}"},
    {"{\"rows\":[", "{ \"w\\u0065ight\": %4$g, \"point\": {\"z\":%3$g,\"x\":%1$g,\"y\":%2$g}}",
     "]}"},
};

static double number_at(size_t row, size_t column) {
    return (double)(row * WIDTH + column) / 2;
}

/* The row `spoilt`, and a later one, get a negative weight. */
static text_writer write_table(const form *written, size_t count, size_t spoilt,
                               octray_error *error) {
    text_writer body = writer_growing(NULL, error);
    writer_print(&body, "%s", written->head);
    for (size_t row = 0; row < count; row++) {
        bool bad = row == spoilt || (row > spoilt && row + 1 == count);
        writer_append(&body, ",", row > 0);
        writer_print(&body, written->row, number_at(row, 0), number_at(row, 1), number_at(row, 2),
                     bad ? -1 : number_at(row, 3));
    }
    writer_print(&body, "%s", written->tail);
    return body;
}

#define SOME_ROWS (SIZE_MAX - 1)

/* Fails if the body does. A body that is read must hold `count` rows of `number_at`, or any number
 * of them for SOME_ROWS, or anything for SIZE_MAX. */
static bool load(const char *body, size_t size, size_t count, test_host *host,
                 octray_error *error) {
    char *copy = memcpy(calloc(size + 1, 1), body, size);
    wire_input input;
    wire_rows rows;
    const double *numbers = NULL;
    bool ok = wire_input_open(&input, &(wire_request){.body = copy, .body_size = size}, keys,
                              &host->host, error) &&
              wire_rows_open(&rows, &input, &shape, error) &&
              (numbers = wire_rows_load(&rows, error));
    require(!ok || count >= SOME_ROWS || rows.count == count, "%zu rows", rows.count);
    for (size_t i = 0; ok && count != SIZE_MAX && i < rows.count * WIDTH; i++)
        assert_near(numbers[i], number_at(i / WIDTH, i % WIDTH), 0);
    wire_input_close(&input, ok ? NULL : error);
    assert_int_equal(host->held, 0);
    free(copy);
    return ok;
}

TEST(every_form_gives_the_same_rows) {
    const size_t counts[] = {0, 1, 2, ROW_COUNT};
    test_host host;
    test_host_init(&host, 3);
    for (const form *written = forms; written < forms + sizeof forms / sizeof *forms; written++)
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
            octray_error error;
            text_writer body = write_table(written, counts[i], SIZE_MAX, &error);
            assert_ok(load(body.text, body.size, counts[i], &host, &error), error);
            octray_free(NULL, body.text);
        }
}

TEST(rows_may_change_their_form_at_any_point) {
    const char *const spellings[] = {
        "[%g,%g,%g,%g]",
        "[%e,%g,%.25f,%g]",
        forms[2].row,
        forms[3].row,
        forms[4].row,
        "{\"point\":{\"x\":%1$g,\"z\":%3$g,\"y\":%2$g},\"weight\":%4$g}",
        "{\"point\":{\"x\":%1$g,\"y\":%2$g,\"z\":%3$g},\"weight\":%4$g}"};
    test_host host;
    test_host_init(&host, 1);
    for (uint64_t run = 1; run <= 16; run *= 2) {
        octray_error error;
        text_writer body = writer_growing(NULL, &error);
        uint64_t seed = run;
        for (size_t row = 0, spelling = 0; row < ROW_COUNT; row++) {
            if (row % run == 0)
                spelling = (size_t)random_between(&seed, 0, 7) % 7;
            writer_print(&body, row > 0 ? "," : "{\"rows\":[");
            writer_print(&body, spellings[spelling], number_at(row, 0), number_at(row, 1),
                         number_at(row, 2), number_at(row, 3));
        }
        writer_print(&body, "]}");
        assert_ok(load(body.text, body.size, ROW_COUNT, &host, &error), error);
        octray_free(NULL, body.text);
    }
}

TEST(the_first_bad_row_is_the_one_reported) {
    const char *const pointers[] = {"/rows/5000", "/rows/20003", "/rows/5000", "/rows/5000/weight",
                                    "/rows/5000/weight"};
    test_host host;
    test_host_init(&host, 3);
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        octray_error error;
        text_writer body = write_table(&forms[i], ROW_COUNT, 5000, &error);
        assert_false(load(body.text, body.size, ROW_COUNT, &host, &error));
        assert_int_equal(error.kind, OCTRAY_INVALID);
        assert_string_equal(error.pointer, pointers[i]);
        octray_free(NULL, body.text);
    }
}

static bool is_json(const text_writer *body) {
    octray_error error;
    json_scanner scanner = json_scan(body->text, body->size, &error);
    return json_skip(&scanner) && json_end(&scanner);
}

/* Only what is read gets checked, so this shows that nothing goes unread. */
static void check_each_change(text_writer *body, size_t step, test_host *host) {
    static const char intruders[] = "[]{},:\"\\ 0.-en\0";
    /* Without its first brace, a body is taken for rows of text. */
    for (size_t at = strcspn(body->text, "{") + 1; at < body->size; at += step)
        for (size_t i = step > 1 ? at % 5 : 0; i<sizeof intruders - 1; i += step> 1 ? 5 : 1) {
            char kept = body->text[at];
            body->text[at] = intruders[i];
            octray_error error;
            bool malformed = !load(body->text, body->size, SIZE_MAX, host, &error) &&
                             error.kind == OCTRAY_MALFORMED;
            require(malformed != is_json(body), "'%c' at %zu of %.200s", intruders[i], at,
                    body->text);
            body->text[at] = kept;
        }
}

TEST(a_changed_byte_is_malformed_exactly_when_it_breaks_the_json) {
    test_host host;
    test_host_init(&host, 1);
    for (const form *written = forms; written < forms + sizeof forms / sizeof *forms; written++) {
        octray_error error;
        text_writer body = write_table(written, 3, SIZE_MAX, &error);
        check_each_change(&body, 1, &host);
        for (size_t size = 5; size + 3 < body.size; size++) {
            assert_false(load(body.text, size, 3, &host, &error));
            assert_int_equal(error.kind, OCTRAY_MALFORMED);
        }
        octray_free(NULL, body.text);
        body = write_table(written, ROW_COUNT, SIZE_MAX, &error);
        check_each_change(&body, body.size / 13, &host);
        octray_free(NULL, body.text);
    }
}

TEST(any_refused_allocation_is_reported_and_leaks_nothing) {
    octray_error error;
    text_writer body = write_table(forms, ROW_COUNT, SIZE_MAX, &error);
    test_host host;
    size_t refused = 0;
    bool ok = false;
    while (!ok) {
        test_host_init(&host, 2);
        host.refused = ++refused;
        ok = load(body.text, body.size, ROW_COUNT, &host, &error);
        assert_true(ok ? host.reservations < refused : error.kind == OCTRAY_NO_MEMORY);
    }
    octray_free(NULL, body.text);
}

static size_t write_npy(char *out, const char *header, size_t count) {
    size_t size = (size_t)sprintf(out, "\x93NUMPY\1%c%c%c%s", 0, (char)strlen(header), 0, header);
    for (size_t i = 0; i < count * WIDTH; i++, size += sizeof(float))
        memcpy(out + size, &(float){(float)number_at(0, i)}, sizeof(float));
    return size;
}

TEST(an_npy_body_is_read_only_whole_and_never_out_of_bounds) {
    const char *const headers[] = {"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 4), }\n",
                                   "{\"shape\":(2L,),\"fortran_order\":True,\"descr\":[('point','<"
                                   "f4',(3,)),('weight','<f4')]}"};
    test_host host;
    test_host_init(&host, 1);
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++) {
        char body[256];
        octray_error error;
        size_t size = write_npy(body, headers[i], 2);
        assert_ok(load(body, size, 2, &host, &error), error);
        for (size_t cut = 1; cut < size; cut++)
            assert_false(load(body, cut, 2, &host, &error));
        for (size_t at = 0; at < size; at++)
            for (const char *intruder = "09(),'[<V\xff"; *intruder; intruder++) {
                write_npy(body, headers[i], 2);
                body[at] = *intruder;
                if (!load(body, size, SIZE_MAX, &host, &error))
                    assert_in_range(error.kind, OCTRAY_MALFORMED, OCTRAY_INVALID);
            }
    }
}

static const char *const files[] = {
    "point_x,point_y,point_z,weight\n0,0.5,1,1.5\n2,2.5,3,3.5",
    "\xef\xbb\xbfsep=;\r\nA title;;\r\n;;\r\n\"a\";X;Y;Z;Weight;\r\n\"b\n\"\"\";0;0,5;1;1,5;\r\n"
    "c;2;\"2,5\";3;3,5",
    "# x y z weight\n0 5e-1 1 1.5 # a\n\n\t2 2.5 3 3.5",
    "ply\nformat ascii 1.0\nelement a 1\nproperty list uchar int b\nelement vertex 2\n"
    "property float x\nproperty float y\nproperty float z\nproperty float weight\nend_header\n"
    "2 7 7\n0 0.5 1 1.5\n2 2.5 3 3.5",
    "[{\"x\":0,\"Y\":0.5,\"z\":1,\"weight\":1.5,\"a\":[]},{\"point\":[2,2.5,3],\"weight\":3.5}]",
    "{\"count\":2,\"warnings\":[],\"hits\":[[0,0.5,1,1.5],[2,2.5,3,3.5]]}",
};

static text_writer write_binary_ply(size_t count, octray_error *error) {
    text_writer body = writer_growing(NULL, error);
    writer_print(&body,
                 "ply\nformat binary_little_endian 1.0\nelement vertex %zu\nproperty float x\n"
                 "property float y\nproperty float z\nproperty float weight\nend_header\n",
                 count);
    for (size_t i = 0; i < count * WIDTH; i++)
        writer_append(&body, (const char *)&(float){(float)number_at(0, i)}, sizeof(float));
    return body;
}

static bool is_first_weight(const char *at) {
    return at[0] == '1' && (at[1] == '.' || at[1] == ',') && at[2] == '5';
}

/* Text has no length, so a cut within a row's last number leaves a whole file. Any other cut is
 * refused, or leaves whole rows. */
static void check_each_cut(const char *file, size_t size, test_host *host) {
    octray_error error;
    assert_ok(load(file, size, 2, host, &error), error);
    for (size_t cut = 1; cut < size; cut++) {
        bool ends_in_weight = cut + strlen("3.5") > size || is_first_weight(file + cut - 1) ||
                              (cut > 1 && is_first_weight(file + cut - 2));
        if (!load(file, cut, ends_in_weight ? SIZE_MAX : SOME_ROWS, host, &error))
            assert_in_range(error.kind, OCTRAY_MALFORMED, OCTRAY_INVALID);
    }
}

static void check_each_intruder(const char *file, size_t size, test_host *host) {
    static const char intruders[] = "\",;\t \n\r#9.-x\xff\0";
    char *changed = malloc(size);
    for (size_t at = 0; at < size; at++)
        for (size_t i = 0; i < sizeof intruders - 1; i++) {
            octray_error error;
            ((char *)memcpy(changed, file, size))[at] = intruders[i];
            if (!load(changed, size, SIZE_MAX, host, &error))
                assert_in_range(error.kind, OCTRAY_MALFORMED, OCTRAY_UNSUPPORTED);
        }
    free(changed);
}

TEST(a_file_cut_or_changed_at_any_byte_is_refused_or_read_within_bounds) {
    test_host host;
    test_host_init(&host, 1);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        check_each_cut(files[i], strlen(files[i]), &host);
        check_each_intruder(files[i], strlen(files[i]), &host);
    }
    octray_error error;
    text_writer body = write_binary_ply(2, &error);
    for (size_t cut = 1; cut < body.size; cut++)
        assert_false(load(body.text, cut, 2, &host, &error));
    check_each_intruder(body.text, body.size, &host);
    octray_free(NULL, body.text);
}

static text_writer write_text(const char *head, const char *row_format, octray_error *error) {
    text_writer body = writer_growing(NULL, error);
    writer_print(&body, head, (size_t)ROW_COUNT);
    for (size_t row = 0; row < ROW_COUNT; row++)
        writer_print(&body, row_format, number_at(row, 0), number_at(row, 1), number_at(row, 2),
                     number_at(row, 3));
    return body;
}

TEST(a_large_file_gives_its_rows_or_the_refusal_of_its_host_and_leaks_nothing) {
    octray_error error;
    text_writer bodies[] = {
        write_text("# %zu rows\nname,x,y,z,weight\n", "\"a\nb\",%g,%g,%g,%g\n,,\n", &error),
        write_text("ply\nformat ascii 1.0\nelement vertex %zu\nproperty float x\nproperty float y\n"
                   "property float z\nproperty float weight\nend_header\n",
                   "%g %g %g %g\n", &error),
        write_binary_ply(ROW_COUNT, &error)};
    for (text_writer *body = bodies; body < bodies + sizeof bodies / sizeof *bodies; body++) {
        for (int stops = 0; stops < 2; stops++) {
            bool ok = false;
            for (size_t turn = 1; !ok; turn++) {
                test_host host;
                test_host_init(&host, 2);
                *(stops ? &host.stop_after : &host.refused) = turn;
                ok = load(body->text, body->size, ROW_COUNT, &host, &error);
                assert_true(ok ? turn > 2
                               : error.kind == (stops ? OCTRAY_STOPPED : OCTRAY_NO_MEMORY));
            }
        }
        octray_free(NULL, body->text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_rows),
        cmocka_unit_test(rows_may_change_their_form_at_any_point),
        cmocka_unit_test(the_first_bad_row_is_the_one_reported),
        cmocka_unit_test(a_changed_byte_is_malformed_exactly_when_it_breaks_the_json),
        cmocka_unit_test(any_refused_allocation_is_reported_and_leaks_nothing),
        cmocka_unit_test(an_npy_body_is_read_only_whole_and_never_out_of_bounds),
        cmocka_unit_test(a_file_cut_or_changed_at_any_byte_is_refused_or_read_within_bounds),
        cmocka_unit_test(a_large_file_gives_its_rows_or_the_refusal_of_its_host_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
