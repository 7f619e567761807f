#include "formats/obj/mtl.h"

#include "math/srgb.h"
#include "math/vec3.h"
#include "text/encoding.h"
#include "text/utf8.h"

/* The options of a map, with the most words that each takes. */
static const struct {
    const char *name;
    size_t words;
} map_options[] = {
    {"-o", 3},    {"-s", 3},      {"-t", 3},       {"-mm", 2},         {"-bm", 1},
    {"-cc", 1},   {"-boost", 1},  {"-blendu", 1},  {"-blendv", 1},     {"-clamp", 1},
    {"-type", 1}, {"-texres", 1}, {"-imfchan", 1}, {"-colorspace", 1},
};

/* What the statements since the last newmtl have said. */
typedef struct mtl_entry {
    octray_material *material; /* NULL if no face uses it */
    bool has_dissolve;
} mtl_entry;

static span without_quotes(span name) {
    bool is_quoted = span_size(name) >= 2 && *name.start == '"' && name.end[-1] == '"';
    return (span){name.start + is_quoted, name.end - is_quoted};
}

span mtl_take_library(span *names) {
    while (names->start < names->end && class_of(*names->start) == BYTE_BLANK)
        names->start++;
    span name = {names->start, names->start};
    for (; name.end < names->end; name.end++) {
        span so_far = without_quotes(name);
        if (class_of(*name.end) == BYTE_BLANK && span_size(so_far) > 4 &&
            span_is((span){so_far.end - 4, so_far.end}, ".mtl"))
            break;
    }
    names->start = name.end;
    return without_quotes(name);
}

/* Takes the next word if it is a finite number. */
static bool take_number(tokenizer *cursor, double *value) {
    tokenizer ahead = *cursor;
    mesh_reader scratch = {.file = {cursor->at, cursor->end}};
    double found;
    if (!token_number(&scratch, &ahead, &found, &(octray_error){0}) || !isfinite(found))
        return false;
    *cursor = ahead;
    *value = found;
    return true;
}

static size_t count_option_words(span word) {
    for (size_t i = 0; i < LENGTH_OF(map_options); i++)
        if (span_is(word, map_options[i].name))
            return map_options[i].words;
    return 0;
}

span mtl_take_map(tokenizer *cursor, octray_texture *texture) {
    double offset[3] = {0, 0, 0}, scale[3] = {1, 1, 1}, ignored[3];
    bool is_clamped = false;
    for (;;) {
        tokenizer ahead = *cursor;
        span option = token_take(&ahead);
        size_t words = count_option_words(option);
        if (words == 0)
            break;
        *cursor = ahead;
        if (words == 1)
            is_clamped |= span_is(token_take(cursor), "on") && span_is(option, "-clamp");
        double *values = span_is(option, "-o") ? offset : span_is(option, "-s") ? scale : ignored;
        for (size_t i = 0; words > 1 && i < words && take_number(cursor, &values[i]);)
            i++;
    }
    if (texture) {
        const double rows[2][3] = {{scale[0], 0, offset[0]}, {0, -scale[1], 1 - offset[1]}};
        memcpy(texture->transform, rows, sizeof rows);
        texture->wrap[0] = texture->wrap[1] = is_clamped ? OCTRAY_WRAP_CLAMP : OCTRAY_WRAP_REPEAT;
    }
    return without_quotes(token_take_name(cursor));
}

static bool read_map(mesh_reader *reader, const char *library, tokenizer cursor,
                     octray_texture *texture, octray_error *error) {
    tokenizer again = cursor;
    span name = mtl_take_map(&cursor, NULL);
    if (span_size(name) == 0)
        return true;
    if (!materials_find_picture(reader, library, name, texture, error))
        return false;
    mtl_take_map(&again, texture);
    return true;
}

static double saturate(double value) {
    return max_double(min_double(value, 1), 0);
}

/* One number is a grey. */
static bool read_color(tokenizer cursor, octray_material *material) {
    double color[3];
    size_t count = 0;
    while (count < 3 && take_number(&cursor, &color[count]))
        count++;
    if (count != 3 && (count != 1 || token_remains(&cursor)))
        return false;
    double full =
        max_double(color[0], max_double(color[count / 2], color[count - 1])) < 2 ? 1 : 255;
    for (size_t i = 0; i < 3; i++)
        material->factor[i] = (float)srgb_to_linear(saturate(color[i % count] / full));
    return true;
}

