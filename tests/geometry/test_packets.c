/* Rays that run side by side take a path of their own, which must not show in their answers. */
#include "geometry/rays/cast.h"
#include "geometry/rays/tiles.h"
#include "geometry/scene/tolerance.h"
#include "math/box.h"
#include "octray/camera.h"
#include "support/check.h"
#include "support/rays.h"
#include "support/shapes.h"
#include "support/worlds.h"

enum {
    WIDTH = 203,
    HEIGHT = 9,
    COUNT = WIDTH * HEIGHT,
};

static size_t count_in_packets(const octray_view *view, const octray_batch *batch) {
    static bool hits[COUNT];
    static uint16_t rest[COUNT];
    cast job = {view, batch, CAST_ANY, .hits = hits};
    order_in_tiles(view, batch, rest);
    view_tree root;
    view_enter_root(view, &root);
    return batch->count - KERNEL_FOR(view->isa, cast_packets)(&job, &root, rest);
}

/* Gives the number of rays that packets answered. */
static size_t check_as_if_alone(octray_view view, octray_batch batch) {
    static octray_spot spots[COUNT];
    static double distances[COUNT];
    static bool hits[COUNT];
    static ray_hit alone[COUNT];
    for (size_t i = 0; i < batch.count; i++) {
        octray_batch one = batch_slice(&batch, i, 1);
        alone[i] = cast_one(view, one, batch.rays[i]);
    }
    size_t in_packets = count_in_packets(&view, &batch);
    FOR_EACH_KERNEL(view) {
        octray_cast_closest(&view, &batch, spots, distances);
        octray_cast_any(&view, &batch, hits);
        for (size_t i = 0; i < batch.count; i++) {
            assert_int_equal(spots[i].triangle, alone[i].spot.triangle);
            assert_memory_equal(&spots[i], &alone[i].spot, sizeof *spots);
            assert_memory_equal(&distances[i], &alone[i].distance, sizeof *distances);
            assert_int_equal(hits[i], spots[i].triangle >= 0);
        }
    }
    return in_packets;
}

/* A strip of a picture, from inside the bounds, near them or far away. */
static void photograph(const octray_view *view, uint64_t seed, octray_ray rays[COUNT]) {
    octray_box bounds = box_to_world(&view->transform, view->scene->facts.bounds);
    double size = vec3_max_abs(box_size(bounds)), away = (double[]){0.2, 1.5, 300}[seed % 3];
    octray_camera_settings settings = {.width = WIDTH,
                                       .height = HEIGHT,
                                       .fov = 1.5 / (1 + away),
                                       .ortho_height = seed % 4 ? 0 : size / 40};
    vec3_store(settings.position,
               vec3_mul_add(box_centre(bounds), random_direction(&seed), away * size));
    vec3_store(settings.target, vec3_add(box_centre(bounds), random_in_cube(&seed, size / 20)));
    octray_camera camera;
    octray_error error;
    assert_ok(octray_camera_init(&camera, &settings, &error), error);
    octray_camera_rays(&camera, 0, COUNT, rays);
    for (size_t i = 0; i < COUNT; i += 5) {
        rays[i].min_distance = size * random_between(&seed, away - 0.5, away);
        rays[i].max_distance = size * random_between(&seed, away, away + 0.5);
    }
}

static octray_cull cull_for(uint64_t seed) {
    return seed % 5 == 1 ? OCTRAY_CULL_BACK : seed % 5 == 3 ? OCTRAY_CULL_FRONT : OCTRAY_CULL_NONE;
}

TEST(camera_rays_get_the_answers_that_they_would_alone) {
    static octray_ray rays[COUNT];
    size_t in_packets = 0, total = 0;
    uint64_t seed = 0;
    FOR_EACH_PLACING(at) {
        octray_mesh mesh = (at - placings) % 2
                               ? shape_ball_and_rods()
                               : shape_joined(shape_ball(20, 0.05, 1), shape_soup(200, 0.4, 2));
        octray_model *model = model_of(shape_moved(mesh, at->scale, at->offset));
        octray_view view = view_of(model);
        for (int shot = 0; shot < 12; shot++, total += COUNT) {
            if (shot == 6)
                view.transform =
                    transform_of((vec3){-2, 1, 0.5}, (double[]){1, 2, 3, 4}, at->offset);
            photograph(&view, seed++, rays);
            in_packets += check_as_if_alone(
                view, (octray_batch){.rays = rays, .count = COUNT, .cull = cull_for(seed)});
        }
        octray_model_destroy(model);
    }
    require(in_packets > total / 2, "packets took only %zu of %zu rays", in_packets, total);
}

