#include "wire/export/glb_textures.h"

#include "base/parallel.h"
#include "math/trig.h"
#include "math/vec3.h"
#include "wire/export/opacity.h"

/* OpenGL's codes. */
enum {
    GL_NEAREST = 9728,
    GL_LINEAR = 9729,
    MIN_FILTER_COUNT = 7,
};
static const int min_filters[MIN_FILTER_COUNT] = {0, GL_NEAREST, GL_LINEAR, 9984, 9985, 9986, 9987};
static const int wraps[] = {
    [OCTRAY_WRAP_REPEAT] = 10497, [OCTRAY_WRAP_CLAMP] = 33071, [OCTRAY_WRAP_MIRROR] = 33648};

typedef struct glb_texture {
    struct glb_texture *next;
    uint32_t sampler, index;
} glb_texture;

typedef struct glb_merge {
    struct glb_merge *next;
    const octray_material *material; /* the first that needed it */
    const glb_image *color;
    glb_image merged; /* with no file if the colour will do as it is */
} glb_merge;

static int compare_files(const void *first, const void *second, void *context) {
    (void)context;
    span a = (*(glb_image *const *)first)->file, b = (*(glb_image *const *)second)->file;
    return span_size(a) != span_size(b) ? (span_size(a) < span_size(b) ? -1 : 1)
                                        : memcmp(a.start, b.start, span_size(a));
}

/* Models often share a picture, and a file may hold one twice. The earliest copy stands for all. */
static bool find_originals(glb_textures *self, glb_image *images, size_t count) {
    const glb_file *file = self->file;
    glb_image **sorted = arena_allocate(&self->arena, count, sizeof(glb_image *), file->error);
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &images[i];
    sort_until_stopped(sorted, count, sizeof(glb_image *), compare_files, NULL, file->host);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        if (!octray_keep_going(file->host, file->error))
            return false;
        glb_image *earliest = sorted[first];
        for (; end < count && compare_files(&sorted[first], &sorted[end], NULL) == 0; end++)
            earliest = sorted[end] < earliest ? sorted[end] : earliest;
        for (size_t i = first; i < end; i++)
            sorted[i]->original = earliest;
    }
    return true;
}

bool glb_textures_init(glb_textures *self, glb_file *file, const octray_scene_facts *scene) {
    *self = (glb_textures){file, .arena.host = file->host};
    size_t count = 0;
    for (size_t i = 0; i < scene->model_count; i++)
        count += octray_model_mesh(scene->models[i])->materials.picture_count;
    glb_image *all = arena_allocate(&self->arena, count, sizeof *all, file->error), *next = all;
    if (!all || !(self->images = arena_allocate(&self->arena, scene->model_count,
                                                sizeof(glb_image *), file->error)))
        return false;
    for (size_t i = 0; i < scene->model_count; i++) {
        const octray_materials *materials = &octray_model_mesh(scene->models[i])->materials;
        self->images[i] = next;
        for (size_t k = 0; k < materials->picture_count; k++) {
            const octray_picture *picture = &materials->pictures[k];
            const char *bytes = picture->file;
            *next++ = (glb_image){picture->name, .file = {bytes, bytes + picture->file_size}};
        }
    }
    return find_originals(self, all, count);
}

void glb_textures_finish(glb_textures *self) {
    arena_finish(&self->arena);
}

glb_map glb_map_of(const glb_textures *self, size_t model, const octray_mesh *mesh,
                   const octray_texture *texture) {
    return (glb_map){texture->is_set ? self->images[model][texture->picture].original : NULL,
                     *texture, .v_runs_up = !mesh->v_runs_down};
}

static glb_merge *add_merge(glb_textures *self, const octray_mesh *mesh,
                            const octray_material *material, const glb_image *color,
                            glb_image *opacity) {
    octray_error *error = self->file->error;
    glb_merge *merge = arena_allocate(&self->arena, 1, sizeof *merge, error);
    char *png;
    size_t size;
    if (!merge ||
        !opacity_merge(self->file->job, mesh->materials.pictures, material, &png, &size, error) ||
        (png && !arena_keep(&self->arena, png, error)))
        return NULL;
    *merge = (glb_merge){opacity->merges, material, color, .merged.name = material->name};
    if (png)
        merge->merged.file = (span){png, png + size};
    return opacity->merges = merge;
}

bool glb_map_of_color(glb_textures *self, size_t model, const octray_mesh *mesh,
                      const octray_material *material, glb_map *map) {
    *map = glb_map_of(self, model, mesh, &material->color);
    glb_image *opacity = glb_map_of(self, model, mesh, &material->opacity).image;
    if (!opacity || material->alpha_mode == OCTRAY_ALPHA_OPAQUE)
        return true;
    glb_merge *merge = opacity->merges;
    while (merge && !(merge->color == map->image &&
                      textures_align(&merge->material->color, &material->color) &&
                      textures_align(&merge->material->opacity, &material->opacity)))
        merge = merge->next;
    if (!merge && !(merge = add_merge(self, mesh, material, map->image, opacity)))
        return false;
    if (merge->merged.file.start) {
        map->image = &merge->merged;
        map->texture = *opacity_base_of(material);
    }
    return true;
}