/* Programs disagree on what Tr means, so d outweighs it. */
static bool read_dissolve(tokenizer cursor, bool is_transparency, mtl_entry *entry) {
    double value;
    if (!take_number(&cursor, &value))
        return false;
    if (!is_transparency || !entry->has_dissolve)
        entry->material->factor[3] = (float)saturate(is_transparency ? 1 - value : value);
    entry->has_dissolve |= !is_transparency;
    return true;
}

static bool read_statement(mesh_reader *reader, const char *library, tokenizer cursor,
                           mtl_entry *entry, octray_error *error) {
    span statement = {cursor.at, token_line_end(&cursor)}, keyword = token_take(&cursor);
    if (span_is(keyword, "map_kd"))
        return read_map(reader, library, cursor, &entry->material->color, error);
    if (span_is(keyword, "map_d"))
        return read_map(reader, library, cursor, &entry->material->opacity, error);
    bool is_read = span_is(keyword, "kd") ? read_color(cursor, entry->material)
                   : span_is(keyword, "d") || span_is(keyword, "tr")
                       ? read_dissolve(cursor, span_is(keyword, "tr"), entry)
                       : true;
    if (is_read)
        return true;
    octray_error_set(error, OCTRAY_MALFORMED, "in %.120s, it must have plain numbers", library);
    return materials_forgive(reader, "the statement", statement, error);
}

/* Maya writes a Kd or a d of 0 beside a map, and means the map alone. Blender names the colour's
 * picture as map_d, and means its alpha. */
static void settle(const octray_materials *materials, octray_material *material) {
    float *factor = material->factor;
    if (material->color.is_set && factor[0] + factor[1] + factor[2] == 0)
        factor[0] = factor[1] = factor[2] = 1;
    octray_texture *opacity = &material->opacity;
    if (!opacity->is_set) {
        material->alpha_mode = factor[3] < 1 ? OCTRAY_ALPHA_BLEND : OCTRAY_ALPHA_OPAQUE;
        return;
    }
    factor[3] = factor[3] > 0 ? factor[3] : 1;
    material->alpha_mode = OCTRAY_ALPHA_MASK;
    material->alpha_cutoff = factor[3] / 2;
    if (material->color.is_set && material->color.picture == opacity->picture &&
        materials->pictures[opacity->picture].has_alpha)
        opacity->is_set = false;
}

static bool read_statements(mesh_reader *reader, const char *library, span text,
                            const int32_t *group_materials, octray_error *error) {
    const octray_materials *materials = &reader->mesh->materials;
    mtl_entry entry = {0};
    size_t step = 0;
    for (tokenizer cursor = tokenizer_of(text);; token_skip_line(&cursor)) {
        bool has_ended = !token_seek(&cursor);
        tokenizer rest = cursor;
        if (!keep_going_at(step++, reader->host, error))
            return false;
        if (!has_ended && !span_is(token_take(&rest), "newmtl")) {
            if (entry.material && !read_statement(reader, library, cursor, &entry, error))
                return false;
            continue;
        }
        if (entry.material)
            settle(materials, entry.material);
        if (has_ended)
            return true;
        uint32_t group;
        if (!groups_find(reader, token_take_name(&rest), &group, error))
            return false;
        int32_t index = group == NO_GROUP ? NO_MATERIAL : group_materials[group];
        entry = (mtl_entry){.material = index == NO_MATERIAL ? NULL : &materials->items[index]};
    }
}

static bool read_library(mesh_reader *reader, span name, const int32_t *group_materials,
                         octray_error *error) {
    bundle_entry *entry = bundle_find(reader->bundle, NULL, name, error);
    if (entry && entry->bytes)
        return true; /* it has been read */
    span text;
    char *narrow = NULL;
    if (entry && !bundle_unpack(reader->bundle, entry, &text, error))
        return false;
    if (!entry || !encoding_to_utf8(&text, &narrow, reader->host, error))
        return materials_forgive(reader, "the material library", name, error);
    text.start += utf8_mark_length(text.start, span_size(text));
    bool ok = read_statements(reader, entry->path, text_trim(text), group_materials, error);
    octray_free(reader->host, narrow);
    return ok;
}

bool mtl_read(mesh_reader *reader, span names, const int32_t *group_materials,
              octray_error *error) {
    while (names.start < names.end)
        if (!octray_keep_going(reader->host, error) ||
            !read_library(reader, mtl_take_library(&names), group_materials, error))
            return false;
    return true;
}
