/* Building a model and its octree. */
#include <string.h>

#include "geometry/scene/mesh_stats.h"
#include "geometry/scene/view.h"
#include "math/box.h"
#include "math/triangle.h"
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

/* Heaps of copies, which can only be told apart by index. Their places are a few floats apart. */
static triangle3 heaped(size_t index, size_t count) {
    triangle3 t = copy(index, count);
    vec3 shift = {(double)(index * 7 % 5) * 0x1p-24, 0, index % 3 == 0};
    return (triangle3){vec3_add(t.a, shift), vec3_add(t.b, shift), vec3_add(t.c, shift)};
}

static triangle3 shuffled_tile(size_t index, size_t count) {
    return flat_tile(index * 7919 % count, count);
}

static triangle3 tile_or_line(size_t index, size_t count) {
    triangle3 t = flat_tile(index, count);
    return index % 11 == 3 || index > count / 2 ? (triangle3){t.a, t.b, t.b} : t;
}

typedef struct inspection {
    const octray_model *model;
    bool *seen;
    size_t triangles;
    bool has_piece; /* if so, a box may be smaller than its triangles */
    octray_octree_facts facts;
} inspection;

static octray_box inspect_leaf(inspection *found, octree_ref leaf) {
    const octree *tree = &found->model->tree;
    octray_box box = box_empty();
    found->facts.leaves++;
    for (size_t lane = 0; lane < octree_kind(leaf); lane++) {
        uint32_t index = octree_leaf_triangle(tree->data, leaf, lane);
        assert_true(index < found->model->mesh.triangle_count);
        if (octree_leaf_has_piece(tree->data, leaf, lane)) {
            found->has_piece = true;
            continue;
        }
        assert_false(found->seen[index]);
        found->triangles++;
        found->seen[index] = true;
        assert_true(isnormal(octree_leaf_row(tree->data, leaf, 3, 0)[lane]));
        triangle3 t = mesh_triangle(&found->model->mesh, index);
        assert_true(triangle_area(t) > 0);
        const vec3 corners[] = {t.a, t.b, t.c};
        for (size_t k = 0; k < 3; k++) {
            double moved[3];
            vec3_store(moved, octree_to_frame(tree, corners[k]));
            box = box_with(box, vec3_load(moved));
            for (size_t axis = 0; axis < 3; axis++)
                assert_true(octree_leaf_row(tree->data, leaf, axis, k)[lane] == (float)moved[axis]);
        }
    }
    return box;
}

/* Gives the box around its whole triangles, in the frame. */
static octray_box inspect_node(inspection *found, octree_ref ref, size_t depth) {
    const octree_node *node = octree_child(found->model->tree.data, ref);
    assert_true(depth <= OCTREE_MAX_DEPTH);
    found->facts.nodes++;
    found->facts.depth = depth > found->facts.depth ? depth : found->facts.depth;
    octray_box whole = box_empty();
    size_t used = 0;
    for (; used < OCTREE_WIDTH && node->children[used] != OCTREE_NOTHING; used++) {
        octree_ref child = node->children[used];
        bool is_node = octree_kind(child) == OCTREE_NODE;
        assert_true(!is_node || octree_node_index(child) > octree_node_index(ref));
        octray_box box =
            is_node ? inspect_node(found, child, depth + 1) : inspect_leaf(found, child);
        for (size_t axis = 0; axis < 3; axis++) {
            double below = box.min[axis] - node->planes[axis][0][used];
            double above = node->planes[axis][1][used] - box.max[axis];
            assert_true(below > 0 && above > 0 &&
                        (found->has_piece || (below < 1e-5 && above < 1e-5)));
        }
        whole = box_union(whole, box);
    }
    for (size_t c = used; c < OCTREE_WIDTH; c++)
        assert_true(node->children[c] == OCTREE_NOTHING &&
                    node->planes[0][0][c] > node->planes[0][1][c]);
    for (size_t octant = 0; octant < 8; octant++) {
        unsigned named = 0;
        for (size_t turn = 0; turn < used; turn++)
            named |= 1U << (node->orders[octant] >> 3 * turn & 7);
        assert_int_equal(named, (1U << used) - 1);
    }
    return whole;
}

/* Checks the whole tree against its mesh and its facts, and counts the triangles in it. */
static size_t count_held(const octray_model *model) {
    inspection found = {model, .seen = calloc(model->mesh.triangle_count, sizeof(bool))};
    require(found.seen, "no memory");
    if (model->tree.has_pieces)
        inspect_node(&found, OCTREE_UNSPLIT_ROOT, 1);
    inspect_node(&found, OCTREE_NODE, 1);
    assert_int_equal(found.has_piece, model->tree.has_pieces);
    free(found.seen);
    assert_int_equal(found.facts.nodes, model->facts.octree.nodes);
    assert_int_equal(found.facts.leaves, model->facts.octree.leaves);
    assert_int_equal(found.facts.depth, model->facts.octree.depth);
    return found.triangles;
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
        assert_int_equal(count_held(model), count);
        assert_true(model->facts.octree.bytes < 80 * count + 1000);
        for (size_t i = 0; i < count; i += count / 3 + 1) {
            triangle3 t = meshes[m].make(i, count);
            double height = vec3_length(vec3_sub(t.b, t.a));
            vec3 above = vec3_add(triangle_point(t, 0.3, 0.3), (vec3){0, 0, height});
            ray_hit hit =
                cast_one(view_of(model), (octray_batch){0}, ray_from(above, (vec3){0, 0, -1}));
            assert_int_equal(hit.spot.triangle, meshes[m].make == copy ? 0 : i);
        }
        octray_model_destroy(model);
    }
}

