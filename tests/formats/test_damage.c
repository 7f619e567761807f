/* Whatever happens to a file or to its reading, the result is a sound mesh or a clear error. */
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "formats/samples.h"
#include "octray/formats.h"
#include "support/check.h"
#include "support/hosts.h"

enum {
    MUTATIONS_PER_SAMPLE = 6000
};

#define FOR_EACH_SAMPLE(sample) for (size_t index = 0; sample_file_init(&(sample), index); index++)

/* The count of triangles, which is 0 after an error. `trial` is for the message. */
static size_t try_reading(const sample_file *sample, test_host *host, size_t trial,
                          octray_error *error) {
    octray_mesh mesh;
    const char *fault = read_and_inspect(&mesh, sample->bytes, sample->size, &host->host, error);
    require(!fault, "%s, trial %zu: %s", sample->name, trial, fault);
    size_t count = mesh.triangle_count;
    octray_mesh_finish(&mesh, &host->host);
    require(host->held == 0, "%s, trial %zu: memory is still reserved", sample->name, trial);
    return count;
}

TEST(each_sample_is_read_whole) {
    sample_file sample;
    FOR_EACH_SAMPLE(sample) {
        octray_mesh mesh;
        octray_error error;
        const char *format;
        char *upload = sample_as_upload(sample.bytes, &sample.size);
        require(octray_mesh_read(&mesh, &format, upload, sample.size, 100, NULL, &error), "%s: %s",
                sample.name, error.message);
        free(upload);
        assert_string_equal(format, sample.format);
        assert_int_equal(mesh.triangle_count, sample.triangle_count);
        octray_mesh_finish(&mesh, NULL);
    }
}

/* Each NUL is quoted as three bytes, so the warning is cut short within one of them. */
TEST(a_long_warning_is_still_utf8) {
    char files[300] =
        FILE_MARK "a.obj\nmtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n" FILE_MARK
                  "a.mtl\nnewmtl m\nd 0.1";
    files[sizeof files - 1] = '5';
    octray_mesh mesh;
    octray_error error;
    assert_null(read_and_inspect(&mesh, files, sizeof files, NULL, &error));
    assert_int_equal(mesh.warning_count, 1);
    assert_true(strlen(mesh.warnings[0]) >= sizeof error.message - 1);
    octray_mesh_finish(&mesh, NULL);
}

TEST(a_file_cut_at_any_byte_never_passes_for_a_smaller_mesh) {
    sample_file sample;
    test_host host;
    test_host_init(&host, 1);
    FOR_EACH_SAMPLE(sample) {
        while (sample.size-- > 0) {
            octray_error error;
            size_t count = try_reading(&sample, &host, sample.size, &error);
            require(count == 0 || count == sample.triangle_count || !sample.declares_its_size,
                    "%s cut to %zu bytes gave %zu triangles", sample.name, sample.size, count);
            require(count > 0 || sample.size < 16 || error.kind != OCTRAY_MALFORMED ||
                        error.line > 0 || error.offset >= 0,
                    "%s cut to %zu bytes: no place in '%s'", sample.name, sample.size,
                    error.message);
        }
    }
}

static void splice(sample_file *sample, size_t at, size_t removed, const char *added, size_t size) {
    if (at + removed > sample->size || sample->size + size > sizeof sample->bytes)
        return;
    memmove(sample->bytes + at + size, sample->bytes + at + removed, sample->size - at - removed);
    memcpy(sample->bytes + at, added, size);
    sample->size += size - removed;
}

