#include "formats/ply/records.h"

#include "formats/ply/record_index.h"

enum {
    SCALAR_ROLES = ROLE_CORNERS
};

static const property_role first_roles[CHANNEL_COUNT] = {ROLE_X, ROLE_U, ROLE_NX, ROLE_RED};

typedef struct record_file {
    mesh_reader *reader;
    record_index survey;
    bool on_vertices[CHANNEL_COUNT];
    bool on_faces[CHANNEL_COUNT]; /* UVs then have a row for each corner, colours for each face */
} record_file;

/* One record, as it is read. */
typedef struct record_values {
    double scalars[SCALAR_ROLES];
    size_t first_corner, corner_count, uv_count;
} record_values;

static const record_element *find_element(const record_layout *layout, element_kind kind) {
    for (size_t i = 0; i < layout->element_count; i++)
        if (layout->elements[i].kind == kind)
            return &layout->elements[i];
    return NULL;
}

static bool has_channel(const record_element *element, channel_kind channel) {
    size_t needed = channel == CHANNEL_UV ? 2 : 3, found = 0;
    for (size_t i = 0; i < needed; i++)
        found += element_has(element, first_roles[channel] + i);
    return found == needed;
}

/* UVs on faces can have seams, and colours on vertices are finer, so those win. */
static bool allocate(record_file *file, const record_layout *layout, octray_error *error) {
    mesh_reader *reader = file->reader;
    const record_element *vertices = find_element(layout, ELEMENT_VERTICES);
    const record_element *faces = find_element(layout, ELEMENT_FACES);
    for (channel_kind channel = CHANNEL_UV; channel < CHANNEL_COUNT; channel++)
        file->on_vertices[channel] = has_channel(vertices, channel);
    file->on_vertices[CHANNEL_COLOR] |= element_has(vertices, ROLE_COLOR);
    file->on_faces[CHANNEL_POSITION] = true;
    file->on_faces[CHANNEL_UV] = element_has(faces, ROLE_CORNER_UVS);
    file->on_vertices[CHANNEL_UV] &= !file->on_faces[CHANNEL_UV];
    file->on_faces[CHANNEL_COLOR] =
        !file->on_vertices[CHANNEL_COLOR] &&
        (has_channel(faces, CHANNEL_COLOR) || file->survey.has_face_color_lists);

    reader->polygons = file->survey.polygons;
    size_t vertex_count = vertices ? vertices->count : 0;
    if (reader->polygons.count == 0 && vertex_count > 0)
        return reader_refuse_points(error);
    if (!polygons_allocate(reader, file->on_faces, error) ||
        !reader_allocate_positions(reader, vertex_count, error))
        return false;
    for (channel_kind channel = CHANNEL_UV; channel < CHANNEL_COUNT; channel++) {
        size_t count = file->on_vertices[channel] ? vertex_count
                       : channel == CHANNEL_UV    ? reader->polygons.corner_count
                                                  : reader->polygons.count;
        if ((file->on_vertices[channel] || file->on_faces[channel]) &&
            !reader_allocate_attribute(reader, channel, count, error))
            return false;
    }
    return true;
}

static bool read_corners(record_source *source, scalar_type type, bool is_strip,
                         const record_values *record) {
    mesh_reader *reader = source->reader;
    uint32_t *corners = reader->polygons.corners[CHANNEL_POSITION] + record->first_corner;
    double vertex_count = (double)(int64_t)reader->mesh->vertex_count;
    for (size_t i = 0; i < record->corner_count; i++) {
        const char *place = source->cursor.at;
        double index;
        if (!source_value(source, type, &index))
            return false;
        if (index >= 0 && index < vertex_count && (uint32_t)index == index)
            corners[i] = (uint32_t)index;
        else if (is_strip && (index == -1 || index == UINT32_MAX))
            corners[i] = STRIP_RESTART;
        else
            return reader_fail(
                reader, place, source->error, OCTRAY_INVALID,
                "the face uses vertex %.15g (counting from 0), but the file has %.0f", index,
                vertex_count);
    }
    return true;
}

