#include "geometry/weld.h"
#include "support/check.h"
#include "support/hosts.h"
#include "support/shapes.h"

enum {
    SIDE = 40,
    POINT_COUNT = 200000,
};

static size_t cell_of(size_t index) {
    return random_bits(1, index) % (SIDE * SIDE * SIDE);
}

/* On a lattice, with zero of either sign. */
static vec3 lattice_point(const void *source, size_t index) {
    (void)source;
    size_t cell = cell_of(index), x = cell % SIDE, y = cell / SIDE % SIDE, z = cell / SIDE / SIDE;
    return (vec3){x == 0 && index % 2 == 1 ? -0.0 : (double)x, 1e-9 * (double)y, 5e6 + (double)z};
}

TEST(each_point_finds_the_first_at_its_position_on_any_threads) {
    static uint32_t firsts[POINT_COUNT], expected[SIDE * SIDE * SIDE];
    for (uint32_t i = POINT_COUNT; i-- > 0;)
        expected[cell_of(i)] = i;
    for (size_t threads = 1; threads <= 4; threads += 3) {
        test_host host;
        test_host_init(&host, threads);
        octray_error error;
        assert_ok(weld_positions(NULL, lattice_point, POINT_COUNT, firsts, &host.host, &error),
                  error);
        for (size_t i = 0; i < POINT_COUNT; i++)
            assert_int_equal(firsts[i], expected[cell_of(i)]);
    }
}

/* Takes over `mesh`. */
static bool is_closed(octray_mesh mesh) {
    bool closed = false;
    octray_error error;
    assert_ok(octray_mesh_is_closed(&mesh, &closed, NULL, &error), error);
    octray_mesh_finish(&mesh, NULL);
    return closed;
}

static octray_mesh unwelded(octray_mesh mesh) {
    octray_mesh loose = shape_blank(3 * mesh.triangle_count, mesh.triangle_count);
    for (uint32_t i = 0; i < loose.vertex_count; i++) {
        vec3_store(loose.positions[i], vec3_load(mesh.positions[mesh.triangles[i / 3][i % 3]]));
        loose.triangles[i / 3][i % 3] = i;
    }
    octray_mesh_finish(&mesh, NULL);
    return loose;
}

TEST(a_surface_with_no_border_is_closed_however_it_is_indexed) {
    assert_true(is_closed(shape_cube()));
    assert_true(is_closed(unwelded(shape_ball(150, 0.1, 1))));
    assert_true(
        is_closed(shape_joined(shape_cube(), shape_moved(shape_cube(), 1, (vec3){1, 1, 0}))));
    assert_true(is_closed(shape_joined(shape_cube(), shape_blank(1, 1))));
}

TEST(any_gap_opens_a_surface) {
    assert_false(is_closed(shape_square()));
    assert_false(is_closed(shape_joined(shape_cube(), shape_slant())));
    for (size_t corner = 0; corner < 36; corner++) {
        octray_mesh mesh = unwelded(shape_cube());
        mesh.positions[corner][corner % 3] = nextafter(mesh.positions[corner][corner % 3], 2);
        assert_false(is_closed(mesh));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_point_finds_the_first_at_its_position_on_any_threads),
        cmocka_unit_test(a_surface_with_no_border_is_closed_however_it_is_indexed),
        cmocka_unit_test(any_gap_opens_a_surface),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