TEST(a_grid_of_rays_on_edges_and_twin_sheets_gets_them_too) {
    octray_model *model = model_of(shape_joined(shape_terrain(40, 3), shape_terrain(20, 1.5)));
    octray_model *twins = model_of(shape_joined(shape_terrain(40, 3), shape_terrain(40, 3)));
    static octray_ray rays[COUNT];
    static bool has_target[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        size_t row = i / WIDTH;
        rays[i] =
            ray_from((vec3){i % WIDTH / 4.0 - 2, 9, row / 3.0}, (vec3){0, -9, i % 2 ? 0 : -0.0});
        has_target[i] = i % 3 == 0;
    }
    octray_batch batch = {.rays = rays, .count = COUNT, .has_target = has_target};
    assert_true(check_as_if_alone(view_of(model), batch) > COUNT / 4);
    assert_true(check_as_if_alone(view_of(twins), batch) > COUNT / 4);
    octray_model_destroy(model);
    octray_model_destroy(twins);
}

/* Overlapping instances: turned, stretched and mirrored ones, twins, and twins a hair apart. */
static octray_scene *crowd_of(const octray_model *model, double size, vec3 offset, uint64_t seed) {
    octray_instance instances[12];
    for (size_t i = 0; i < 8; i++) {
        vec3 turn = random_direction(&seed), scale = {i % 3 ? 1 : -1, 1, i % 4 ? 1 : 0.3};
        instances[i] = (octray_instance){
            model, transform_of(scale, i % 2 ? (double[]){turn.x, turn.y, turn.z, 1} : NULL,
                                vec3_add(offset, random_in_cube(&seed, size)))};
    }
    for (size_t i = 8; i < 12; i++) {
        instances[i] = instances[i - 8];
        instances[i].transform.position[i % 3] += size * (double[]){0, 1e-15, 1e-9, 1e-6}[i - 8];
    }
    octray_error error;
    octray_scene *scene = octray_scene_create(instances, 12, NULL, &error);
    assert_ok(scene, error);
    return scene;
}

TEST(so_do_camera_rays_in_a_scene) {
    static octray_ray rays[COUNT];
    size_t in_packets = 0, total = 0;
    uint64_t seed = 0;
    FOR_EACH_PLACING(at) {
        octray_model *model = model_of(shape_moved(shape_ball(8, 0.05, 1), at->scale, (vec3){0}));
        for (int shot = 0; shot < 9; shot++, total += COUNT) {
            octray_scene *scene = crowd_of(model, 2 * at->scale, at->offset, seed);
            octray_view view;
            octray_view_init(&view, scene);
            octray_error error;
            if (shot % 2)
                assert_ok(octray_view_hide_instance(&view, seed % 12, NULL, &error), error);
            if (shot >= 6)
                view.transform =
                    transform_of((vec3){-2, 1, 0.5}, (double[]){1, 2, 3, 4}, at->offset);
            photograph(&view, seed++, rays);
            in_packets += check_as_if_alone(
                view, (octray_batch){.rays = rays, .count = COUNT, .cull = cull_for(seed)});
            octray_view_finish(&view, NULL);
            octray_scene_destroy(scene);
        }
        octray_model_destroy(model);
    }
    require(in_packets > total / 2, "packets took only %zu of %zu rays", in_packets, total);
}

static octray_mesh ball_and_debris(void) {
    return shape_joined(shape_ball(10, 0.05, 1), shape_soup(60, 0.6, 2));
}

static void check_photographs(test_world *world) {
    static octray_ray rays[COUNT];
    photograph(&world->view, 1, rays);
    assert_true(check_as_if_alone(world->view, (octray_batch){.rays = rays, .count = COUNT}) > 0);
}

TEST(so_do_they_with_groups_left_out) {
    for_each_world(ball_and_debris, check_photographs);
}

/* The nearest of all crossings whose plane holds neither end. */
static int32_t first_not_own(const octray_view *view, octray_batch one) {
    octray_crossings all = {0};
    octray_error error;
    one.skip_self = false;
    assert_ok(octray_cast_all(view, &one, SIZE_MAX, &all, &error), error);
    vec3 origin = vec3_load(one.rays->origin);
    vec3 ends[2] = {origin, vec3_mul_add(origin, vec3_load(one.rays->direction), *one.has_target)};
    int32_t first = -1;
    for (size_t i = all.count; i-- > 0;) {
        octray_spot at = all.items[i].spot;
        if (!lies_in_plane(view, at.instance, at.triangle, ends[0], one.tolerance) &&
            !lies_in_plane(view, at.instance, at.triangle, ends[1], one.tolerance))
            first = at.triangle;
    }
    octray_free(NULL, all.items);
    return first;
}

