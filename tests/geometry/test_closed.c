#include "support/check.h"
#include "support/shapes.h"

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

TEST(a_gap_opens_a_surface_unless_it_is_of_rounding_size) {
    assert_false(is_closed(shape_square()));
    assert_false(is_closed(shape_joined(shape_cube(), shape_slant())));
    for (size_t corner = 0; corner < 36; corner++) {
        static const double gaps[] = {1e-15, 1e-7, 1e-4};
        for (size_t i = 0; i < 3; i++) {
            octray_mesh mesh = unwelded(shape_cube());
            mesh.positions[corner][corner % 3] += gaps[i];
            assert_int_equal(is_closed(mesh), i < 2);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_surface_with_no_border_is_closed_however_it_is_indexed),
        cmocka_unit_test(a_gap_opens_a_surface_unless_it_is_of_rounding_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
