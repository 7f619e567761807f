#include "geometry/nearest/winding.h"
#include "support/check.h"
#include "support/hosts.h"
#include "support/rays.h"
#include "support/shapes.h"
#include "support/worlds.h"

enum {
    POINTS = 160
};

static double winding_by_brute_force(const test_world *world, vec3 point) {
    double half_angles = 0;
    for (size_t i = 0; i < world->triangle_count; i++) {
        triangle3 t = world->triangles[i].corners;
        vec3 a = vec3_normalize(vec3_sub(t.a, point)), b = vec3_normalize(vec3_sub(t.b, point));
        vec3 c = vec3_normalize(vec3_sub(t.c, point));
        half_angles += atan2(vec3_dot(a, vec3_cross(b, c)),
                             1 + vec3_dot(a, b) + vec3_dot(b, c) + vec3_dot(c, a));
    }
    return half_angles / (2 * M_PI);
}

static void find_on_every_kernel(octray_view view, double points[][3], size_t count, bool *inside) {
    octray_error error;
    octray_winding *winding = octray_winding_create(&view, NULL, &error);
    assert_ok(winding, error);
    octray_find_inside(winding, points, count, inside, NULL);
    FOR_EACH_KERNEL(view) {
        bool other[POINTS];
        octray_find_inside(winding, points, count, other, NULL);
        assert_memory_equal(inside, other, count * sizeof *other);
    }
    octray_winding_destroy(winding, NULL);
}

static void check_against_brute_force(test_world *world) {
    static const double spreads[] = {1e-7, 1e-3, 0.03, 0.3};
    double points[POINTS][3];
    bool inside[POINTS];
    uint64_t seed = 1;
    for (size_t i = 0; i < POINTS; i++)
        vec3_store(points[i], world_random_point(world, spreads[i % 4], &seed));
    find_on_every_kernel(world->view, points, POINTS, inside);
    size_t inside_count = 0;
    for (size_t i = 0; i < POINTS; i++) {
        double winding = winding_by_brute_force(world, vec3_load(points[i]));
        require(inside[i] == (winding > 0.5) || fabs(winding - 0.5) < 0.01,
                "%s, point %zu: the winding number is %g", world->name, i, winding);
        inside_count += inside[i];
    }
    assert_in_range(inside_count, POINTS / 20, POINTS - POINTS / 20);
}

static octray_mesh rough_ball(void) {
    return shape_ball(24, 0.2, 3);
}

static octray_mesh ball_with_holes(void) {
    octray_mesh mesh = shape_ball(24, 0.05, 4);
    for (size_t i = 0; i < mesh.triangle_count; i++)
        if (i % 97 < 12)
            mesh.triangles[i][1] = mesh.triangles[i][0];
    return mesh;
}

static octray_mesh hollow_ball(void) {
    return shape_joined(shape_ball(16, 0, 0), shape_moved(shape_ball(16, 0, 0), -0.9, (vec3){0}));
}

TEST(inside_is_right_on_closed_meshes) {
    for_each_world(rough_ball, check_against_brute_force);
    for_each_world(hollow_ball, check_against_brute_force);
    for_each_world(shape_cube, check_against_brute_force);
    for_each_world(shape_ball_and_rods, check_against_brute_force);
}

TEST(inside_follows_the_winding_number_across_holes) {
    for_each_world(ball_with_holes, check_against_brute_force);
}

/* Two holes, one of them pinched at a vertex, and a crack where triangles have corners of their
 * own.
 */
static octray_mesh ball_with_few_holes(void) {
    octray_mesh mesh = shape_joined(shape_ball(24, 0.05, 4), shape_blank(30, 1));
    for (size_t i = 0; i < mesh.triangle_count; i++)
        if ((i >= 700 && i < 940) || i == 1300 || i == 1302)
            mesh.triangles[i][1] = mesh.triangles[i][0];
    for (uint32_t i = 0; i < 30; i++) {
        uint32_t *corner = &mesh.triangles[1600 + i / 3][i % 3], copy = mesh.vertex_count - 1 - i;
        vec3_store(mesh.positions[copy], vec3_scale(vec3_load(mesh.positions[*corner]), 1.001));
        *corner = copy;
    }
    return mesh;
}

static void check_through_caps(test_world *world) {
    octray_error error;
    octray_winding *winding = octray_winding_create(&world->view, NULL, &error);
    assert_ok(winding, error);
    assert_int_equal(winding->caps.winding != NULL, !world->view.hidden_parts);
    octray_winding_destroy(winding, NULL);
    check_against_brute_force(world);
}

TEST(so_it_does_where_caps_stand_in_for_the_surface) {
    for_each_world(ball_with_few_holes, check_through_caps);
}

/* Rays from these points pass through vertices, or begin on one. */
TEST(a_ray_through_a_vertex_misleads_no_point) {
    octray_model *model = model_of(shape_ball(24, 0, 1));
    const vec3 way = {0.0618033988749895, 1, 0.0732050807568877};
    double points[POINTS][3];
    bool inside[POINTS];
    for (size_t i = 0; i < POINTS; i++)
        vec3_store(points[i], vec3_mul_add(vec3_load(model->mesh.positions[i / 2 * 13]), way,
                                           i % 2 ? -0.125 : 0));
    find_on_every_kernel(view_of(model), points, POINTS, inside);
    for (size_t i = 0; i < POINTS; i++) {
        double radius = vec3_length(vec3_load(points[i]));
        assert_true((i % 2 && fabs(radius - 1) < 0.01) || inside[i] == (i % 2 && radius < 1));
    }
    octray_model_destroy(model);
}

TEST(points_in_line_with_faces_and_edges_are_told_apart) {
    octray_model *model = model_of(shape_cube());
    double points[125][3];
    bool inside[125];
    for (int i = 0; i < 125; i++) {
        int x = i % 5, y = i / 5 % 5, z = i / 25;
        vec3_store(points[i], vec3_scale((vec3){x - 1, y - 1, z - 1}, 0.5));
    }
    find_on_every_kernel(view_of(model), points, 125, inside);
    for (int i = 0; i < 125; i++)
        assert_int_equal(inside[i], i == 125 / 2);
    octray_model_destroy(model);
}

static void refuse_each_allocation(test_world *world) {
    for (size_t refused = 1;; refused++) {
        test_host host;
        test_host_init(&host, 1);
        host.refused = refused;
        octray_error error;
        octray_winding *winding = octray_winding_create(&world->view, &host.host, &error);
        if (winding) {
            octray_winding_destroy(winding, &host.host);
            assert_true(refused > 1);
            return;
        }
        assert_int_equal(error.kind, OCTRAY_NO_MEMORY);
    }
}

TEST(a_refused_allocation_is_an_error) {
    for_each_world(shape_cube, refuse_each_allocation);
    for_each_world(ball_with_few_holes, refuse_each_allocation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inside_is_right_on_closed_meshes),
        cmocka_unit_test(inside_follows_the_winding_number_across_holes),
        cmocka_unit_test(so_it_does_where_caps_stand_in_for_the_surface),
        cmocka_unit_test(a_ray_through_a_vertex_misleads_no_point),
        cmocka_unit_test(points_in_line_with_faces_and_edges_are_told_apart),
        cmocka_unit_test(a_refused_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