/* Takes over the mesh. Its tree and measures are checked against plain loops over the triangles. */
static void expect_sound_on_every_kernel(octray_mesh mesh) {
    octray_model *model = model_of(mesh);
    size_t count = mesh.triangle_count, solid = 0;
    double *areas = calloc(count, sizeof *areas), area = 0;
    require(areas, "no memory");
    octray_box bounds = box_empty();
    for (size_t i = 0; i < count; i++) {
        triangle3 t = mesh_triangle(&mesh, i);
        bounds = box_with(box_with(box_with(bounds, t.a), t.b), t.c);
        area += areas[i] = triangle_area(t);
        solid += areas[i] > 0;
    }
    assert_int_equal(count_held(model), solid);
    assert_true(model->facts.area == area);
    for (size_t axis = 0; axis < 3; axis++)
        assert_true(model->facts.bounds.min[axis] == bounds.min[axis] &&
                    model->facts.bounds.max[axis] == bounds.max[axis]);

    for (octray_isa isa = OCTRAY_PORTABLE; isa <= octray_isa_best(); isa++) {
        triangle_stats part =
            KERNEL_FOR(isa, measure_triangles)(&mesh, 0, count, (vec3){0, 0, 0}, areas);
        assert_int_equal(part.degenerate_count, count - solid);
        assert_true(areas[0] == model->area_sums[0]);
        octree tree;
        octray_error error;
        assert_ok(octree_init_triangles(&tree, &mesh, areas, &part.bounds, isa, NULL, &error),
                  error);
        assert_int_equal(tree.facts.bytes, model->facts.octree.bytes);
        assert_memory_equal(tree.data, model->tree.data, tree.facts.bytes);
        octree_finish(&tree, NULL);
    }
    free(areas);
    octray_model_destroy(model);
}

TEST(every_kernel_builds_the_same_sound_tree) {
    for (size_t count = 1; count < 20000; count += 1 + count / 3)
        expect_sound_on_every_kernel(shape_soup(count, 0.1, count));
    expect_sound_on_every_kernel(shape_terrain(150, 20));
    expect_sound_on_every_kernel(shape_joined(
        shape_moved(shape_ball(90, 0.01, 1), 1e-3, (vec3){0.5, 0.1, 0.2}), shape_cube()));
    expect_sound_on_every_kernel(shape_ball_and_rods());
    expect_sound_on_every_kernel(mesh_of(200001, heaped));
    expect_sound_on_every_kernel(mesh_of(40000, shuffled_tile));
    expect_sound_on_every_kernel(mesh_of(40003, tile_or_line));
    expect_sound_on_every_kernel(mesh_of(20000, spiral_step));
}

/* Whether some leaf below the node holds the triangle, and all boxes down to it hold the point. */
static bool is_covered(const octree *tree, octree_ref ref, size_t triangle, vec3 point) {
    const octree_node *node = octree_child(tree->data, ref);
    bool covered = false;
    for (size_t c = 0; c < OCTREE_WIDTH && node->children[c] != OCTREE_NOTHING; c++) {
        octree_ref child = node->children[c];
        octray_box box = octree_child_box(tree, node, c), with = box_with(box, point);
        if (vec3_max_abs(vec3_sub(box_size(with), box_size(box))) > 0)
            continue;
        covered |= octree_kind(child) == OCTREE_NODE && is_covered(tree, child, triangle, point);
        for (size_t lane = 0; lane < octree_kind(child); lane++)
            covered |= octree_leaf_triangle(tree->data, child, lane) == triangle;
    }
    return covered;
}

TEST(the_pieces_of_a_long_triangle_cover_it) {
    uint64_t seed = 1;
    FOR_EACH_PLACING(at) {
        octray_model *model = model_of(shape_moved(shape_ball_and_rods(), at->scale, at->offset));
        size_t count = model->mesh.triangle_count;
        assert_true(model->tree.has_pieces && model->facts.octree.bytes < 80 * count);
        for (size_t i = 0; i < 20000; i++) {
            size_t index = count - 1 - i % 72;
            double u = random_between(&seed, 0, 1), v = random_between(&seed, -0.5, 1.5);
            vec3 point =
                triangle_point(mesh_triangle(&model->mesh, index), u, clamp(v, 0, 1) * (1 - u));
            assert_true(is_covered(&model->tree, OCTREE_NODE, index, point));
        }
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
    for (size_t i = 0; i < mesh.vertex_count; i++)
        mesh.positions[i][2] = NAN;
    expect_invalid(mesh, "every triangle has a coordinate that is not finite");
}

/* Builds with the host, which does not own the mesh's arrays and so is first charged for them. */
static bool builds_on(test_host *host) {
    octray_mesh mesh =
        shape_joined(shape_moved(shape_terrain(70, 5), 1e-3, (vec3){0}), shape_ball_and_rods());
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
        cmocka_unit_test(every_kernel_builds_the_same_sound_tree),
        cmocka_unit_test(the_pieces_of_a_long_triangle_cover_it),
        cmocka_unit_test(the_tree_is_the_same_on_any_number_of_threads),
        cmocka_unit_test(a_triangle_with_no_area_keeps_its_index_and_is_never_hit),
        cmocka_unit_test(a_tiny_mesh_has_its_area_and_no_warning),
        cmocka_unit_test(a_broken_mesh_is_refused_with_the_place),
        cmocka_unit_test(a_build_that_is_refused_memory_or_stopped_fails_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