static bool write_image(glb_file *file, glb_image *image) {
    uint32_t view;
    void *room = glb_add_view(file, span_size(image->file), GLB_PLAIN_DATA, &view);
    if (!room)
        return false;
    memcpy(room, image->file.start, span_size(image->file));
    /* A reader names a nameless picture by its JSON pointer, which would mislead here. */
    bool is_named = image->name && !span_begins(span_of(image->name), "/images/");
    text_writer *out =
        glb_open_item(file, GLB_IMAGES, is_named ? image->name : NULL, &image->index);
    json_put_integer(out, "bufferView", view);
    json_put_string(out, "mimeType",
                    span_begins(image->file, "\x89png") ? "image/png" : "image/jpeg");
    json_close(out, '}');
    image->is_written = true;
    return true;
}

static uint32_t need_sampler(glb_textures *self, const glb_map *map) {
    const octray_texture *texture = &map->texture;
    size_t filter = MIN_FILTER_COUNT - 1;
    while (filter > 0 && min_filters[filter] != map->min_filter)
        filter--;
    size_t kind =
        ((filter * 2 + texture->is_nearest) * 3 + texture->wrap[0]) * 3 + texture->wrap[1];
    if (self->samplers[kind] > 0)
        return self->samplers[kind] - 1;
    uint32_t index;
    text_writer *out = glb_open_item(self->file, GLB_SAMPLERS, NULL, &index);
    json_put_integer(out, "magFilter", texture->is_nearest ? GL_NEAREST : GL_LINEAR);
    if (filter > 0)
        json_put_integer(out, "minFilter", map->min_filter);
    json_put_integer(out, "wrapS", wraps[texture->wrap[0]]);
    json_put_integer(out, "wrapT", wraps[texture->wrap[1]]);
    json_close(out, '}');
    self->samplers[kind] = index + 1;
    return index;
}

static const glb_texture *need_texture(glb_textures *self, glb_image *image, uint32_t sampler) {
    for (const glb_texture *known = image->textures; known; known = known->next)
        if (known->sampler == sampler)
            return known;
    glb_texture *added = arena_allocate(&self->arena, 1, sizeof *added, self->file->error);
    if (!added || (!image->is_written && !write_image(self->file, image)))
        return NULL;
    *added = (glb_texture){image->textures, .sampler = sampler};
    text_writer *out = glb_open_item(self->file, GLB_TEXTURES, NULL, &added->index);
    json_put_integer(out, "source", image->index);
    json_put_integer(out, "sampler", sampler);
    json_close(out, '}');
    return image->textures = added;
}

/* KHR_texture_transform scales, turns and moves, so a shear is lost. */
static void put_transform(glb_file *file, const glb_map *map) {
    double m[2][3];
    memcpy(m, map->texture.transform, sizeof m);
    for (size_t i = 0; i < 2 && map->v_runs_up; i++) {
        m[i][2] += m[i][1];
        m[i][1] = -m[i][1];
    }
    double offset[2] = {m[0][2], m[1][2]}, scale[2] = {m[0][0], m[1][1]}, rotation = 0;
    if (m[0][1] != 0 || m[1][0] != 0) {
        scale[0] = vec3_length((vec3){m[0][0], m[1][0], 0});
        rotation = scale[0] > 0 ? trig_angle(-m[1][0], m[0][0]) : trig_angle(m[0][1], m[1][1]);
        trig_pair turn = trig_of_turns(isfinite(rotation) ? rotation / (2 * PI) : 0);
        scale[1] = turn.sine * m[0][1] + turn.cosine * m[1][1];
    }
    if (!isfinite(offset[0] + offset[1] + scale[0] + scale[1] + rotation) ||
        (offset[0] == 0 && offset[1] == 0 && scale[0] == 1 && scale[1] == 1 && rotation == 0))
        return;
    text_writer *out = &file->lists[GLB_MATERIALS];
    glb_declare_extension(file, GLB_EXTENSIONS_USED, "KHR_texture_transform");
    json_open(out, "extensions", '{');
    json_open(out, "KHR_texture_transform", '{');
    json_put_numbers(out, "offset", offset, 2);
    json_put_number(out, "rotation", rotation);
    json_put_numbers(out, "scale", scale, 2);
    json_close(out, '}');
    json_close(out, '}');
}

bool glb_put_map(glb_textures *self, const glb_map *map) {
    const glb_texture *texture = need_texture(self, map->image, need_sampler(self, map));
    if (!texture)
        return false;
    text_writer *out = &self->file->lists[GLB_MATERIALS];
    json_put_integer(out, "index", texture->index);
    if (map->texture.uv_set > 0)
        json_put_integer(out, "texCoord", map->texture.uv_set);
    put_transform(self->file, map);
    return true;
}
