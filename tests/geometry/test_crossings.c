/* The modes that count and list crossings. Random rays are checked in test_rays.c. */
#include "support/check.h"
#include "support/hosts.h"
#include "support/rays.h"
#include "support/shapes.h"

static void check_parity(octray_view view, vec3 from, int32_t parity) {
    size_t count;
    octray_ray *rays = awkward_rays(&view, from, &count);
    int32_t *counts = calloc(count, sizeof *counts);
    require(counts, "no memory");
    FOR_EACH_KERNEL(view) {
        octray_cast_count(&view, &(octray_batch){.rays = rays, .count = count}, counts);
        for (size_t i = 0; i < count; i++)
            require(counts[i] % 2 == parity, "ray %zu crossed %d times", i, counts[i]);
    }
    free(rays);
    free(counts);
}

TEST(a_ray_through_a_closed_mesh_has_an_even_count_at_edges_and_vertices_too) {
    uint64_t seed = 1;
    FOR_EACH_PLACING(at) {
        for (int shape = 0; shape < 3; shape++) {
            octray_mesh mesh = shape ? shape_ball(24, shape == 1 ? 0 : 0.2, 3)
                                     : shape_moved(shape_cube(), 2, (vec3){-1, -1, -1});
            octray_model *model = model_of(shape_moved(mesh, at->scale, at->offset));
            octray_view view = view_of(model);
            const vec3 outside[] = {{3, 0, 0},
                                    {3, 1, 1},
                                    {2, 2, 1},
                                    {0, 0, 1e4},
                                    vec3_scale(random_direction(&seed), 3)};
            for (int turned = 0; turned < 2; turned++) {
                check_parity(view, point_to_world(&view.transform, at->offset), 1);
                for (size_t i = 0; i < sizeof outside / sizeof *outside; i++) {
                    vec3 from = vec3_mul_add(at->offset, outside[i], at->scale);
                    check_parity(view, point_to_world(&view.transform, from), 0);
                }
                view.transform = transform_of((vec3){2, -1, 1}, (double[]){1, 2, 3, 4}, outside[1]);
            }
            octray_model_destroy(model);
        }
    }
}

TEST(a_shared_edge_or_vertex_counts_once_and_coincident_sheets_twice) {
    octray_model *one = model_of(shape_terrain(10, 2));
    octray_model *two = model_of(shape_joined(shape_terrain(10, 2), shape_terrain(10, 2)));
    for (int x = 1; x < 20; x++) {
        for (int z = 1; z < 20; z++) {
            octray_ray ray = ray_from((vec3){x / 2.0, 5, z / 2.0}, (vec3){0, -1, 0});
            assert_int_equal(count_one(view_of(one), ray), 1);
            assert_int_equal(count_one(view_of(two), ray), 2);
        }
    }
    octray_model_destroy(one);
    octray_model_destroy(two);
}

TEST(a_ray_through_two_diagonals_lists_each_face_once) {
    octray_model *cube = model_of(shape_cube());
    octray_view view = view_of(cube);
    octray_ray ray = ray_from((vec3){2, 0.25, 0.25}, (vec3){-1, 0, 0});
    octray_crossings found = {0};
    octray_error error;
    assert_ok(octray_cast_all(&view, &(octray_batch){.rays = &ray, .count = 1}, 9, &found, &error),
              error);
    require(found.count == 2, "%zu crossings", found.count);
    assert_true(found.items[0].distance == 1 && found.items[1].distance == 2);
    vec3 point = point_of(&view, found.items[0].spot);
    assert_true(point.x == 1 && point.y == 0.25 && point.z == 0.25);
    octray_free(NULL, found.items);
    octray_model_destroy(cube);
}

enum {
    SHEETS = 300,
    RAYS = 1500,
};

/* Sheet i lies at z = -1 - i, and every ray passes down through all of them. */
static octray_model *stack_of_sheets(octray_ray rays[RAYS]) {
    octray_mesh mesh = shape_blank(3 * SHEETS, SHEETS);
    for (uint32_t i = 0; i < 3 * SHEETS; i++) {
        uint32_t sheet = i / 3;
        vec3_store(mesh.positions[i], (vec3){3 * (i % 3 == 1), 3 * (i % 3 == 2), -1.0 - sheet});
        mesh.triangles[sheet][i % 3] = i;
    }
    for (size_t i = 0; i < RAYS; i++)
        rays[i] = ray_from((vec3){0.5, (i + 1.0) / RAYS, 0}, (vec3){0, 0, -1});
    return model_of(mesh);
}

TEST(max_hits_keeps_the_nearest_and_bounds_the_memory) {
    static octray_ray rays[RAYS];
    octray_model *model = stack_of_sheets(rays);
    octray_view view = view_of(model);
    test_host host;
    test_host_init(&host, 1);
    octray_batch batch = {.rays = rays, .count = RAYS, .host = &host.host};
    octray_crossings found = {0};
    octray_error error;
    assert_ok(octray_cast_all(&view, &batch, 3, &found, &error), error);
    require(found.count == 3 * RAYS, "%zu crossings", found.count);
    for (size_t i = 0; i < found.count; i++) {
        assert_int_equal(found.items[i].ray, i / 3);
        assert_int_equal(found.items[i].spot.triangle, i % 3);
        assert_true(found.items[i].distance == 1 + i % 3);
    }
    assert_true(host.peak < RAYS * SHEETS * sizeof *found.items * 3 / 4);
    octray_free(&host.host, found.items);
    octray_model_destroy(model);
}

TEST(each_refused_allocation_is_an_error_and_leaks_nothing) {
    static octray_ray rays[RAYS];
    octray_model *model = stack_of_sheets(rays);
    octray_view view = view_of(model);
    bool ok = false;
    for (size_t refused = 1; !ok; refused++) {
        test_host host;
        test_host_init(&host, 1);
        host.refused = refused;
        octray_crossings found = {0};
        octray_error error;
        ok = octray_cast_all(&view, &(octray_batch){.rays = rays, .count = 3, .host = &host.host},
                             SHEETS, &found, &error);
        assert_int_equal(ok, host.reservations < refused);
        octray_free(&host.host, found.items);
        assert_int_equal(host.held, 0);
    }
    octray_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ray_through_a_closed_mesh_has_an_even_count_at_edges_and_vertices_too),
        cmocka_unit_test(a_shared_edge_or_vertex_counts_once_and_coincident_sheets_twice),
        cmocka_unit_test(a_ray_through_two_diagonals_lists_each_face_once),
        cmocka_unit_test(max_hits_keeps_the_nearest_and_bounds_the_memory),
        cmocka_unit_test(each_refused_allocation_is_an_error_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
