#include "formats/converted/model.h"

#include "base/arena.h"
#include "formats/converted/shapes.h"
#include "text/utf8.h"

enum {
    /* No item of these lists is smaller. */
    PICTURE_BYTES = 8,
    MATERIAL_BYTES = 148,
    SHAPE_BYTES = 52,
    INSTANCE_BYTES = 104,
};

typedef struct model_reading {
    mesh_reader *reader;
    octray_error *error;
    layout_cursor cursor;
    memory_arena arena;
    octray_texture *pictures; /* each as a texture that shows it plainly, if it is usable */
    model_shape *shapes;
    uint32_t *material_groups;
    size_t picture_count, shape_count, material_count;
} model_reading;

typedef struct model_instance {
    const model_shape *shape;
    span name;
    affine transform;
    layout_list materials;
} model_instance;

static bool read_header(model_reading *model) {
    layout_cursor *cursor = &model->cursor;
    const octray_host *host = model->reader->host;
    octray_mesh *mesh = model->reader->mesh;
    cursor_copy(cursor, &mesh->unit, sizeof mesh->unit);
    cursor_copy(cursor, mesh->up, sizeof mesh->up);
    double length = vec3_length(vec3_load(mesh->up));
    cursor_expect(cursor, isfinite(mesh->unit) && mesh->unit >= 0 && (length == 0 || length == 1));
    bool ok = true;
    for (size_t left = cursor_count(cursor, sizeof(uint32_t)); ok && left > 0; left--) {
        span text = cursor_bytes(cursor);
        char *clean = utf8_clean(text.start, span_size(text), host, model->error);
        ok = clean && cursor_check(cursor, model->error) &&
             octray_mesh_warn(mesh, host, model->error, "%s", clean);
        octray_free(host, clean);
    }
    return ok;
}

static bool read_pictures(model_reading *model) {
    layout_cursor *cursor = &model->cursor;
    model->picture_count = cursor_count(cursor, PICTURE_BYTES);
    model->pictures =
        arena_allocate(&model->arena, model->picture_count, sizeof *model->pictures, model->error);
    bool ok = model->pictures != NULL;
    for (size_t i = 0; ok && i < model->picture_count; i++) {
        span name = cursor_bytes(cursor), file = cursor_bytes(cursor);
        octray_texture *texture = &model->pictures[i];
        ok = cursor_check(cursor, model->error) &&
             (span_size(file) > 0
                  ? materials_embed_picture(model->reader, name, file, texture, model->error)
                  : materials_find_picture(model->reader, NULL, name, texture, model->error));
    }
    return ok;
}

static octray_texture take_texture(model_reading *model) {
    layout_cursor *cursor = &model->cursor;
    uint32_t picture = cursor_u32(cursor);
    bool is_set = picture != MODEL_NONE && cursor_expect(cursor, picture < model->picture_count);
    octray_texture texture = is_set ? model->pictures[picture] : (octray_texture){0};
    texture.uv_set = cursor_below(cursor, 2);
    for (size_t axis = 0; axis < 2; axis++)
        texture.wrap[axis] = cursor_below(cursor, OCTRAY_WRAP_MIRROR + 1);
    cursor_copy(cursor, texture.transform, sizeof texture.transform);
    for (size_t column = 0; column < 3; column++) {
        double *u = &texture.transform[0][column], *v = &texture.transform[1][column];
        cursor_expect(cursor, isfinite(*u) && isfinite(*v));
        *v = (column == 2) - *v;
    }
    return texture;
}

/* In these formats a texture takes the place of the colour. Exporters name the colour's picture as
 * the opacity's to mean its alpha, even if it has none. */
static void settle_textures(const octray_materials *materials, octray_material *material) {
    float *factor = material->factor;
    const octray_texture *color = &material->color;
    octray_texture *opacity = &material->opacity;
    if (color->is_set)
        factor[0] = factor[1] = factor[2] = 1;
    bool is_cut_out = opacity->is_set;
    if (is_cut_out && color->is_set && color->picture == opacity->picture) {
        is_cut_out = materials->pictures[color->picture].has_alpha;
        opacity->is_set = false;
    }
    material->alpha_mode = is_cut_out      ? OCTRAY_ALPHA_MASK
                           : factor[3] < 1 ? OCTRAY_ALPHA_BLEND
                                           : OCTRAY_ALPHA_OPAQUE;
}

static bool read_materials(model_reading *model) {
    layout_cursor *cursor = &model->cursor;
    model->material_count = cursor_count(cursor, MATERIAL_BYTES);
    model->material_groups =
        arena_allocate(&model->arena, model->material_count, sizeof(uint32_t), model->error);
    for (size_t i = 0; model->material_groups && i < model->material_count; i++) {
        octray_material *material =
            materials_add(model->reader, cursor_bytes(cursor), model->error);
        if (!material)
            return false;
        model->material_groups[i] = NO_GROUP;
        cursor_copy(cursor, material->factor, sizeof material->factor);
        for (size_t k = 0; k < 4; k++)
            cursor_expect(cursor, material->factor[k] >= 0 && material->factor[k] <= 1);
        material->color = take_texture(model);
        material->opacity = take_texture(model);
        settle_textures(&model->reader->mesh->materials, material);
    }
    return model->material_groups != NULL;
}

static bool read_shapes(model_reading *model) {
    model->shape_count = cursor_count(&model->cursor, SHAPE_BYTES);
    model->shapes =
        arena_allocate(&model->arena, model->shape_count, sizeof *model->shapes, model->error);
    for (size_t i = 0; model->shapes && i < model->shape_count; i++) {
        if (!octray_keep_going(model->reader->host, model->error))
            return false;
        shape_take(&model->cursor, &model->shapes[i]);
    }
    return model->shapes != NULL;
}

