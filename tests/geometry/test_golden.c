/* Answers are pinned bit for bit, on every kernel and CPU. The other tests say that they are right;
 * this one says that they have not moved. Change a hash only with a line in the changelog. */
#include <inttypes.h>
#include <string.h>

#include "base/random.h"
#include "geometry/scene/view.h"
#include "octray/bake.h"
#include "octray/camera.h"
#include "octray/nearest.h"
#include "octray/occlusion.h"
#include "octray/scatter.h"
#include "support/check.h"
#include "support/rays.h"
#include "support/shapes.h"
#include "support/worlds.h"

enum {
    RAYS = 1024,
    POINTS = 128,
};

typedef uint64_t query_hasher(const test_world *world);

/* The sign of a NaN differs from CPU to CPU. */
static void hash_numbers(uint64_t *hash, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 1;
        if (!isnan(numbers[i]))
            memcpy(&bits, &numbers[i], sizeof bits);
        *hash = random_bits(*hash, bits);
    }
}

static void hash_spot(uint64_t *hash, octray_spot spot, double distance) {
    hash_numbers(hash, (double[]){spot.instance, spot.triangle, spot.u, spot.v, distance}, 5);
}

static void hash_batch(uint64_t *hash, const octray_view *view, octray_batch batch) {
    octray_spot spots[RAYS];
    double distances[RAYS];
    bool hits[RAYS];
    int32_t counts[RAYS];
    octray_cast_closest(view, &batch, spots, distances);
    octray_cast_any(view, &batch, hits);
    octray_cast_count(view, &batch, counts);
    for (size_t i = 0; i < batch.count; i++) {
        hash_spot(hash, spots[i], distances[i]);
        hash_numbers(hash, (double[]){hits[i], counts[i]}, 2);
    }
    octray_error error;
    octray_crossings all = {0};
    assert_ok(octray_cast_all(view, &batch, 3, &all, &error), error);
    for (size_t i = 0; i < all.count; i++)
        hash_spot(hash, all.items[i].spot, all.items[i].distance);
    octray_free(NULL, all.items);
}

static uint64_t hash_random_rays(const test_world *world) {
    uint64_t hash = 0;
    octray_ray *rays = random_rays(&world->view, RAYS, 1);
    hash_batch(&hash, &world->view, (octray_batch){rays, RAYS, .cull = OCTRAY_CULL_NONE});
    hash_batch(&hash, &world->view, (octray_batch){rays, RAYS / 4, .cull = OCTRAY_CULL_BACK});
    free(rays);
    return hash;
}

static uint64_t hash_camera_rays(const test_world *world) {
    octray_camera_settings settings = {.width = RAYS / 2, .height = 2, .fov = 0.1};
    vec3 centre = box_centre(world->bounds), away = {0.3, 0.4, 1};
    vec3_store(settings.target, centre);
    vec3_store(settings.position, vec3_mul_add(centre, away, world->size));
    octray_camera camera;
    octray_error error;
    assert_ok(octray_camera_init(&camera, &settings, &error), error);
    octray_ray rays[RAYS];
    octray_camera_rays(&camera, 0, RAYS, rays);
    uint64_t hash = 0;
    hash_batch(&hash, &world->view, (octray_batch){.rays = rays, .count = RAYS});
    return hash;
}

/* From points on the surface, through vertices. */
static uint64_t hash_surface_rays(const test_world *world) {
    octray_ray rays[POINTS];
    uint64_t hash = 0, seed = 2;
    for (size_t i = 0; i < POINTS; i++) {
        vec3 origin = world_random_point(world, 0, &seed);
        vec3 vertex = world->triangles[i * world->triangle_count / POINTS].corners.a;
        rays[i] = ray_from(origin, vec3_sub(vertex, origin));
    }
    hash_batch(&hash, &world->view, (octray_batch){rays, POINTS, .skip_self = true});
    return hash;
}

static uint64_t hash_occlusion(const test_world *world) {
    octray_sensor sensors[POINTS / 4];
    uint64_t hash = 0, seed = 3;
    for (size_t i = 0; i < POINTS / 4; i++) {
        vec3_store(sensors[i].point, world_random_point(world, i % 2 ? 0.1 : 0, &seed));
        vec3_store(sensors[i].normal, random_direction(&seed));
    }
    double directions[24][3], occlusion[POINTS / 4], bent[POINTS / 4][3];
    for (size_t i = 0; i < 24; i++)
        vec3_store(directions[i], random_direction(&seed));
    const octray_sky skies[] = {{.samples = 300, .max_distance = INFINITY, .seed = 7},
                                {24, world->size / 8, directions, .cosine = true}};
    octray_error error;
    for (size_t i = 0; i < 2; i++) {
        assert_ok(octray_occlude(&world->view, &skies[i], sensors, POINTS / 4, occlusion, bent,
                                 NULL, &error),
                  error);
        hash_numbers(&hash, occlusion, POINTS / 4);
        hash_numbers(&hash, (double *)bent, 3 * POINTS / 4);
    }
    return hash;
}

static uint64_t hash_nearest(const test_world *world) {
    double points[POINTS][3], distances[POINTS], windings[POINTS];
    uint64_t hash = 0, seed = 4;
    for (size_t i = 0; i < POINTS; i++)
        vec3_store(points[i], world_random_point(world, i % 2 ? 1 : 0.01, &seed));
    octray_spot spots[POINTS];
    octray_find_nearest(&world->view, points, POINTS, INFINITY, spots, distances, NULL);
    for (size_t i = 0; i < POINTS; i++)
        hash_spot(&hash, spots[i], distances[i]);
    octray_error error;
    octray_winding *winding = octray_winding_create(&world->view, NULL, &error);
    assert_ok(winding, error);
    octray_find_winding(winding, points, POINTS / 8, windings, NULL);
    hash_numbers(&hash, windings, POINTS / 8);
    octray_winding_destroy(winding, NULL);
    return hash;
}