/* The list of UVs may come before the corners, so this looks ahead for their count. */
static bool count_corners_ahead(record_source ahead, const record_property *property,
                                size_t *count) {
    for (;; property++) {
        if (!source_length(&ahead, property, count))
            return false;
        if (property->role == ROLE_CORNERS)
            return true;
        if (!source_skip(&ahead, property->type, *count))
            return false;
    }
}

static bool read_property(const record_file *file, record_source *source,
                          const record_element *element, const record_property *property,
                          record_values *record) {
    if (property->role != ROLE_NONE && property->shape == SHAPE_SCALAR) {
        double *value = &record->scalars[property->role];
        if (!source_value(source, property->type, value))
            return false;
        if (property->role >= ROLE_RED)
            *value /= scalar_full_scale(property->type);
        return true;
    }
    if (property->role == ROLE_CORNER_UVS && record->corner_count == SIZE_MAX &&
        !count_corners_ahead(*source, property, &record->corner_count))
        return false;
    size_t length;
    if (!source_length(source, property, &length))
        return false;
    if (property->role == ROLE_CORNERS) {
        record->corner_count = length;
        return read_corners(source, property->type, element->kind == ELEMENT_STRIPS, record);
    }
    bool is_color = property->role == ROLE_COLOR && (length == 3 || length == 4);
    bool are_uvs = property->role == ROLE_CORNER_UVS && length == 2 * record->corner_count;
    if (!is_color && !are_uvs)
        return source_skip(source, property->type, length);
    for (size_t i = 0; i < length; i++) {
        double value;
        if (!source_value(source, property->type, &value))
            return false;
        if (is_color)
            record->scalars[ROLE_RED + i] = value;
        else
            file->reader->mesh->uvs.values[2 * record->first_corner + i] = (float)value;
    }
    record->uv_count = are_uvs ? record->corner_count : record->uv_count;
    return true;
}

static void store_vertex(const record_file *file, const record_values *record, size_t vertex) {
    octray_mesh *mesh = file->reader->mesh;
    double weight = record->scalars[ROLE_W];
    for (size_t axis = 0; axis < 3; axis++) {
        double value = record->scalars[ROLE_X + axis];
        mesh->positions[vertex][axis] = weight == 1 ? value : value / weight;
    }
    for (channel_kind channel = CHANNEL_UV; channel < CHANNEL_COUNT; channel++)
        if (file->on_vertices[channel])
            attribute_store(mesh, channel, vertex, &record->scalars[first_roles[channel]]);
}

static void store_face(const record_file *file, const record_values *record, size_t face) {
    const polygon_list *polygons = &file->reader->polygons;
    octray_mesh *mesh = file->reader->mesh;
    size_t first = record->first_corner, end = first + record->corner_count;
    polygons_set_start(polygons, face, first);
    for (size_t corner = first; file->on_faces[CHANNEL_UV] && corner < end; corner++) {
        polygons->corners[CHANNEL_UV][corner] =
            record->uv_count > 0 ? (uint32_t)corner : OCTRAY_NO_VALUE;
        if (record->uv_count == 0)
            attribute_store(mesh, CHANNEL_UV, corner, (double[]){NAN, NAN});
    }
    if (!file->on_faces[CHANNEL_COLOR])
        return;
    attribute_store(mesh, CHANNEL_COLOR, face, &record->scalars[ROLE_RED]);
    for (size_t corner = first; corner < end; corner++)
        polygons->corners[CHANNEL_COLOR][corner] = (uint32_t)face;
}

static void copy_column(const record_file *file, const record_block *block,
                        const record_property *property, const char *column) {
    octray_mesh *mesh = file->reader->mesh;
    bool big_endian = file->survey.coding == RECORDS_BIG_ENDIAN;
    scalar_type type = property->type;
    channel_kind channel = CHANNEL_COLOR;
    while (first_roles[channel] > property->role)
        channel--;
    size_t width = attribute_width(channel), stride = block->stride, count = block->count;
    size_t first = block->first_row * width + property->role - first_roles[channel];
    if (channel == CHANNEL_POSITION) {
        double *values = (double *)mesh->positions + first;
        for (size_t i = 0; i < count; i++)
            values[i * width] = scalar_load(column + i * stride, type, big_endian);
    } else if (file->on_vertices[channel]) {
        float *values = attribute_of(mesh, channel)->values + first;
        double full = channel == CHANNEL_COLOR ? scalar_full_scale(type) : 1;
        for (size_t i = 0; i < count; i++)
            values[i * width] = (float)(scalar_load(column + i * stride, type, big_endian) / full);
    }
}