static void mutate(sample_file *sample, uint64_t key) {
    static const char *const words[] = {
        "0",    "1", "3", "-1", "99999", "4294967295", "1e999",           "nan", " ", "\n",
        "\\\n", "#", "/", ",",  "[",     "]",          "\xff\xff\xff\x7f"};
    size_t at = random_bits(key, 0) % sample->size, length = 1 + random_bits(key, 1) % 16;
    const char *word = words[random_bits(key, 2) % (sizeof words / sizeof *words)];
    char copy[16];
    switch (random_bits(key, 3) % 5) {
    case 0:
        sample->bytes[at] = (char)random_bits(key, 4);
        break;
    case 1:
        splice(sample, at, length, "", 0);
        break;
    case 2:
        splice(sample, at, strlen(word), word, strlen(word));
        break;
    case 3:
        splice(sample, at, 0, word, strlen(word));
        break;
    default:
        memcpy(copy, sample->bytes + random_bits(key, 4) % (sample->size - sizeof copy),
               sizeof copy);
        splice(sample, at, 0, copy, length);
    }
}

TEST(a_mutated_file_gives_a_sound_mesh_or_an_error) {
    sample_file sample;
    test_host host;
    test_host_init(&host, 1);
    FOR_EACH_SAMPLE(sample) {
        size_t read_count = 0;
        for (size_t seed = 0; seed < MUTATIONS_PER_SAMPLE; seed++) {
            sample_file mutant = sample;
            for (size_t i = 0; i <= seed % 3; i++)
                mutate(&mutant, random_bits(random_key(seed), i));
            octray_error error;
            read_count += try_reading(&mutant, &host, seed, &error) > 0;
        }
        assert_in_range(read_count, 1, MUTATIONS_PER_SAMPLE - 1);
    }
}

TEST(each_refused_allocation_is_reported_as_such) {
    sample_file sample;
    FOR_EACH_SAMPLE(sample) {
        for (size_t refused = 1;; refused++) {
            test_host host;
            test_host_init(&host, 2);
            host.refused = refused;
            octray_error error;
            size_t count = try_reading(&sample, &host, refused, &error);
            if (host.reservations < refused)
                break;
            require(count == 0 && error.kind == OCTRAY_NO_MEMORY, "%s, allocation %zu: '%s'",
                    sample.name, refused, error.message);
        }
    }
}

TEST(a_reading_stops_whenever_it_is_asked_to) {
    sample_file sample;
    FOR_EACH_SAMPLE(sample) {
        for (size_t polls = 1;; polls++) {
            test_host host;
            test_host_init(&host, 2);
            host.stop_after = polls;
            octray_error error;
            size_t count = try_reading(&sample, &host, polls, &error);
            if (host.polls <= polls)
                break;
            require(count == 0 && error.kind == OCTRAY_STOPPED, "%s, poll %zu: '%s'", sample.name,
                    polls, error.message);
        }
    }
}

TEST(a_count_that_the_file_cannot_back_takes_no_memory) {
    static const char *const files[] = {
        "OFF\n90000 90000 0\n0 0 0\n",
        "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n90000 0 1 2\n",
        "ply\nformat binary_little_endian 1.0\nelement vertex 90000\nproperty float x\n"
        "property float y\nproperty float z\nelement face 1\n"
        "property list uchar int vertex_indices\nend_header\n0000",
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        sample_file sample = {.name = files[i], .size = strlen(files[i])};
        memcpy(sample.bytes, files[i], sample.size);
        test_host host;
        test_host_init(&host, 1);
        octray_error error;
        assert_int_equal(try_reading(&sample, &host, i, &error), 0);
        assert_int_equal(error.kind, OCTRAY_MALFORMED);
        assert_in_range(host.peak, 0, 4096);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_is_read_whole),
        cmocka_unit_test(a_long_warning_is_still_utf8),
        cmocka_unit_test(a_file_cut_at_any_byte_never_passes_for_a_smaller_mesh),
        cmocka_unit_test(a_mutated_file_gives_a_sound_mesh_or_an_error),
        cmocka_unit_test(each_refused_allocation_is_reported_as_such),
        cmocka_unit_test(a_reading_stops_whenever_it_is_asked_to),
        cmocka_unit_test(a_count_that_the_file_cannot_back_takes_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
