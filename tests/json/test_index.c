/* The outline against the scanner, which reads every byte. */
#include <string.h>

#include "support/check.h"
#include "support/hosts.h"
#include "support/shapes.h"
#include "json/index.h"
#include "json/scanner.h"
#include "json/writer.h"

static size_t pick(uint64_t *seed, size_t count) {
    return (size_t)random_between(seed, 0, (double)count) % count;
}

/* Full of what looks like structure, and now and then longer than a block. */
static void write_string(text_writer *out, uint64_t *seed, const char *letters) {
    static char text[20000];
    size_t size = pick(seed, pick(seed, 400) == 0 ? sizeof text : 12);
    for (size_t i = 0; i < size; i++)
        text[i] = letters[pick(seed, strlen(letters))];
    json_put_text(out, NULL, text, size);
}

static void write_value(text_writer *out, uint64_t *seed, int depth, const char *letters) {
    size_t kind = pick(seed, depth < 4 ? 5 : 2);
    if (kind == 0 && letters) {
        write_string(out, seed, letters);
    } else if (kind <= 1) {
        json_put_number(out, NULL, random_between(seed, -1, 1));
    } else if (kind == 2) {
        json_open(out, NULL, '{');
        json_open(out, "key", '[');
        write_value(out, seed, depth + 1, letters);
        json_close(out, ']');
        json_put_integer(out, "other", 1);
        json_close(out, '}');
    } else {
        json_open(out, NULL, '[');
        for (size_t left = pick(seed, depth == 0 && pick(seed, 200) == 0 ? 900 : 4); left > 0;
             left--)
            write_value(out, seed, depth + 1, letters);
        json_close(out, ']');
    }
}

static void check_list(const json_index *outline, json_scanner *scanner, uint64_t seed) {
    json_next_byte(scanner);
    json_position past =
        json_index_advance(outline, (json_position){.at = scanner->at + 1}, SIZE_MAX, outline->end);
    json_array_index list;
    json_array_index_init(&list, outline, scanner->at, past.at);
    json_cursor item = json_enter(scanner);
    for (; json_next(scanner, &item); json_skip(scanner))
        require(item.index % 7 != 0 || json_array_index_seek(&list, item.index) == scanner->at,
                "seed %llu: item %zu", (unsigned long long)seed, item.index);
    require(!scanner->failed && list.count == item.index && past.at == scanner->at,
            "seed %llu: %zu items, not %zu", (unsigned long long)seed, list.count, item.index);
}

TEST(lists_are_counted_and_their_items_found) {
    const char *const alphabets[] = {NULL, "[]{},|a", "[]{},\"\\|a", "\\\\\\\\,"};
    test_host host;
    test_host_init(&host, 3);
    for (uint64_t first_seed = 0; first_seed < 40; first_seed++) {
        uint64_t seed = first_seed;
        octray_error error;
        text_writer text = writer_growing(NULL, &error);
        json_open(&text, NULL, '[');
        for (size_t list = 0; list < 4; list++) {
            json_open(&text, NULL, '[');
            for (size_t left = pick(&seed, (size_t)1 << 4 * list); left > 0; left--)
                write_value(&text, &seed, 0, alphabets[first_seed % 4]);
            json_close(&text, ']');
        }
        json_close(&text, ']');

        json_index outline;
        assert_ok(json_index_init(&outline, text.text, text.size, &host.host, &error), error);
        json_scanner scanner = json_scan(text.text, text.size, &error);
        for (json_cursor list = json_enter(&scanner); json_next(&scanner, &list);)
            check_list(&outline, &scanner, first_seed);
        json_index_finish(&outline, &host.host);
        octray_free(NULL, text.text);
    }
    assert_int_equal(host.held, 0);
}

TEST(answers_on_nonsense_stay_within_the_text) {
    enum {
        SIZE = 200000
    };
    const char *const alphabets[] = {"[]{},\"\\ 1", "[[[],,,1", "[", ",", "\"", "1", "\\\","};
    char *text = calloc(SIZE + 1, 1);
    for (uint64_t i = 0; i < 3 * sizeof alphabets / sizeof *alphabets; i++) {
        uint64_t seed = i;
        for (size_t at = 0; at < SIZE; at++)
            text[at] = at < 500 ? '[' : alphabets[i / 3][pick(&seed, strlen(alphabets[i / 3]))];
        octray_error error;
        json_index outline;
        assert_ok(json_index_init(&outline, text, SIZE, NULL, &error), error);
        json_array_index list;
        json_array_index_init(&list, &outline, text, text + SIZE);
        for (size_t index = 0; index < list.count; index += 1 + list.count / 50)
            assert_in_range(json_array_index_seek(&list, index) - text, 0, SIZE);
        json_index_finish(&outline, NULL);
    }
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_are_counted_and_their_items_found),
        cmocka_unit_test(answers_on_nonsense_stay_within_the_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
