#include "formats/converted/shapes.h"

static void take_corners(layout_cursor *cursor, model_shape *shape, channel_kind channel) {
    layout_list corners = shape->corners[channel] = cursor_list(cursor, sizeof(uint32_t));
    size_t row_count = shape->rows[channel].count;
    bool is_optional = channel != CHANNEL_POSITION;
    cursor_expect(cursor,
                  corners.count == (is_optional && !row_count ? 0 : shape->tally.corner_count));
    for (size_t i = 0; i < corners.count; i++) {
        uint32_t row = list_u32(corners, i);
        cursor_expect(cursor, row < row_count || (is_optional && row == MODEL_NONE));
    }
}

void shape_take(layout_cursor *cursor, model_shape *shape) {
    *shape = (model_shape){.rows[CHANNEL_POSITION] = cursor_list(cursor, 3 * sizeof(double))};
    shape->face_sizes = cursor_list(cursor, sizeof(uint32_t));
    for (size_t face = 0; face < shape->face_sizes.count; face++)
        polygons_count(&shape->tally, list_u32(shape->face_sizes, face));
    take_corners(cursor, shape, CHANNEL_POSITION);
    for (channel_kind channel = CHANNEL_UV; channel < CHANNEL_COUNT; channel++) {
        size_t width = cursor_u32(cursor);
        cursor_expect(cursor,
                      width == attribute_width(channel) || (channel == CHANNEL_UV && width == 4));
        if (channel == CHANNEL_UV)
            shape->uv_width = width;
        shape->rows[channel] = cursor_list(cursor, width * sizeof(float));
        take_corners(cursor, shape, channel);
    }
    shape->part_count = cursor_count(cursor, 2 * sizeof(uint32_t));
    shape->parts = *cursor;
    size_t face_count = 0;
    for (size_t part = 0; part < shape->part_count; part++) {
        face_count += cursor_u32(cursor);
        cursor_bytes(cursor);
    }
    cursor_expect(cursor, face_count == shape->face_sizes.count);
}

void extent_add(mesh_extent *extent, const model_shape *shape) {
    extent->faces += shape->tally.count;
    extent->corners += shape->tally.corner_count;
    for (channel_kind channel = 0; channel < CHANNEL_COUNT; channel++)
        extent->rows[channel] += shape->rows[channel].count;
    extent->has_second_uvs |= shape->uv_width == 4;
}

static vec3 load_vector(layout_list rows, size_t row, scalar_type type) {
    size_t size = scalar_size(type);
    const char *item = rows.items + 3 * size * row;
    return (vec3){scalar_load(item, type, false), scalar_load(item + size, type, false),
                  scalar_load(item + 2 * size, type, false)};
}

static void place_vectors(octray_mesh *mesh, const model_shape *shape, const affine *m,
                          const mesh_extent *start) {
    layout_list positions = shape->rows[CHANNEL_POSITION], normals = shape->rows[CHANNEL_NORMAL];
    for (size_t i = 0; i < positions.count; i++)
        vec3_store(mesh->positions[start->rows[CHANNEL_POSITION] + i],
                   affine_apply(m, load_vector(positions, i, SCALAR_FLOAT64)));
    affine cofactors = {vec3_cross(m->y, m->z), vec3_cross(m->z, m->x), vec3_cross(m->x, m->y),
                        .origin = {0, 0, 0}};
    double sign = affine_mirrors(m) ? -1 : 1;
    for (size_t i = 0; i < normals.count; i++) {
        double normal[3];
        vec3 turned = affine_apply_linear(&cofactors, load_vector(normals, i, SCALAR_FLOAT32));
        vec3_store(normal, vec3_scale(vec3_normalize(turned), sign));
        attribute_store(mesh, CHANNEL_NORMAL, start->rows[CHANNEL_NORMAL] + i, normal);
    }
}

/* A shape with one UV set has it as its second too. */
static void place_uvs_and_colors(octray_mesh *mesh, const model_shape *shape,
                                 const mesh_extent *start) {
    layout_list uvs = shape->rows[CHANNEL_UV], colors = shape->rows[CHANNEL_COLOR];
    size_t pair = 2 * sizeof(float), stride = shape->uv_width * sizeof(float);
    for (size_t i = 0, at = 2 * start->rows[CHANNEL_UV]; i < uvs.count; i++, at += 2) {
        memcpy(mesh->uvs.values + at, uvs.items + i * stride, pair);
        if (mesh->uvs1.values)
            memcpy(mesh->uvs1.values + at, uvs.items + (i + 1) * stride - pair, pair);
    }
    if (colors.count > 0)
        memcpy(mesh->colors.values + 4 * start->rows[CHANNEL_COLOR], colors.items,
               colors.count * 4 * sizeof(float));
}

bool shape_place(mesh_reader *reader, const model_shape *shape, const affine *transform,
                 const mesh_extent *start, octray_error *error) {
    place_vectors(reader->mesh, shape, transform, start);
    place_uvs_and_colors(reader->mesh, shape, start);
    bool is_mirrored = affine_mirrors(transform);
    for (size_t face = 0, first = 0; face < shape->face_sizes.count; face++) {
        if (!keep_going_at(face, reader->host, error))
            return false;
        size_t size = list_u32(shape->face_sizes, face);
        polygons_set_start(&reader->polygons, start->faces + face, start->corners + first);
        for (channel_kind channel = 0; channel < CHANNEL_COUNT; channel++) {
            layout_list corners = shape->corners[channel];
            uint32_t *placed = reader->polygons.corners[channel];
            for (size_t k = 0; placed && k < size; k++) {
                size_t corner = first + (is_mirrored && k > 0 ? size - k : k);
                uint32_t row = corners.count > 0 ? list_u32(corners, corner) : MODEL_NONE;
                placed[start->corners + first + k] =
                    row == MODEL_NONE ? OCTRAY_NO_VALUE : (uint32_t)(start->rows[channel] + row);
            }
        }
        first += size;
    }
    return true;
}
