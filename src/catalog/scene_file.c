#include "catalog/scene_file.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as they are held");

static const char signature[] = "octray scene 1\n";

enum {
    MATRIX_NUMBERS = 12,
    HEAD_SIZE = sizeof signature + 2 * sizeof(uint32_t),
    INSTANCE_SIZE = sizeof(uint32_t) + MATRIX_NUMBERS * sizeof(double),
};

size_t scene_file_size(size_t mesh_count, size_t instance_count) {
    return HEAD_SIZE + mesh_count * CATALOG_ID_LENGTH + instance_count * INSTANCE_SIZE;
}

char *scene_file_write_head(char *out, const catalog_id *meshes, size_t mesh_count,
                            size_t instance_count) {
    const uint32_t counts[2] = {(uint32_t)mesh_count, (uint32_t)instance_count};
    out = mempcpy(out, signature, sizeof signature);
    out = mempcpy(out, counts, sizeof counts);
    for (size_t i = 0; i < mesh_count; i++)
        out = mempcpy(out, meshes[i].text, CATALOG_ID_LENGTH);
    return out;
}

char *scene_file_write_instance(char *out, uint32_t mesh, const octray_transform *transform) {
    double rows[MATRIX_NUMBERS];
    for (size_t i = 0; i < MATRIX_NUMBERS; i++) {
        double value = i % 4 < 3 ? transform->linear[i / 4][i % 4] : transform->position[i / 4];
        rows[i] = value == 0 ? 0 : value; /* a zero's sign must not change the ID */
    }
    return mempcpy(mempcpy(out, &mesh, sizeof mesh), rows, sizeof rows);
}

static bool fail_malformed(octray_error *error) {
    return octray_fail(error, OCTRAY_DAMAGED, "the stored file is not a scene");
}

bool scene_file_open(scene_file *file, const void *bytes, size_t size, octray_error *error) {
    if (size < HEAD_SIZE || memcmp(bytes, signature, sizeof signature) != 0)
        return fail_malformed(error);
    uint32_t counts[2];
    memcpy(counts, (const char *)bytes + sizeof signature, sizeof counts);
    *file = (scene_file){counts[0], counts[1], bytes};
    return size == scene_file_size(counts[0], counts[1]) || fail_malformed(error);
}

bool scene_file_read_mesh(const scene_file *file, size_t index, catalog_id *id,
                          octray_error *error) {
    catalog_id stored = {0};
    memcpy(stored.text, file->bytes + scene_file_size(index, 0), CATALOG_ID_LENGTH);
    return catalog_id_parse_whole(stored.text, id) || fail_malformed(error);
}

bool scene_file_read_instance(const scene_file *file, size_t index, uint32_t *mesh,
                              octray_transform *transform, octray_error *error) {
    const char *record = file->bytes + scene_file_size(file->mesh_count, index);
    double rows[MATRIX_NUMBERS];
    memcpy(mesh, record, sizeof *mesh);
    memcpy(rows, record + sizeof *mesh, sizeof rows);
    return (*mesh < file->mesh_count || fail_malformed(error)) &&
           octray_placement_from_rows(transform, rows, error);
}
