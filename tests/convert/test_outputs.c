/* The readers trust nothing that the converter gives them, and can do without one. */
#include <string.h>

#include "convert/outputs.h"
#include "octray/formats.h"
#include "support/check.h"
#include "support/hosts.h"

static sample_file (*const samples[])(void) = {model_output, primitives_output};

/* The count of triangles, which is 0 after an error. */
static size_t triangles_in(const sample_file *sample, test_host *host, octray_error *error) {
    octray_mesh mesh;
    const char *fault = read_output(&mesh, sample->bytes, sample->size, &host->host, error);
    size_t count = mesh.triangle_count;
    octray_mesh_finish(&mesh, &host->host);
    require(!fault && host->held == 0, "%s: %s", sample->name, fault ? fault : "memory is held");
    return count;
}

TEST(a_model_of_the_first_version_is_read) {
    sample_file sample = model_output();
    octray_mesh mesh;
    octray_error error;
    assert_null(read_output(&mesh, sample.bytes, sample.size, NULL, &error));
    assert_ok(mesh.triangle_count == 4, error);
    assert_true(mesh.unit == 0.01 && mesh.up[2] == 1 && mesh.positions[5][0] == 4);
    assert_memory_equal(mesh.triangles, ((uint32_t[]){0, 1, 2, 0, 2, 3, 4, 7, 6, 4, 6, 5}), 48);
    assert_memory_equal(octray_corner_values(&mesh, &mesh.uvs, 2, 3, 2), ((float[]){1, 1}), 8);
    assert_memory_equal(octray_corner_values(&mesh, &mesh.uvs1, 2, 3, 2), ((float[]){0.75F, 1}), 8);
    assert_null(octray_corner_values(&mesh, &mesh.uvs1, 2, 2, 1));
    assert_true(octray_corner_values(&mesh, &mesh.normals, 3, 2, 0)[2] == 1);
    assert_memory_equal(mesh.materials.triangle_materials, ((int32_t[]){0, 0, -1, -1}), 16);
    const octray_material *leaf = mesh.materials.items;
    assert_true(leaf->alpha_mode == OCTRAY_ALPHA_MASK && !leaf->opacity.is_set);
    assert_true(leaf->factor[0] == 1 && leaf->color.uv_set == 1);
    assert_true(leaf->color.wrap[0] == OCTRAY_WRAP_CLAMP &&
                leaf->color.wrap[1] == OCTRAY_WRAP_MIRROR);
    assert_memory_equal(leaf->color.transform, ((double[]){2, 0, 0.5, 0, -3, 0.75}), 48);
    assert_string_equal(mesh.warnings[0], "mind");
    octray_mesh_finish(&mesh, NULL);
}

TEST(primitives_of_the_first_version_are_read) {
    sample_file sample = primitives_output();
    octray_mesh mesh;
    octray_error error;
    assert_null(read_output(&mesh, sample.bytes, sample.size, NULL, &error));
    assert_ok(mesh.triangle_count == 1, error);
    assert_true(mesh.positions[mesh.triangles[0][0]][1] == 1);
    assert_near(octray_corner_values(&mesh, &mesh.colors, 4, 0, 2)[1], 0.2, 1e-7);
    octray_mesh_finish(&mesh, NULL);
}

TEST(an_attribute_wider_than_gltf_allows_is_an_error) {
    /* Three points, each of twelve bytes in place of three floats. */
    sample_file sample = primitives_output();
    memcpy(sample.bytes + sample.size - 36 - 12, (uint32_t[]){1, 12}, 8);
    test_host host;
    test_host_init(&host, 1);
    octray_error error;
    assert_int_equal(triangles_in(&sample, &host, &error), 0);
    assert_non_null(strstr(error.message, "12 components"));
}

TEST(an_output_cut_at_any_byte_is_an_error) {
    test_host host;
    test_host_init(&host, 1);
    octray_error error;
    for (size_t i = 0; i < 2; i++)
        for (sample_file sample = samples[i](); sample.size-- > 0;) {
            assert_int_equal(triangles_in(&sample, &host, &error), 0);
            assert_int_equal(error.kind, OCTRAY_INVALID);
        }
}

TEST(any_changed_byte_gives_a_sound_mesh_or_an_error_in_little_memory) {
    test_host host;
    test_host_init(&host, 1);
    octray_error error;
    for (size_t i = 0; i < 2; i++) {
        sample_file sample = samples[i]();
        for (size_t at = 0; at < sample.size; at++)
            for (int step = 0; step < 256; step++) {
                sample.bytes[at]++;
                triangles_in(&sample, &host, &error);
            }
        assert_int_equal(triangles_in(&sample, &host, &error), sample.triangle_count);
    }
    assert_in_range(host.peak, 1, 1 << 20);
}

TEST(each_refused_allocation_is_reported_as_such) {
    for (size_t i = 0; i < 2; i++) {
        sample_file sample = samples[i]();
        test_host host;
        octray_error error;
        for (size_t refused = 1, count = 0; count == 0; refused++) {
            test_host_init(&host, 1);
            host.refused = refused;
            count = triangles_in(&sample, &host, &error);
            assert_true(count > 0 ? host.reservations < refused : error.kind == OCTRAY_NO_MEMORY);
        }
    }
}

TEST(the_library_says_that_these_formats_need_the_daemon) {
    const char *const files[] = {"; FBX 7.4.0\n", "<COLLADA>", "DRACO\2\2", draco_gltf};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        octray_mesh mesh;
        octray_error error;
        const char *format;
        assert_false(octray_mesh_read(&mesh, &format, files[i], strlen(files[i]), 9, NULL, &error));
        assert_int_equal(error.kind, OCTRAY_UNSUPPORTED);
        assert_non_null(strstr(error.message, "only the daemon reads"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_of_the_first_version_is_read),
        cmocka_unit_test(primitives_of_the_first_version_are_read),
        cmocka_unit_test(an_attribute_wider_than_gltf_allows_is_an_error),
        cmocka_unit_test(an_output_cut_at_any_byte_is_an_error),
        cmocka_unit_test(any_changed_byte_gives_a_sound_mesh_or_an_error_in_little_memory),
        cmocka_unit_test(each_refused_allocation_is_reported_as_such),
        cmocka_unit_test(the_library_says_that_these_formats_need_the_daemon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
