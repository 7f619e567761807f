/* Textures and cut-outs, against a sampler written straight from the OpenGL specification. Here a
 * picture's file is its bare pixels. */
#include <string.h>

#include "geometry/rays/cast.h"
#include "geometry/rays/tiles.h"
#include "math/box.h"
#include "math/srgb.h"
#include "octray/camera.h"
#include "octray/nearest.h"
#include "octray/occlusion.h"
#include "octray/surface.h"
#include "support/check.h"
#include "support/hosts.h"
#include "support/rays.h"
#include "support/shapes.h"
#include "support/worlds.h"

enum {
    MASK_PICTURE,
    GREY_PICTURE,
    PHOTO_PICTURE, /* with no alpha */
    ATLAS_PICTURE, /* opaque in its left half */
    PICTURE_COUNT,
    MATERIAL_COUNT = 24,
    SIDE = 40,
    RAY_COUNT = SIDE * SIDE,
};

static void *zeros(size_t count, size_t size) {
    octray_error error;
    void *block = octray_allocate_zeroed(NULL, count, size, &error);
    assert_ok(block, error);
    return block;
}

typedef struct decoder_log {
    octray_decoding outcomes[PICTURE_COUNT];
    size_t decodes[PICTURE_COUNT], warnings[PICTURE_COUNT];
} decoder_log;

/* A picture's name is one digit: its index. */
static octray_decoding copy_pixels(void *context, const octray_picture *picture,
                                   octray_raster *raster, const octray_host *host,
                                   octray_error *error) {
    decoder_log *log = context;
    size_t index = (size_t)(picture->name[0] - '0');
    log->decodes[index]++;
    octray_error_set(error, OCTRAY_MALFORMED, "smudged");
    if (log->outcomes[index] != OCTRAY_DECODED)
        return log->outcomes[index];
    void *block = octray_allocate(host, picture->file_size, 1, error);
    if (!block)
        return OCTRAY_DECODING_FAILED;
    memcpy(block, picture->file, picture->file_size);
    *raster = (octray_raster){block, block, picture->width, picture->height};
    return OCTRAY_DECODED;
}

static void count_warning(void *context, const octray_picture *picture, const char *reason) {
    assert_string_equal(reason, "smudged");
    ((decoder_log *)context)->warnings[picture->name[0] - '0']++;
}

static octray_decoder decoder_for(decoder_log *log) {
    return (octray_decoder){log, copy_pixels, count_warning};
}

static void prepare_alpha(octray_view *view, decoder_log *log) {
    octray_error error;
    octray_decoder decoder = decoder_for(log);
    assert_ok(octray_view_prepare_alpha(view, &decoder, NULL, &error), error);
}

static void prepare_albedo(const octray_view *view, decoder_log *log) {
    octray_error error;
    octray_decoder decoder = decoder_for(log);
    assert_ok(octray_surface_prepare_albedo(view, &decoder, NULL, &error), error);
}

static octray_picture random_picture(size_t index, uint32_t width, uint32_t height) {
    octray_picture picture = {zeros(2, 1),
                              zeros((size_t)width * height, 4),
                              (size_t)width * height * 4,
                              width,
                              height,
                              index == MASK_PICTURE || index == ATLAS_PICTURE};
    picture.name[0] = (char)('0' + index);
    uint8_t(*pixels)[4] = picture.file;
    uint64_t seed = index;
    for (size_t i = 0; i < (size_t)width * height; i++) {
        for (size_t channel = 0; channel < 4; channel++)
            pixels[i][channel] = (uint8_t)random_between(&seed, 0, 256);
        if (index == GREY_PICTURE)
            pixels[i][1] = pixels[i][2] = pixels[i][0];
        if (!picture.has_alpha || (index == ATLAS_PICTURE && i % width <= width / 2))
            pixels[i][3] = UINT8_MAX;
    }
    return picture;
}

static octray_texture texture_of(uint32_t picture) {
    return (octray_texture){true, .picture = picture, .transform = {{1, 0, 0}, {0, 1, 0}}};
}

static octray_material mask_of(octray_texture color) {
    return (octray_material){
        NULL, {1, 1, 1, 1}, color, .alpha_mode = OCTRAY_ALPHA_MASK, .alpha_cutoff = 0.5F};
}

