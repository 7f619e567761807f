/* Building a model and its octree. */
#include <string.h>

#include "geometry/scene.h"
#include "geometry/triangle.h"
#include "support/check.h"
#include "support/hosts.h"
#include "support/rays.h"
#include "support/shapes.h"

static octray_mesh mesh_of(size_t count, triangle3 (*make)(size_t index, size_t count)) {
    octray_mesh mesh = shape_blank(3 * count, count);
    for (size_t i = 0; i < count; i++) {
        triangle3 t = make(i, count);
        const vec3 corners[] = {t.a, t.b, t.c};
        for (size_t k = 0; k < 3; k++) {
            vec3_store(mesh.positions[3 * i + k], corners[k]);
            mesh.triangles[i][k] = (uint32_t)(3 * i + k);
        }
    }
    return mesh;
}

static triangle3 copy(size_t index, size_t count) {
    (void)index, (void)count;
    return (triangle3){{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
}

static triangle3 fan_blade(size_t index, size_t count) {
    double from = 2 * M_PI * index / count, to = 2 * M_PI * (index + 1) / count;
    return (triangle3){{0, 0, 0}, {cos(from), sin(from), 0}, {cos(to), sin(to), 0}};
}

static triangle3 flat_tile(size_t index, size_t count) {
    size_t side = (size_t)sqrt((double)count), row = index / side;
    vec3 at = {index % side, row, 0};
    return (triangle3){at, {at.x + 1, at.y, 0}, {at.x, at.y + 1, 0}};
}

static triangle3 speck_or_giant(size_t index, size_t count) {
    if (index == count / 2)
        return (triangle3){{-1e6, -1e6, -1}, {1e6, -1e6, -1}, {0, 1e6, -1}};
    triangle3 t = flat_tile(index, count);
    return (triangle3){vec3_scale(t.a, 1e-4), vec3_scale(t.b, 1e-4), vec3_scale(t.c, 1e-4)};
}

/* Each is a fixed share farther out than the last, so the cheapest cut takes off only a few. */
static triangle3 spiral_step(size_t index, size_t count) {
    double size = pow(1e-30, (double)index / count);
    return (triangle3){{size, 0, 0}, {size * (1 + 1e-4), 0, 0}, {size, size * 1e-4, 0}};
}

static size_t count_uses(const octree *tree, octree_ref ref, size_t depth, uint8_t *uses) {
    if (octree_kind(ref) == OCTREE_NOTHING)
        return 0;
    for (size_t i = 0; i < octree_kind(ref); i++) {
        assert_int_equal(uses[octree_leaf_triangle(tree->data, ref, i)]++, 0);
        assert_true(isnormal(octree_leaf_row(tree->data, ref, 3, 0)[i]));
    }
    size_t total = octree_kind(ref);
    for (size_t c = 0; octree_kind(ref) == OCTREE_NODE && c < OCTREE_WIDTH; c++) {
        assert_true(depth < OCTREE_MAX_DEPTH);
        const octree_node *node = octree_child(tree->data, ref);
        total += count_uses(tree, node->children[c], depth + 1, uses);
    }
    return total;
}

TEST(awkward_meshes_build_within_bounds_and_are_hit) {
    const struct {
        triangle3 (*make)(size_t, size_t);
        size_t count;
    } meshes[] = {{copy, 100000},       {fan_blade, 100000},
                  {flat_tile, 90000},   {speck_or_giant, 1000001},
                  {spiral_step, 20000}, {copy, 1}};
    for (size_t m = 0; m < sizeof meshes / sizeof *meshes; m++) {
        size_t count = meshes[m].count;
        octray_model *model = model_of(mesh_of(count, meshes[m].make));
        uint8_t *uses = calloc(count, 1);
        require(uses, "no memory");
        assert_int_equal(count_uses(&model->tree, OCTREE_NODE, 0, uses), count);
        assert_true(model->facts.octree.bytes < 80 * count + 1000);
        for (size_t i = 0; i < count; i += count / 3 + 1) {
            triangle3 t = meshes[m].make(i, count);
            double height = vec3_length(vec3_sub(t.b, t.a));
            vec3 above = vec3_add(triangle_point(t, 0.3, 0.3), (vec3){0, 0, height});
            ray_hit hit =
                cast_one(view_of(model), (octray_batch){0}, ray_from(above, (vec3){0, 0, -1}));
            assert_int_equal(hit.spot.triangle, meshes[m].make == copy ? 0 : i);
        }
        free(uses);
        octray_model_destroy(model);
    }
}

TEST(the_tree_is_the_same_on_any_number_of_threads) {
    octray_model *alone = model_of(shape_soup(60000, 0.05, 1));
    for (size_t threads = 1; threads <= 4; threads += 3) {
        test_host host;
        test_host_init(&host, threads);
        octray_mesh mesh = shape_soup(60000, 0.05, 1);
        octray_error error;
        octray_model *model = octray_model_create(&mesh, &host.host, &error);
        assert_ok(model, error);
        assert_int_equal(model->facts.octree.bytes, alone->facts.octree.bytes);
        assert_memory_equal(model->tree.data, alone->tree.data, alone->facts.octree.bytes);
        assert_true(model->facts.area == alone->facts.area);
        octray_model_destroy(model);
    }
    octray_model_destroy(alone);
}

TEST(a_triangle_with_no_area_keeps_its_index_and_is_never_hit) {
    octray_mesh mesh = mesh_of(3, copy);
    vec3_store(mesh.positions[2], (vec3){3, 0, 0});
    mesh.triangles[1][1] = mesh.triangles[1][0];
    octray_model *model = model_of(mesh);
    assert_string_equal(model->mesh.warnings[0], "2 triangles have no area");
    octray_ray ray = ray_from((vec3){0, 0, 1}, (vec3){0, 0, -1});
    assert_int_equal(cast_one(view_of(model), (octray_batch){0}, ray).spot.triangle, 2);
    ray.origin[0] = 2;
    assert_int_equal(cast_one(view_of(model), (octray_batch){0}, ray).spot.triangle, -1);
    octray_model_destroy(model);
}

TEST(a_tiny_mesh_has_its_area_and_no_warning) {
    octray_model *model = model_of(shape_moved(shape_square(), 1e-6, (vec3){0, 0, 0}));
    assert_near(model->facts.area, 1e-12, 1e-26);
    assert_int_equal(model->mesh.warning_count, 0);
    octray_model_destroy(model);
}

static void expect_invalid(octray_mesh mesh, const char *words) {
    octray_error error;
    assert_null(octray_model_create(&mesh, NULL, &error));
    assert_int_equal(error.kind, OCTRAY_INVALID);
    require(strstr(error.message, words), "\"%s\" lacks \"%s\"", error.message, words);
}

TEST(a_broken_mesh_is_refused_with_the_place) {
    expect_invalid(shape_blank(3, 0), "no triangles");
    octray_mesh mesh = shape_cube();
    mesh.triangles[7][1] = 8;
    expect_invalid(mesh, "triangle 7 uses vertex 8");
    mesh = shape_cube();
    mesh.positions[5][2] = NAN;
    expect_invalid(mesh, "vertex 5");
}

/* Builds with the host, which does not own the mesh's arrays and so is first charged for them. */
static bool builds_on(test_host *host) {
    octray_mesh mesh = shape_terrain(70, 5);
    host->held = octray_block_size(mesh.positions) + octray_block_size(mesh.triangles);
    octray_error error;
    octray_model *model = octray_model_create(&mesh, &host->host, &error);
    bool built = model != NULL;
    assert_true(built ? host->held <= model->facts.bytes : host->held == 0);
    octray_model_destroy(model);
    return built;
}

TEST(a_build_that_is_refused_memory_or_stopped_fails_and_leaks_nothing) {
    for (int stopping = 0; stopping < 2; stopping++) {
        size_t turn = 0;
        test_host host;
        do {
            test_host_init(&host, 2);
            *(stopping ? &host.stop_after : &host.refused) = ++turn;
        } while (!builds_on(&host));
        assert_true(turn > 3 && (stopping || host.reservations < turn));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_meshes_build_within_bounds_and_are_hit),
        cmocka_unit_test(the_tree_is_the_same_on_any_number_of_threads),
        cmocka_unit_test(a_triangle_with_no_area_keeps_its_index_and_is_never_hit),
        cmocka_unit_test(a_tiny_mesh_has_its_area_and_no_warning),
        cmocka_unit_test(a_broken_mesh_is_refused_with_the_place),
        cmocka_unit_test(a_build_that_is_refused_memory_or_stopped_fails_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