/* These two are false if the block needs the general reading, which is also what reports faults. */
static bool copy_plain_vertices(const record_file *file, const record_block *block) {
    const record_element *element = block->element;
    if (element->kind != ELEMENT_VERTICES || !element_has(element, ROLE_Z) ||
        element_has(element, ROLE_W))
        return false;
    octray_mesh *mesh = file->reader->mesh;
    size_t end = block->first_row + block->count;
    for (size_t row = block->first_row; file->on_vertices[CHANNEL_COLOR] && row < end; row++)
        attribute_store(mesh, CHANNEL_COLOR, row, (double[]){NAN, NAN, NAN, NAN});
    const char *column = block->start;
    for (size_t k = 0; k < element->property_count; k++) {
        if (element->properties[k].role != ROLE_NONE)
            copy_column(file, block, &element->properties[k], column);
        column += scalar_size(element->properties[k].type);
    }
    return true;
}

static bool copy_plain_triangles(const record_file *file, const record_block *block) {
    if (block->element->kind != ELEMENT_FACES || file->on_faces[CHANNEL_COLOR])
        return false;
    const polygon_list *polygons = &file->reader->polygons;
    uint32_t *corners = polygons->corners[CHANNEL_POSITION] + block->first_corner, highest = 0;
    for (size_t i = 0; i < block->count; i++) {
        const char *indices = block->start + i * block->stride + block->index_offset;
        for (size_t k = 0; k < 3; k++) {
            uint32_t index = corners[3 * i + k] = load_32(indices + k * sizeof index, false);
            highest = index > highest ? index : highest;
        }
        polygons_set_start(polygons, block->first_row + i, block->first_corner + 3 * i);
    }
    return highest < file->reader->mesh->vertex_count && highest <= INT32_MAX;
}

static bool decode_block(void *argument, size_t index, octray_error *error) {
    const record_file *file = argument;
    const record_block *block = &file->survey.blocks[index];
    const record_element *element = block->element;
    if (block->stride > 0 &&
        (copy_plain_vertices(file, block) || copy_plain_triangles(file, block)))
        return true;
    record_source source = {
        file->reader, {block->start, file->reader->file.end, false}, file->survey.coding, error};
    record_values record = {.scalars[ROLE_W] = 1, .first_corner = block->first_corner};
    for (size_t i = 0; element->kind != ELEMENT_OTHER && i < block->count; i++) {
        for (property_role role = ROLE_RED; role <= ROLE_ALPHA; role++)
            record.scalars[role] = NAN;
        record.corner_count = SIZE_MAX;
        record.uv_count = 0;
        if (!source_begin_record(&source))
            return false;
        for (size_t k = 0; k < element->property_count; k++)
            if (!read_property(file, &source, element, &element->properties[k], &record))
                return false;
        source_end_record(&source);
        if (element->kind != ELEMENT_VERTICES) {
            store_face(file, &record, block->first_row + i);
            record.first_corner += record.corner_count;
        } else {
            store_vertex(file, &record, block->first_row + i);
        }
    }
    return true;
}

bool records_read(mesh_reader *reader, const record_layout *layout, octray_error *error) {
    record_file file = {.reader = reader};
    const record_index *survey = &file.survey;
    bool ok = index_records(&file.survey, reader, layout, error) &&
              allocate(&file, layout, error) &&
              parallel_try(reader->host, survey->block_count, decode_block, &file, error);
    if (ok && (reader->is_text || survey->bytes_left_over > HARMLESS_PADDING))
        ok = reader_warn_of_leftovers(reader, survey->bytes_left_over, error);
    octray_free(reader->host, survey->blocks);
    return ok;
}