static octray_attribute random_attribute(size_t count, size_t width, double low, double high,
                                         uint64_t *seed) {
    octray_attribute attribute = {zeros(count * width, sizeof(float)), count, NULL};
    for (size_t i = 0; i < count * width; i++)
        attribute.values[i] = (float)random_between(seed, low, high);
    return attribute;
}

/* Gives it random UVs, the pictures, and `material` on every triangle. */
static octray_mesh dressed(octray_mesh mesh, octray_material material) {
    uint64_t seed = 1;
    mesh.uvs = random_attribute(mesh.vertex_count, 2, 0, 1, &seed);
    mesh.materials = (octray_materials){zeros(MATERIAL_COUNT, sizeof material), MATERIAL_COUNT,
                                        zeros(PICTURE_COUNT, sizeof(octray_picture)), PICTURE_COUNT,
                                        zeros(mesh.triangle_count, sizeof(int32_t))};
    static const uint32_t sizes[PICTURE_COUNT][2] = {{7, 5}, {1, 9}, {4, 4}, {100, 67}};
    for (size_t i = 0; i < PICTURE_COUNT; i++)
        mesh.materials.pictures[i] = random_picture(i, sizes[i][0], sizes[i][1]);
    mesh.materials.items[0] = material;
    return mesh;
}

static octray_texture random_texture(uint32_t picture, size_t kind, uint64_t *seed) {
    octray_texture texture = {true, kind % 2, picture, kind / 2 % 2,
                              .wrap = {kind % 3, kind / 3 % 3}};
    double spread = picture == ATLAS_PICTURE ? 0.15 : 2;
    for (size_t i = 0; i < 6; i++)
        texture.transform[i / 3][i % 3] =
            i % 3 == 2 ? random_between(seed, -1, 2) : random_between(seed, -spread, spread);
    return texture;
}

/* Every filter, wrap mode, UV set and source of alpha, among triangles that are solid. */
static octray_mesh motley(octray_mesh mesh) {
    uint64_t seed = 2;
    mesh = dressed(mesh, mask_of(texture_of(MASK_PICTURE)));
    mesh.uvs1 = random_attribute(mesh.vertex_count, 2, -1, 1, &seed);
    mesh.colors = random_attribute(mesh.vertex_count, 4, 0.6, 1, &seed);
    for (size_t i = 1; i < MATERIAL_COUNT; i++) {
        octray_material *material = &mesh.materials.items[i];
        uint32_t picture = i % 5 == 0 ? PHOTO_PICTURE : i < 12 ? MASK_PICTURE : ATLAS_PICTURE;
        *material = mask_of(random_texture(picture, i, &seed));
        if (i % 7 == 3)
            material->opacity = random_texture(i % 2 ? GREY_PICTURE : MASK_PICTURE, i + 1, &seed);
        for (size_t channel = 0; channel < 4; channel++)
            material->factor[channel] = (float)random_between(&seed, 0.6, 1);
        material->alpha_cutoff = (float)random_between(&seed, 0.2, 0.6);
    }
    mesh.materials.items[1].alpha_mode = OCTRAY_ALPHA_OPAQUE;
    mesh.materials.items[2].alpha_mode = OCTRAY_ALPHA_BLEND;
    for (size_t i = 0; i < mesh.triangle_count; i++)
        mesh.materials.triangle_materials[i] = (int32_t)(i % (MATERIAL_COUNT + 3)) - 1;
    for (size_t i = 0; i < mesh.triangle_count; i++)
        if (mesh.materials.triangle_materials[i] >= MATERIAL_COUNT)
            mesh.materials.triangle_materials[i] = -1;
    return mesh;
}

static octray_mesh thicket(void) {
    return motley(shape_joined(shape_ball(8, 0.05, 1), shape_soup(150, 0.7, 2)));
}

