#include <string.h>
#include <zlib.h>

#include "octray/formats.h"
#include "support/check.h"
#include "support/hosts.h"

enum {
    PLAIN_SIZE = 3 << 20, /* several of the unpacker's steps */
    ROOM = 1 << 16,
};

static unsigned char plain[PLAIN_SIZE], packed[ROOM];

/* Packs `plain[first..end)` as a member at `packed + at`, and returns where it ends. */
static size_t pack(size_t first, size_t end, size_t at) {
    for (size_t i = first; i < end; i++)
        plain[i] = (unsigned char)(i % 251);
    z_stream stream = {.next_in = plain + first,
                       .avail_in = end - first,
                       .next_out = packed + at,
                       .avail_out = ROOM - at};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return at + stream.total_out;
}

static void assert_unpacks_to(size_t size, size_t plain_size) {
    octray_error error;
    size_t length = 0;
    char *unpacked = octray_gunzip(packed, size, plain_size, &length, NULL, &error);
    assert_ok(unpacked, error);
    assert_int_equal(length, plain_size);
    assert_true(memcmp(unpacked, plain, length) == 0 && unpacked[length] == '\0');
    octray_free(NULL, unpacked);
}

static octray_error refusal(size_t size, size_t max_size) {
    test_host host;
    test_host_init(&host, 1);
    octray_error error;
    size_t length;
    assert_null(octray_gunzip(packed, size, max_size, &length, &host.host, &error));
    assert_int_equal(host.held, 0);
    assert_in_range(host.peak, 0, max_size + 2 * ROOM);
    return error;
}

TEST(every_member_is_unpacked_and_padding_is_passed_over) {
    size_t size = pack(1000, PLAIN_SIZE, pack(1000, 1000, pack(0, 1000, 0)));
    assert_true(octray_is_gzip(packed, size));
    assert_unpacks_to(size, PLAIN_SIZE);
    memset(packed + size, 0, 512);
    assert_unpacks_to(size + 512, PLAIN_SIZE);
    assert_unpacks_to(pack(0, 0, 0), 0);
}

TEST(unpacking_stops_at_the_limit) {
    size_t size = pack(0, PLAIN_SIZE, 0);
    assert_string_equal(refusal(size, PLAIN_SIZE - 1).limit, "body");
    assert_string_equal(refusal(size, 1000).limit, "body");
}

TEST(a_cut_a_wrong_checksum_and_a_tail_are_errors_with_an_offset) {
    size_t size = pack(0, 1000, 0);
    for (size_t cut = 0; cut < size; cut++)
        assert_int_equal(refusal(cut, 1000).offset, cut);
    memset(packed + size, 'x', 4);
    assert_int_equal(refusal(size + 4, 1000).kind, OCTRAY_MALFORMED);
    packed[size - 5] ^= 1;
    assert_int_equal(refusal(size, 1000).kind, OCTRAY_MALFORMED);
}

TEST(each_refused_allocation_is_reported_as_such) {
    size_t size = pack(0, PLAIN_SIZE, 0), length;
    for (size_t refused = 1;; refused++) {
        test_host host;
        test_host_init(&host, 1);
        host.refused = refused;
        octray_error error = {0};
        void *unpacked = octray_gunzip(packed, size, PLAIN_SIZE, &length, &host.host, &error);
        assert_int_equal(error.kind, unpacked ? 0 : OCTRAY_NO_MEMORY);
        octray_free(&host.host, unpacked);
        assert_int_equal(host.held, 0);
        if (host.reservations < refused)
            break;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_is_unpacked_and_padding_is_passed_over),
        cmocka_unit_test(unpacking_stops_at_the_limit),
        cmocka_unit_test(a_cut_a_wrong_checksum_and_a_tail_are_errors_with_an_offset),
        cmocka_unit_test(each_refused_allocation_is_reported_as_such),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