static bool take_instance(const model_reading *model, layout_cursor *cursor,
                          model_instance *instance) {
    size_t shape = cursor_below(cursor, model->shape_count);
    if (!cursor_check(cursor, model->error))
        return false;
    instance->shape = &model->shapes[shape];
    instance->name = cursor_bytes(cursor);
    double m[3][4];
    cursor_copy(cursor, m, sizeof m);
    vec3 *columns[] = {&instance->transform.x, &instance->transform.y, &instance->transform.z,
                       &instance->transform.origin};
    for (size_t i = 0; i < 4; i++)
        *columns[i] = (vec3){m[0][i], m[1][i], m[2][i]};
    instance->materials = cursor_items(cursor, instance->shape->part_count, sizeof(uint32_t));
    for (size_t part = 0; part < instance->materials.count; part++) {
        uint32_t material = list_u32(instance->materials, part);
        cursor_expect(cursor, material == MODEL_NONE || material < model->material_count);
    }
    return cursor_check(cursor, model->error);
}

/* Counts all the copies before any takes memory. */
static bool make_room(const model_reading *model, layout_cursor cursor, size_t instance_count) {
    mesh_reader *reader = model->reader;
    octray_error *error = model->error;
    mesh_extent total = {0};
    for (size_t i = 0; i < instance_count; i++) {
        model_instance instance;
        if (!take_instance(model, &cursor, &instance))
            return false;
        polygons_count_all(&reader->polygons, &instance.shape->tally);
        extent_add(&total, instance.shape);
    }
    cursor_expect(&cursor, span_size(cursor.rest) == 0);
    bool indexed[CHANNEL_COUNT];
    for (channel_kind channel = 0; channel < CHANNEL_COUNT; channel++)
        indexed[channel] = channel == CHANNEL_POSITION || total.rows[channel] > 0;
    bool ok = cursor_check(&cursor, error) && polygons_allocate(reader, indexed, error) &&
              reader_allocate_positions(reader, total.rows[CHANNEL_POSITION], error);
    for (channel_kind channel = CHANNEL_UV; ok && channel < CHANNEL_COUNT; channel++)
        ok = !indexed[channel] ||
             reader_allocate_attribute(reader, channel, total.rows[channel], error);
    return ok && (!total.has_second_uvs || !indexed[CHANNEL_UV] ||
                  reader_allocate_attribute(reader, CHANNEL_UV1, total.rows[CHANNEL_UV], error));
}

static bool find_material_group(model_reading *model, uint32_t material, uint32_t *group) {
    *group = NO_GROUP;
    if (material == MODEL_NONE)
        return true;
    uint32_t *known = &model->material_groups[material];
    const char *name = model->reader->mesh->materials.items[material].name;
    bool ok =
        *known != NO_GROUP || groups_intern(model->reader, span_of(name), known, model->error);
    *group = *known;
    return ok;
}

static bool name_parts(model_reading *model, const model_instance *instance, size_t face) {
    mesh_reader *reader = model->reader;
    octray_error *error = model->error;
    layout_cursor parts = instance->shape->parts;
    uint32_t groups[3];
    bool ok = groups_intern(reader, instance->name, &groups[0], error);
    for (size_t part = 0; ok && part < instance->materials.count; part++) {
        size_t face_count = cursor_u32(&parts);
        uint32_t material = list_u32(instance->materials, part);
        ok = octray_keep_going(reader->host, error) &&
             groups_intern(reader, cursor_bytes(&parts), &groups[1], error) &&
             find_material_group(model, material, &groups[2]) &&
             groups_begin_part(reader, face, groups, LENGTH_OF(groups), error) &&
             materials_begin_run(reader, face,
                                 material == MODEL_NONE ? NO_MATERIAL : (int32_t)material, error);
        face += face_count;
    }
    return ok;
}

static bool read_instances(model_reading *model) {
    size_t count = cursor_count(&model->cursor, INSTANCE_BYTES);
    bool ok = make_room(model, model->cursor, count);
    mesh_extent placed = {0};
    for (size_t i = 0; ok && i < count; i++) {
        model_instance instance;
        ok = take_instance(model, &model->cursor, &instance) &&
             name_parts(model, &instance, placed.faces) &&
             shape_place(model->reader, instance.shape, &instance.transform, &placed, model->error);
        if (ok)
            extent_add(&placed, instance.shape);
    }
    return ok;
}

/* The two UV sets have their rows in common, so the second takes the corners of the first. */
static bool triangulate(mesh_reader *reader, octray_error *error) {
    octray_mesh *mesh = reader->mesh;
    if (!polygons_triangulate(reader, error))
        return false;
    if (!mesh->uvs1.values)
        return true;
    size_t size = sizeof *mesh->uvs1.corners;
    mesh->uvs1.corners = octray_allocate(reader->host, mesh->triangle_count, size, error);
    return mesh->uvs1.corners &&
           memcpy(mesh->uvs1.corners, mesh->uvs.corners, mesh->triangle_count * size);
}

bool read_converted_model(mesh_reader *reader, span bytes, octray_error *error) {
    model_reading model = {reader, error, .arena.host = reader->host};
    bool ok = cursor_open(&model.cursor, bytes, MODEL_MAGIC, error) && read_header(&model) &&
              read_pictures(&model) && read_materials(&model) && read_shapes(&model) &&
              read_instances(&model) && triangulate(reader, error);
    arena_finish(&model.arena);
    return ok;
}