static uint64_t hash_scatters(const test_world *world) {
    uint64_t hash = 0;
    for (int kind = 0; kind < 3; kind++) {
        octray_scatter_options options = octray_scatter_defaults();
        options.count = POINTS;
        options.exposed = kind == 1;
        options.even = kind == 2;
        octray_error error;
        octray_scatter *scatter = octray_scatter_create(&world->view, &options, NULL, &error);
        assert_ok(scatter, error);
        octray_spot spots[POINTS];
        int64_t ids[POINTS];
        assert_int_equal(octray_scatter_describe(scatter)->count, POINTS);
        octray_scatter_read(scatter, 0, POINTS, spots, ids);
        for (size_t i = 0; i < POINTS; i++)
            hash_spot(&hash, spots[i], (double)ids[i]);
        octray_scatter_destroy(scatter, NULL);
    }
    return hash;
}

static const struct {
    const char *name;
    query_hasher *hash;
    uint64_t expected;
} queries[] = {
    {"random rays", hash_random_rays, 0x823ae41a06a0406d},
    {"camera rays", hash_camera_rays, 0x5cca3b8ea37df484},
    {"surface rays", hash_surface_rays, 0x6c30f474c97211b0},
    {"occlusion", hash_occlusion, 0x559f8e03220d8377},
    {"nearest points", hash_nearest, 0x3db5dba36199f10c},
    {"scatters", hash_scatters, 0x74ecdbc4388b9d51},
};

enum {
    QUERY_COUNT = sizeof queries / sizeof *queries
};

static uint64_t hashes[OCTRAY_ISA_COUNT][QUERY_COUNT];

static void hash_world(test_world *world) {
    FOR_EACH_KERNEL(world->view) {
        uint64_t *row = hashes[world->view.isa];
        for (size_t i = 0; i < QUERY_COUNT; i++)
            row[i] = random_bits(row[i], queries[i].hash(world));
    }
}

/* Large enough for the builder to make several treelets. */
static octray_mesh rock_and_debris(void) {
    octray_mesh rock = shape_moved(shape_ball(42, 0.02, 1), 0.7, (vec3){0, 0, 0});
    return shape_joined(rock, shape_soup(200, 0.2, 2));
}

TEST(answers_keep_their_bits) {
    for_each_world(rock_and_debris, hash_world);
    size_t moved = 0;
    for (octray_isa isa = OCTRAY_PORTABLE; isa <= octray_isa_best(); isa++)
        for (size_t i = 0; i < QUERY_COUNT; i++)
            if (hashes[isa][i] != queries[i].expected) {
                print_error("%s on %s: 0x%016" PRIx64 "\n", queries[i].name, octray_isa_name(isa),
                            hashes[isa][i]);
                moved++;
            }
    assert_int_equal(moved, 0);
}

/* A dented ball that is wound inside out, with UVs that look at it from the side. */
static octray_model *mapped_ball(void) {
    octray_mesh mesh = shape_ball(6, 0.2, 1);
    octray_error error;
    mesh.uvs =
        (octray_attribute){octray_allocate(NULL, mesh.vertex_count, 2 * sizeof(float), &error),
                           .count = mesh.vertex_count};
    assert_ok(mesh.uvs.values, error);
    for (size_t i = 0; i < 2 * mesh.vertex_count; i++)
        mesh.uvs.values[i] = (float)(mesh.positions[i / 2][i % 2] / 3);
    for (size_t i = 0; i < mesh.vertex_count; i++)
        mesh.positions[i][2] = -mesh.positions[i][2];
    octray_model *model = octray_model_create(&mesh, NULL, &error);
    assert_ok(model, error);
    return model;
}

TEST(bakes_keep_their_bits) {
    static const octray_atlas atlas = {24, 16, .padding = 2};
    octray_model *model = mapped_ball();
    size_t corner_count = 3 * model->mesh.triangle_count, texel_count = atlas.width * atlas.height;
    size_t count = corner_count + 3 * texel_count;
    float *values = calloc(count, sizeof *values);
    octray_view view;
    octray_view_init(&view, octray_model_scene(model));
    FOR_EACH_KERNEL(view) {
        uint64_t hash = 0;
        for (octray_bake bake = {.samples = 6}; bake.map <= OCTRAY_BAKE_THICKNESS; bake.map++) {
            octray_bake_facts facts;
            octray_error error;
            memset(values + corner_count, 0, 3 * texel_count * sizeof *values);
            assert_ok(octray_bake_texture(&view, &bake, &atlas, values + corner_count, &facts, NULL,
                                          &error),
                      error);
            if (bake.map == OCTRAY_BAKE_OCCLUSION)
                assert_ok(octray_bake_corners(&view, &bake, values, &facts, NULL, &error), error);
            for (size_t i = 0; i < count; i++)
                hash_numbers(&hash, (double[]){values[i], facts.max_distance}, 2);
        }
        require(hash == 0xcb2179ffefd14693, "%s: 0x%016" PRIx64, octray_isa_name(view.isa), hash);
    }
    free(values);
    octray_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(answers_keep_their_bits),
                                       cmocka_unit_test(bakes_keep_their_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