/* Rays through points of a triangle, some at a grazing angle. They begin, or else end, at heights
 * on both sides of the tolerance. */
static void check_skip_self(test_world *world) {
    enum {
        RAYS = 256
    };
    octray_ray rays[RAYS];
    bool has_target[RAYS];
    uint64_t seed = 1;
    size_t in_packets = 0;
    for (size_t round = 0; round < 8; round++) {
        triangle3 t = world->triangles[round * 37 % world->triangle_count].corners;
        vec3 normal = vec3_normalize(triangle_cross(t));
        vec3 way =
            vec3_mul_add(vec3_normalize(vec3_sub(t.b, t.a)), normal, round % 4 < 2 ? 1 : 0.01);
        for (size_t i = 0; i < RAYS; i++) {
            vec3 on = triangle_point(t, 0.1 + 0.4 * (double)i / RAYS, 0.3);
            vec3 gap = vec3_scale(way, world->size * pow(10, random_between(&seed, -9, -2)));
            vec3 far = vec3_scale(way, world->size / 8);
            has_target[i] = round % 2;
            rays[i] = has_target[i] ? ray_from(vec3_sub(on, far), vec3_add(far, gap))
                                    : ray_from(vec3_sub(on, gap), way);
        }
        octray_batch batch = {rays, RAYS, has_target, .skip_self = true,
                              .tolerance = round < 4 ? 0 : 1e-4 * world->size};
        batch.has_target = round % 2 ? has_target : NULL;
        in_packets += check_as_if_alone(world->view, batch);
        for (size_t i = 0; i < RAYS; i++) {
            octray_batch one = batch_slice(&batch, i, 1);
            int32_t found = cast_one(world->view, one, rays[i]).spot.triangle;
            one.has_target = has_target + i;
            assert_int_equal(found, first_not_own(&world->view, one));
        }
    }
    assert_true(in_packets > RAYS);
}

TEST(skip_self_drops_just_the_planes_that_hold_an_end) {
    for_each_world(ball_and_debris, check_skip_self);
}

/* Whatever the rows' length, and wherever in a row the batch begins. */
TEST(tiles_list_each_ray_once_and_join_neighbouring_rows) {
    octray_model *model = model_of(shape_cube());
    octray_view view = view_of(model);
    static octray_ray rays[COUNT];
    static uint16_t order[COUNT];
    for (size_t width = 24; width < COUNT / 2; width += 1 + width / 3) {
        for (size_t i = 0; i < COUNT; i++) {
            size_t row = (i + width / 3) / width, column = (i + width / 3) % width;
            rays[i] = ray_from((vec3){0, 0, -2}, (vec3){1e-3 * column, 1e-3 * row, 1});
        }
        order_in_tiles(&view, &(octray_batch){.rays = rays, .count = COUNT}, order);
        assert_int_equal(order[1], width);
        bool seen[COUNT] = {0};
        for (size_t i = 0; i < COUNT; i++) {
            assert_true(order[i] < COUNT && !seen[order[i]]);
            seen[order[i]] = true;
        }
    }
    octray_model_destroy(model);
}

TEST(a_bad_ray_does_not_spoil_its_neighbours) {
    octray_model *model = model_of(shape_ball(12, 0, 1));
    octray_view view = view_of(model);
    static octray_ray rays[COUNT];
    photograph(&view, 1, rays);
    const double faults[] = {NAN, INFINITY, -INFINITY, 0, 1e300};
    for (size_t i = 0; i < 30; i++) {
        octray_ray *ray = &rays[i * 59];
        (i % 2 ? ray->origin : ray->direction)[i / 2 % 3] = faults[i / 6];
    }
    assert_true(check_as_if_alone(view, (octray_batch){.rays = rays, .count = COUNT}) > 0);
    octray_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(camera_rays_get_the_answers_that_they_would_alone),
        cmocka_unit_test(a_grid_of_rays_on_edges_and_twin_sheets_gets_them_too),
        cmocka_unit_test(so_do_camera_rays_in_a_scene),
        cmocka_unit_test(so_do_they_with_groups_left_out),
        cmocka_unit_test(skip_self_drops_just_the_planes_that_hold_an_end),
        cmocka_unit_test(tiles_list_each_ray_once_and_join_neighbouring_rows),
        cmocka_unit_test(a_bad_ray_does_not_spoil_its_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
