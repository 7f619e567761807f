/* A heightmap: a bundle of one grey picture, and of the JSON that says how large it is. */
#include "formats/bundle/pack.h"
#include "formats/picture/picture.h"
#include "formats/readers.h"
#include "text/encoding.h"
#include "text/names.h"
#include "json/scanner.h"

enum {
    VERTICES_PER_TASK = 1 << 15
};

static const char *const keys[] = {"size", "height", NULL};

typedef struct height_grid {
    double size[2], height[2];
    const raster_header *raster;
    octray_mesh *mesh;
} height_grid;

static bool is_settings(const bundle_entry *entry) {
    return span_is(span_of(entry->path), HEIGHTMAP_SETTINGS);
}

bool looks_like_heightmap(const file_bundle *bundle) {
    bool has_settings = false, has_model = false;
    for (size_t i = 0; i < bundle->count; i++) {
        has_settings |= is_settings(&bundle->entries[i]);
        has_model |= path_is_of_model(bundle->entries[i].path);
    }
    return has_settings && !has_model;
}

static bool read_pair(json_scanner *scanner, const char *key, double pair[2]) {
    bool is_size = key == keys[0], fits = json_peek(scanner) == JSON_ARRAY;
    if (fits) {
        json_cursor item = json_enter(scanner);
        while (fits && json_next(scanner, &item))
            fits = item.index < 2 && json_peek(scanner) == JSON_NUMBER &&
                   json_read_number(scanner, &pair[item.index]) && isfinite(pair[item.index]) &&
                   (!is_size || pair[item.index] > 0);
        fits &= item.index == 2;
    }
    if (fits || scanner->failed)
        return !scanner->failed;
    octray_error_set(scanner->error, OCTRAY_INVALID, "'%s' must be %s", key,
                     is_size ? "[x, z], both above 0" : "[low, high]");
    octray_error_point_at(scanner->error, "/%s", key);
    return false;
}

static bool parse_settings(span text, height_grid *grid, octray_error *error) {
    static const char example[] = "{\"size\":[x,z],\"height\":[low,high]}";
    json_scanner scanner = json_scan(text.start, span_size(text), error);
    if (json_peek(&scanner) != JSON_OBJECT)
        return octray_fail(error, OCTRAY_INVALID, "expected %s", example);
    bool seen[2] = {false, false};
    for (json_cursor member = json_enter(&scanner); json_next(&scanner, &member);) {
        int index = names_find(keys, member.key);
        if (index < 0)
            return octray_fail(error, OCTRAY_INVALID, "there is no key '%s'; %s", member.key,
                               names_advise(keys, member.key).text);
        seen[index] = true;
        if (!read_pair(&scanner, keys[index], index == 0 ? grid->size : grid->height))
            return false;
    }
    return json_end(&scanner) &&
           ((seen[0] && seen[1]) ||
            octray_fail(error, OCTRAY_INVALID, "'%s' is missing from %s", keys[seen[0]], example));
}

static bool read_settings(const mesh_reader *reader, bundle_entry *entry, height_grid *grid,
                          octray_error *error) {
    span text;
    char *narrow = NULL;
    bool ok = bundle_unpack(reader->bundle, entry, &text, error) &&
              encoding_to_utf8(&text, &narrow, reader->host, error) &&
              parse_settings(text, grid, error);
    octray_free(reader->host, narrow);
    return ok || fail_in_file("heightmap", error);
}

static bool admit_grid(const mesh_reader *reader, size_t width, size_t height,
                       octray_error *error) {
    if (width < 2 || height < 2)
        return octray_fail(error, OCTRAY_INVALID,
                           "a heightmap needs 2 by 2 pixels or more, but it has %zu by %zu", width,
                           height);
    return reader_admit(reader, width * height, 2 * (width - 1) * (height - 1), error);
}

/* A PNG that is too large is refused before it is decoded. */
static raster_header *decode(const mesh_reader *reader, bundle_entry *entry, octray_error *error) {
    span file;
    picture_header header;
    if (!bundle_unpack(reader->bundle, entry, &file, error) ||
        (span_begins(file, "\x89png") && !(picture_inspect(file, &header, error) &&
                                           admit_grid(reader, header.width, header.height, error))))
        return NULL;
    return picture_decode(&reader->converter, CONVERT_HEIGHTS, file, reader->host, error);
}

/* Each vertex but those of the last row and column also gives its cell's two triangles. */
static void write_vertices(void *argument, size_t first, size_t end) {
    const height_grid *grid = argument;
    octray_mesh *mesh = grid->mesh;
    const float *values = (const float *)(grid->raster + 1);
    uint32_t width = grid->raster->width, height = grid->raster->height;
    for (uint32_t vertex = (uint32_t)first; vertex < end; vertex++) {
        uint32_t column = vertex % width, row = vertex / width, below = vertex + width;
        double *position = mesh->positions[vertex];
        position[0] = grid->size[0] * column / (width - 1);
        position[1] = grid->height[0] + values[vertex] * (grid->height[1] - grid->height[0]);
        position[2] = grid->size[1] * row / (height - 1);
        attribute_store(mesh, CHANNEL_UV, vertex,
                        (double[]){(double)column / (width - 1), (double)row / (height - 1)});
        const uint32_t cell[2][3] = {{vertex, below, vertex + 1}, {vertex + 1, below, below + 1}};
        if (column + 1 < width && row + 1 < height)
            memcpy(mesh->triangles + 2 * (size_t)(vertex - row), cell, sizeof cell);
    }
}

static bool make_grid(mesh_reader *reader, height_grid *grid, octray_error *error) {
    octray_mesh *mesh = reader->mesh;
    size_t width = grid->raster->width, height = grid->raster->height;
    if (!admit_grid(reader, width, height, error) ||
        !reader_allocate_positions(reader, width * height, error) ||
        !reader_allocate_attribute(reader, CHANNEL_UV, width * height, error))
        return false;
    mesh->v_runs_down = true;
    mesh->up[1] = 1;
    mesh->triangle_count = 2 * (width - 1) * (height - 1);
    mesh->triangles =
        octray_allocate(reader->host, mesh->triangle_count, sizeof *mesh->triangles, error);
    return mesh->triangles && octray_run_ranges(reader->host, width * height, VERTICES_PER_TASK,
                                                write_vertices, grid, error);
}

bool read_heightmap(mesh_reader *reader, octray_error *error) {
    const file_bundle *bundle = reader->bundle;
    if (bundle->count != 2)
        return octray_fail(error, OCTRAY_INVALID,
                           "a heightmap has one picture, but there are %zu files",
                           bundle->count - 1);
    size_t settings = is_settings(&bundle->entries[1]);
    bundle_entry *picture = &bundle->entries[!settings];
    height_grid grid = {.mesh = reader->mesh};
    if (!read_settings(reader, &bundle->entries[settings], &grid, error))
        return false;
    raster_header *raster = decode(reader, picture, error);
    grid.raster = raster;
    bool ok = raster && make_grid(reader, &grid, error);
    octray_free(reader->host, raster);
    return ok || fail_in_file(picture->path, error);
}
