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
        cmocka_unit_test(a_surface_with_no_border_is_closed_however_it_is_indexed),
        cmocka_unit_test(any_gap_opens_a_surface),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
