/* A mesh as JSON: {"vertices":[...],"triangles":[...]}, each list nested or flat. Or a three.js
 * BufferGeometry. */
#include "formats/json/survey.h"
#include "formats/readers.h"

static const json_sink row_shapes[CHANNEL_COUNT_WITH_UV1] = {
    [CHANNEL_POSITION] = {3, 3, .names = {"xyz"}}, [CHANNEL_UV] = {2, 2, .names = {"xy", "uv"}},
    [CHANNEL_NORMAL] = {3, 3, .names = {"xyz"}},   [CHANNEL_COLOR] = {3, 4, .names = {"rgba"}},
    [CHANNEL_UV1] = {2, 2, .names = {"xy", "uv"}},
};

typedef struct channel_target {
    octray_mesh *mesh;
    channel_kind channel;
    size_t flat_width;
    double full_scale;
} channel_target;

/* When a list's length is wrong, a syntax error may be why, and is then the fault to report. */
static bool is_well_formed(const mesh_reader *reader, octray_error *error) {
    json_scanner scanner = json_scan(reader->file.start, span_size(reader->file), error);
    return json_skip(&scanner);
}

static bool count_triples(const json_mesh *mesh, const json_list *list, size_t *count,
                          octray_error *error) {
    *count = list->has_rows ? list->tally.count : list->tally.count / 3;
    return list->has_rows || list->tally.count % 3 == 0 ||
           (is_well_formed(mesh->reader, error) &&
            fail_at_key(list->key, error, "'%s' has %zu numbers, which is not a multiple of 3",
                        list->key, list->tally.count));
}

static bool store_value(void *context, const json_place *place, double value, octray_error *error) {
    (void)error;
    const channel_target *target = context;
    bool has_rows = place->list->has_rows;
    size_t row = has_rows ? place->item : place->item / target->flat_width;
    size_t column = has_rows ? place->column : place->item % target->flat_width;
    if (target->full_scale > 0)
        value = value < -target->full_scale ? -1 : value / target->full_scale;
    if (target->channel != CHANNEL_POSITION) {
        size_t index = row * attribute_width(target->channel) + column;
        attribute_of(target->mesh, target->channel)->values[index] = (float)value;
        return true;
    }
    target->mesh->positions[row][column] = value;
    return true;
}

static bool read_channel(const json_mesh *mesh, channel_kind channel, octray_error *error) {
    mesh_reader *reader = mesh->reader;
    size_t index = channel == CHANNEL_UV1 ? KEY_UV1 : channel;
    const json_list *list = &mesh->lists[index];
    size_t vertex_count = reader->mesh->vertex_count, count = list->tally.count;
    /* Engines write an empty list for an attribute that a mesh lacks. */
    if (count == 0)
        return true;
    json_sink sink = row_shapes[channel];
    channel_target target = {reader->mesh, channel,
                             count == sink.most * vertex_count ? sink.most : sink.least,
                             mesh->full_scales[index]};
    if (count != (list->has_rows ? 1 : target.flat_width) * vertex_count)
        return is_well_formed(reader, error) &&
               fail_at_key(list->key, error, "'%s' has %zu %s, but there are %zu vertices",
                           list->key, count, list->has_rows ? "rows" : "numbers", vertex_count);
    if (channel != CHANNEL_POSITION &&
        !reader_allocate_attribute(reader, channel, vertex_count, error))
        return false;
    for (size_t i = 0; channel == CHANNEL_COLOR && i < vertex_count; i++)
        reader->mesh->colors.values[4 * i + 3] = NAN;
    sink.store = store_value;
    sink.takes_null = true;
    sink.context = &target;
    return json_list_read(list, reader, &sink, error);
}

static bool store_index(void *context, const json_place *place, double value, octray_error *error) {
    const mesh_reader *reader = context;
    size_t vertex_count = reader->mesh->vertex_count;
    if (!(value >= 0 && value < (double)vertex_count) || (uint32_t)value != value)
        return octray_fail(error, OCTRAY_INVALID,
                           "the face uses vertex %.15g (counting from 0), but there are %zu", value,
                           vertex_count);
    if (place->list->has_rows && place->column == 0)
        polygons_set_start(&reader->polygons, place->item, place->number);
    reader->polygons.corners[CHANNEL_POSITION][place->number] = (uint32_t)value;
    return true;
}

static bool read_faces(const json_mesh *mesh, octray_error *error) {
    mesh_reader *reader = mesh->reader;
    const json_list *list = mesh->faces;
    size_t vertex_count = reader->mesh->vertex_count, count = vertex_count / 3;
    if (!list && vertex_count % 3 != 0)
        return fail_at_key("vertices", error,
                           "with no 'triangles', each three vertices are a triangle, but there "
                           "are %zu",
                           vertex_count);
    if (list && !count_triples(mesh, list, &count, error))
        return false;
    if (count == 0)
        return fail_at_key(list ? list->key : "vertices", error, "the mesh has no triangles");
    reader->polygons = list && list->has_rows ? list->tally : polygons_of_triangles(count);
    if (!polygons_allocate(reader, (bool[CHANNEL_COUNT]){true}, error))
        return false;
    for (uint32_t i = 0; !list && i < vertex_count; i++)
        reader->polygons.corners[CHANNEL_POSITION][i] = i;
    json_sink sink = {3, list == &mesh->lists[KEY_FACES] ? SIZE_MAX : 3, .store = store_index,
                      .context = reader};
    return !list || json_list_read(list, reader, &sink, error);
}

bool read_json(mesh_reader *reader, octray_error *error) {
    json_mesh mesh = {.reader = reader};
    size_t vertex_count;
    bool ok = json_index_init(&mesh.index, reader->file.start, span_size(reader->file),
                              reader->host, error) &&
              json_survey(&mesh, error) &&
              count_triples(&mesh, &mesh.lists[CHANNEL_POSITION], &vertex_count, error) &&
              reader_allocate_positions(reader, vertex_count, error);
    for (channel_kind channel = 0; ok && channel < CHANNEL_COUNT_WITH_UV1; channel++)
        ok = read_channel(&mesh, channel, error);
    ok = ok && read_faces(&mesh, error);
    for (size_t i = 0; i < KEY_COUNT; i++)
        octray_free(reader->host, mesh.lists[i].blocks);
    json_index_finish(&mesh.index, reader->host);
    return ok;
}
