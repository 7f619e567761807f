#include <string.h>

#include "base/parallel.h"
#include "support/check.h"
#include "support/hosts.h"
#include "wire/reply/reply_chunks.h"

enum {
    PART_COUNT = 200,
    LARGEST_PART = 5000,
};

/* The first two are empty, and so are some others. */
static size_t size_of(size_t part) {
    return part % 9 < 2 ? 0 : 1 + part * part * 131 % LARGEST_PART;
}

static bool put_part(void *chunks, size_t part, size_t end, octray_error *error) {
    (void)end;
    char bytes[LARGEST_PART];
    memset(bytes, (char)part, sizeof bytes);
    return reply_chunks_put(chunks, part, bytes, size_of(part), error);
}

static bool spool_all(test_host *host, wire_reply *reply, octray_error *error) {
    reply_chunks chunks;
    bool ok = reply_chunks_init(&chunks, PART_COUNT, &host->host, error) &&
              parallel_try_ranges(&host->host, PART_COUNT, 1, put_part, &chunks, error) &&
              reply_chunks_drain(&chunks, 1, reply, error);
    reply_chunks_finish(&chunks);
    return ok;
}

TEST(parts_come_out_in_order_and_can_be_freed_as_they_are_sent) {
    test_host host;
    test_host_init(&host, 4);
    wire_reply reply = {0};
    octray_error error;
    assert_ok(spool_all(&host, &reply, &error), error);
    wire_piece *piece = reply.pieces;
    for (size_t part = 0; part < PART_COUNT; part++) {
        if (size_of(part) == 0)
            continue;
        assert_int_equal(piece->size, size_of(part) - (piece == reply.pieces));
        for (size_t i = 0; i < piece->size; i++)
            assert_int_equal(piece->bytes[i], (char)part);
        octray_free(&host.host, piece->block);
        piece++->block = NULL;
    }
    assert_int_equal(piece - reply.pieces, reply.piece_count);
    wire_reply_finish(&reply, &host.host);
    assert_int_equal(host.held, 0);
}

TEST(any_refused_allocation_leaks_nothing) {
    for (size_t refused = 1;; refused++) {
        test_host host;
        test_host_init(&host, 1);
        host.refused = refused;
        wire_reply reply = {0};
        octray_error error;
        bool ok = spool_all(&host, &reply, &error);
        wire_reply_finish(&reply, &host.host);
        assert_int_equal(host.held, 0);
        assert_int_equal(ok, host.reservations < refused);
        if (ok)
            return;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_come_out_in_order_and_can_be_freed_as_they_are_sent),
        cmocka_unit_test(any_refused_allocation_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