static double true_linear(double value) {
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double true_value(const octray_mesh *mesh, const octray_attribute *attribute, size_t width,
                         size_t index, octray_spot spot) {
    const uint32_t *corners = mesh->triangles[spot.triangle];
    return (1 - spot.u - spot.v) * attribute->values[corners[0] * width + index] +
           spot.u * attribute->values[corners[1] * width + index] +
           spot.v * attribute->values[corners[2] * width + index];
}

static long true_wrap(long texel, long size, octray_wrap wrap) {
    long period = wrap == OCTRAY_WRAP_MIRROR ? 2 * size : size;
    long within = (texel % period + period) % period;
    if (wrap == OCTRAY_WRAP_CLAMP)
        return texel < 0 ? 0 : texel < size ? texel : size - 1;
    return within < size ? within : period - 1 - within;
}

static double true_sample(const octray_mesh *mesh, const octray_texture *texture, size_t channel,
                          bool is_srgb, octray_spot spot) {
    const octray_picture *picture = &mesh->materials.pictures[texture->picture];
    const octray_attribute *uvs = texture->uv_set ? &mesh->uvs1 : &mesh->uvs;
    double u = true_value(mesh, uvs, 2, 0, spot), v = true_value(mesh, uvs, 2, 1, spot), sum = 0;
    const double(*m)[3] = texture->transform;
    double x = (m[0][0] * u + m[0][1] * v + m[0][2]) * picture->width - 0.5;
    double y = (m[1][0] * u + m[1][1] * v + m[1][2]) * picture->height - 0.5;
    if (texture->is_nearest) {
        x = floor(x + 0.5);
        y = floor(y + 0.5);
    }
    for (long row = (long)floor(y); row <= (long)floor(y) + 1; row++)
        for (long column = (long)floor(x); column <= (long)floor(x) + 1; column++) {
            long texel = true_wrap(row, picture->height, texture->wrap[1]) * picture->width +
                         true_wrap(column, picture->width, texture->wrap[0]);
            double value = ((const uint8_t(*)[4])picture->file)[texel][channel] / 255.0;
            sum += (1 - fabs(x - (double)column)) * (1 - fabs(y - (double)row)) *
                   (is_srgb ? true_linear(value) : value);
        }
    return sum;
}

static double true_alpha(const octray_mesh *mesh, const octray_material *material,
                         octray_spot spot) {
    const octray_texture *source = material->opacity.is_set ? &material->opacity : &material->color;
    bool is_grey = material->opacity.is_set && source->picture == GREY_PICTURE;
    return material->factor[3] * true_sample(mesh, source, is_grey ? 0 : 3, false, spot) *
           (mesh->colors.values ? true_value(mesh, &mesh->colors, 4, 3, spot) : 1);
}

static double true_solidity(const octray_view *view, octray_spot spot) {
    const octray_mesh *mesh = &view_model(view, (size_t)spot.instance)->mesh;
    if (view_hides_triangle(view, (size_t)spot.instance, (size_t)spot.triangle))
        return -1;
    int32_t index = mesh->materials.triangle_materials[spot.triangle];
    if (!view->alpha || index < 0 || mesh->materials.items[index].alpha_mode != OCTRAY_ALPHA_MASK)
        return 1;
    const octray_material *material = &mesh->materials.items[index];
    return true_alpha(mesh, material, spot) - material->alpha_cutoff;
}

TEST(the_srgb_curve_agrees_with_the_c_library) {
    for (int step = 0; step <= 100000; step++) {
        double value = step / 100000.0;
        assert_near(srgb_to_linear(value), true_linear(value), 1e-15);
        assert_near(srgb_from_linear(value),
                    value > 0.0031308 ? 1.055 * pow(value, 1 / 2.4) - 0.055 : 12.92 * value, 1e-15);
    }
    assert_true(srgb_from_linear(1) == 1 && srgb_to_linear(1) == 1);
}

static void check_albedo(const octray_view *view, octray_spot spot) {
    const octray_mesh *mesh = &view_model(view, 0)->mesh;
    double albedo[4], uv1[2];
    int32_t index;
    octray_surface_describe(
        view, &spot, 1,
        &(octray_surface_columns){.material = &index, .uv1 = &uv1, .albedo = &albedo});
    assert_int_equal(index, mesh->materials.triangle_materials[spot.triangle]);
    assert_near(uv1[1], true_value(mesh, &mesh->uvs1, 2, 1, spot), 1e-12);
    const octray_material *material = index < 0 ? NULL : &mesh->materials.items[index];
    for (size_t i = 0; i < 3; i++) {
        double light = true_value(mesh, &mesh->colors, 4, i, spot);
        light = mesh->colors_are_linear ? light : true_linear(light);
        if (material)
            light *= material->factor[i] * true_sample(mesh, &material->color, i, true, spot);
        assert_near(true_linear(albedo[i]), light, 1e-8);
    }
    double alpha = !material ? true_value(mesh, &mesh->colors, 4, 3, spot)
                   : material->alpha_mode == OCTRAY_ALPHA_OPAQUE ? 1
                                                                 : true_alpha(mesh, material, spot);
    assert_near(albedo[3], alpha, 1e-11);
}

TEST(albedo_is_factor_texture_and_vertex_colour_in_linear_light) {
    for (int is_linear = 0; is_linear < 2; is_linear++) {
        octray_mesh mesh = thicket();
        mesh.colors_are_linear = is_linear;
        double triangle_count = (double)mesh.triangle_count;
        octray_model *model = model_of(mesh);
        octray_view view = view_of(model);
        prepare_albedo(&view, &(decoder_log){0});
        uint64_t seed = 3;
        for (int round = 0; round < 20000; round++) {
            double u = random_between(&seed, 0, 1), v = random_between(&seed, 0, 1 - u);
            check_albedo(&view,
                         (octray_spot){0, (int32_t)random_between(&seed, 0, triangle_count), u, v});
        }
        octray_model_destroy(model);
    }
}

static void photograph(const test_world *world, octray_ray rays[RAY_COUNT]) {
    octray_camera_settings settings = {.width = SIDE, .height = SIDE, .fov = 4};
    vec3_store(settings.target, box_centre(world->bounds));
    vec3_store(settings.position,
               vec3_mul_add(box_centre(world->bounds), (vec3){0.2, 0.3, 0.9}, world->size));
    octray_camera camera;
    octray_error error;
    assert_ok(octray_camera_init(&camera, &settings, &error), error);
    octray_camera_rays(&camera, 0, RAY_COUNT, rays);
}

static void check_world_rays(test_world *world) {
    prepare_alpha(&world->view, &(decoder_log){0});
    assert_true(world->view.alpha);
    double tolerance = 1e-9 * world->size + 1e4 * world->rounding;
    octray_ray *rays = random_rays(&world->view, RAY_COUNT, 4);
    octray_batch batch = {rays, RAY_COUNT, .skip_self = world->view.hidden_parts != NULL};
    assert_true(check_rays_through(world->view, batch, tolerance, true_solidity) > RAY_COUNT / 20);
    photograph(world, rays);
    for (batch.cull = OCTRAY_CULL_NONE; batch.cull <= OCTRAY_CULL_BACK; batch.cull++)
        assert_true(check_rays_through(world->view, batch, tolerance, true_solidity) > 0);
    world->view.alpha = false;
    assert_true(check_rays_through(world->view, (octray_batch){rays, .count = RAY_COUNT}, tolerance,
                                   true_solidity) > 0);
    free(rays);
}

TEST(rays_of_every_mode_pass_through_holes_and_nowhere_else) {
    for_each_world(thicket, check_world_rays);
}

static void check_world_occlusion(test_world *world) {
    enum {
        SAMPLES = 300
    };
    prepare_alpha(&world->view, &(decoder_log){0});
    uint64_t seed = 5;
    double directions[SAMPLES][3];
    for (size_t i = 0; i < SAMPLES; i++)
        vec3_store(directions[i], random_direction(&seed));
    for (int round = 0; round < 6; round++) {
        octray_sky sky = {SAMPLES, round % 2 ? world->size / 8 : INFINITY,
                          .directions = directions};
        vec3 point = world_random_point(world, 0.05, &seed), normal = random_direction(&seed);
        double blocked = 0, doubts = 0, occlusion, first = NAN;
        for (size_t i = 0; i < SAMPLES; i++) {
            octray_ray ray = ray_from(point, vec3_load(directions[i]));
            ray.max_distance = sky.max_distance;
            ray_truth truth =
                brute_force_through(&world->view, &ray, OCTRAY_CULL_NONE, true_solidity);
            blocked += truth.count > 0 || vec3_dot(normal, vec3_load(directions[i])) < 0;
            doubts += truth.doubtful;
        }
        octray_sensor sensor = {{point.x, point.y, point.z}, {normal.x, normal.y, normal.z}};
        octray_error error;
        FOR_EACH_KERNEL(world->view) {
            assert_ok(
                octray_occlude(&world->view, &sky, &sensor, 1, &occlusion, NULL, NULL, &error),
                error);
            assert_near(occlusion * SAMPLES, blocked, doubts + 1e-9);
            first = isnan(first) ? occlusion : first;
            assert_true(occlusion == first);
        }
    }
}

TEST(so_do_the_rays_of_occlusion) {
    for_each_world(thicket, check_world_occlusion);
}

TEST(no_ray_slips_between_cut_outs_where_they_are_solid) {
    octray_material material = mask_of(texture_of(ATLAS_PICTURE));
    material.alpha_cutoff = 1;
    /* Just short of the atlas's holes, where nothing but the exact place can tell. */
    material.color.transform[0][0] = 0.004;
    material.color.transform[0][2] = 0.499;
    octray_model *model = model_of(dressed(shape_ball(12, 0.1, 6), material));
    octray_view view = view_of(model);
    prepare_alpha(&view, &(decoder_log){0});
    assert_true(view.alpha);
    size_t count;
    octray_ray *rays = awkward_rays(&view, (vec3){0.01, 0.02, 0.03}, &count);
    for (size_t i = 0; i < count; i++) {
        assert_true(cast_one(view, (octray_batch){0}, rays[i]).spot.triangle >= 0);
        assert_int_equal(count_one(view, rays[i]), 1);
    }
    free(rays);
    octray_model_destroy(model);
}

TEST(packets_go_on_beside_a_few_cut_outs) {
    octray_mesh mesh = dressed(shape_terrain(SIDE, 1), mask_of(texture_of(MASK_PICTURE)));
    for (size_t i = 0; i < mesh.triangle_count; i++)
        mesh.materials.triangle_materials[i] = i % 20 ? -1 : 0;
    octray_model *model = model_of(mesh);
    octray_view view = view_of(model);
    prepare_alpha(&view, &(decoder_log){0});
    static octray_ray rays[RAY_COUNT];
    for (size_t i = 0; i < RAY_COUNT; i++) {
        size_t row = i / SIDE;
        rays[i] = ray_from((vec3){i % SIDE / 4.1 + 0.1, 9, row / 4.3 + 0.2}, (vec3){0, -1, 0});
    }
    octray_batch batch = {rays, .count = RAY_COUNT};
    static bool hits[RAY_COUNT];
    static uint16_t order[RAY_COUNT];
    order_in_tiles(&view, &batch, order);
    view_tree root;
    view_enter_root(&view, &root);
    size_t left = KERNEL_FOR(view.isa, cast_packets)(&(cast){&view, &batch, CAST_ANY, .hits = hits},
                                                     &root, order);
    assert_true(view.alpha && left < RAY_COUNT / 10);
    assert_in_range(check_rays_through(view, batch, 1e-10, true_solidity), RAY_COUNT * 0.9,
                    RAY_COUNT - 1);
    octray_model_destroy(model);
}

TEST(inside_and_nearest_points_take_no_notice_of_holes) {
    octray_material material = mask_of((octray_texture){0});
    material.factor[3] = 0;
    octray_model *model = model_of(dressed(shape_cube(), material));
    octray_view view = view_of(model);
    prepare_alpha(&view, &(decoder_log){0});
    const double point[3] = {0.4, 0.25, 0.6};
    assert_int_equal(count_one(view, ray_from(vec3_load(point), (vec3){1, 2, 3})), 0);

    octray_error error;
    octray_winding *winding = octray_winding_create(&view, NULL, &error);
    assert_ok(winding, error);
    bool inside;
    octray_find_inside(winding, &point, 1, &inside, NULL);
    assert_true(inside);
    octray_spot spot;
    double distance;
    octray_find_nearest(&view, &point, 1, INFINITY, &spot, &distance, NULL);
    assert_near(distance, 0.25, 1e-15);
    octray_winding_destroy(winding, NULL);
    octray_model_destroy(model);
}

TEST(a_picture_is_decoded_once_and_only_when_it_is_needed) {
    octray_mesh mesh = dressed(shape_cube(), mask_of(texture_of(PHOTO_PICTURE)));
    mesh.materials.items[1] = mask_of(texture_of(MASK_PICTURE));
    mesh.materials.items[2] = mask_of(texture_of(ATLAS_PICTURE)); /* of no triangle */
    mesh.materials.triangle_materials[5] = 1;
    octray_model *model = model_of(mesh);
    octray_view view = view_of(model);
    decoder_log log = {0};
    assert_int_equal(octray_model_texture_bytes(model), 0);
    for (int round = 0; round < 2; round++)
        prepare_alpha(&view, &log);
    assert_memory_equal(log.decodes, (size_t[PICTURE_COUNT]){[MASK_PICTURE] = 1},
                        sizeof log.decodes);
    size_t bytes = octray_model_texture_bytes(model);
    assert_true(bytes >= model->mesh.materials.pictures[MASK_PICTURE].file_size);
    prepare_albedo(&view, &log);
    assert_memory_equal(log.decodes,
                        ((size_t[PICTURE_COUNT]){[MASK_PICTURE] = 1, [PHOTO_PICTURE] = 1}),
                        sizeof log.decodes);
    assert_true(octray_model_texture_bytes(model) > bytes);
    octray_model_destroy(model);
}

TEST(a_hidden_instance_has_nothing_decoded) {
    octray_model *model = model_of(dressed(shape_cube(), mask_of(texture_of(MASK_PICTURE))));
    octray_view view = view_of(model);
    octray_error error;
    assert_ok(octray_view_hide_instance(&view, 0, NULL, &error), error);
    prepare_alpha(&view, &(decoder_log){0});
    prepare_albedo(&view, &(decoder_log){0});
    assert_int_equal(octray_model_texture_bytes(model), 0);
    octray_view_finish(&view, NULL);
    octray_model_destroy(model);
}

TEST(a_mask_that_cannot_have_holes_leaves_rays_unfiltered) {
    octray_material materials[] = {mask_of(texture_of(PHOTO_PICTURE)),
                                   mask_of(texture_of(MASK_PICTURE)),
                                   mask_of(texture_of(ATLAS_PICTURE))};
    materials[1].alpha_cutoff = 0;
    materials[2].color.transform[0][0] = 0.3;
    materials[2].color.transform[0][2] = 2.1;
    for (size_t i = 0; i < 3; i++) {
        octray_model *model = model_of(dressed(shape_cube(), materials[i]));
        octray_view view = view_of(model);
        prepare_alpha(&view, &(decoder_log){0});
        assert_false(view.alpha);
        assert_int_equal(octray_model_texture_bytes(model) > 0, i == 2);
        octray_model_destroy(model);
    }
}

TEST(an_undecodable_picture_is_tried_once_and_then_counts_as_none) {
    octray_material material = mask_of(texture_of(MASK_PICTURE));
    material.opacity = texture_of(GREY_PICTURE);
    octray_model *model = model_of(dressed(shape_cube(), material));
    octray_model *plain = model_of(dressed(shape_cube(), mask_of(material.color)));
    octray_view view = view_of(model), expected = view_of(plain);
    decoder_log log = {.outcomes[GREY_PICTURE] = OCTRAY_DECODING_FAILED};
    octray_decoder decoder = decoder_for(&log);
    octray_error error;
    assert_false(octray_view_prepare_alpha(&view, &decoder, NULL, &error));

    log = (decoder_log){.outcomes[GREY_PICTURE] = OCTRAY_UNDECODABLE};
    for (int round = 0; round < 2; round++)
        prepare_alpha(&view, &log);
    assert_true(log.decodes[GREY_PICTURE] == 1 && log.warnings[GREY_PICTURE] == 2);
    prepare_alpha(&expected, &(decoder_log){0});
    octray_ray *rays = random_rays(&view, 200, 7);
    for (size_t i = 0; i < 200; i++)
        assert_int_equal(count_one(view, rays[i]),
                         brute_force_through(&expected, &rays[i], 0, true_solidity).count);
    free(rays);
    octray_model_destroy(model);
    octray_model_destroy(plain);
}

TEST(a_refusal_of_memory_fails_cleanly_and_a_later_try_works) {
    bool ok = false;
    for (size_t refused = 1; !ok; refused++) {
        octray_model *model = model_of(thicket());
        octray_view view = view_of(model);
        test_host host;
        test_host_init(&host, 2);
        host.refused = refused;
        decoder_log log = {0};
        octray_decoder decoder = decoder_for(&log);
        octray_error error;
        ok = octray_view_prepare_alpha(&view, &decoder, &host.host, &error);
        assert_true(ok ? refused > 1 : error.kind == OCTRAY_NO_MEMORY && !view.alpha);
        assert_ok(octray_view_prepare_alpha(&view, &decoder, &host.host, &error), error);
        assert_int_equal(host.held, octray_model_texture_bytes(model) +
                                        octray_block_size(model_cutouts(model)));
        octray_model_destroy(model);
    }
}

TEST(any_uv_gives_a_colour_and_one_that_is_not_finite_gives_no_texture) {
    static const float values[] = {3e38F, -3e38F, 1e10F, -1e-45F, 1, INFINITY, NAN};
    for (size_t kind = 0; kind < 6 * sizeof values / sizeof *values; kind++) {
        octray_material material = mask_of(texture_of(MASK_PICTURE));
        material.color.is_nearest = kind % 2;
        material.color.wrap[0] = material.color.wrap[1] = kind % 3;
        octray_mesh mesh = dressed(shape_square(), material);
        float value = mesh.uvs.values[0] = mesh.uvs.values[1] = values[kind / 6];
        octray_model *model = model_of(mesh);
        octray_view view = view_of(model);
        prepare_alpha(&view, &(decoder_log){0});
        for (int step = 0; step < 4; step++) {
            double albedo[4], place = step / 8.0;
            octray_surface_describe(&view, &(octray_spot){0, 0, place, place}, 1,
                                    &(octray_surface_columns){.albedo = &albedo});
            for (size_t i = 0; i < 4; i++)
                assert_true(isfinite(value) ? albedo[i] >= 0 && albedo[i] <= 1 : albedo[i] == 1);
            ray_hit hit = cast_one(view, (octray_batch){0},
                                   ray_from((vec3){2 * place, place, 1}, (vec3){0, 0, -1}));
            assert_int_equal(hit.spot.triangle >= 0, albedo[3] >= 0.5);
        }
        octray_model_destroy(model);
    }
}

TEST(a_material_or_picture_out_of_range_is_invalid) {
    static const char *const messages[] = {"triangle 3 uses material 24", "uses material -2",
                                           "material 0 uses picture 4", "unknown UV set"};
    for (size_t fault = 0; fault < 4; fault++) {
        octray_mesh mesh = dressed(shape_cube(), mask_of(texture_of(MASK_PICTURE)));
        mesh.materials.triangle_materials[3] = (int32_t[]){MATERIAL_COUNT, -2, 0, 0}[fault];
        mesh.materials.items[0].opacity = texture_of(fault == 2 ? PICTURE_COUNT : 0);
        mesh.materials.items[0].color.uv_set = fault == 3 ? 2 : 0;
        octray_error error;
        assert_null(octray_model_create(&mesh, NULL, &error));
        assert_int_equal(error.kind, OCTRAY_INVALID);
        assert_non_null(strstr(error.message, messages[fault]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_srgb_curve_agrees_with_the_c_library),
        cmocka_unit_test(albedo_is_factor_texture_and_vertex_colour_in_linear_light),
        cmocka_unit_test(rays_of_every_mode_pass_through_holes_and_nowhere_else),
        cmocka_unit_test(so_do_the_rays_of_occlusion),
        cmocka_unit_test(no_ray_slips_between_cut_outs_where_they_are_solid),
        cmocka_unit_test(packets_go_on_beside_a_few_cut_outs),
        cmocka_unit_test(inside_and_nearest_points_take_no_notice_of_holes),
        cmocka_unit_test(a_picture_is_decoded_once_and_only_when_it_is_needed),
        cmocka_unit_test(a_hidden_instance_has_nothing_decoded),
        cmocka_unit_test(a_mask_that_cannot_have_holes_leaves_rays_unfiltered),
        cmocka_unit_test(an_undecodable_picture_is_tried_once_and_then_counts_as_none),
        cmocka_unit_test(a_refusal_of_memory_fails_cleanly_and_a_later_try_works),
        cmocka_unit_test(any_uv_gives_a_colour_and_one_that_is_not_finite_gives_no_texture),
        cmocka_unit_test(a_material_or_picture_out_of_range_is_invalid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
