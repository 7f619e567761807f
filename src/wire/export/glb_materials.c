#include "wire/export/glb_materials.h"

#include <cJSON.h>

#include "text/number.h"

typedef struct material_writer {
    glb_materials *all;
    glb_file *file;
    text_writer *out;
    const octray_material *material;
    glb_material_use use;
    bool has_normal_map, needs_tangents;
    uint32_t tangent_set; /* the UVs that they follow */
} material_writer;

bool glb_materials_init(glb_materials *self, glb_file *file, const octray_scene_facts *scene) {
    *self = (glb_materials){0};
    return glb_textures_init(&self->textures, file, scene);
}

void glb_materials_finish(glb_materials *self) {
    glb_textures_finish(&self->textures);
}

bool glb_materials_begin_model(glb_materials *self, size_t model, const octray_mesh *mesh) {
    const glb_file *file = self->textures.file;
    self->model = model;
    self->mesh = mesh;
    void *variants = octray_allocate_zeroed(file->host, mesh->materials.count + 1,
                                            sizeof *self->variants, file->error);
    self->variants = arena_keep(&self->textures.arena, variants, file->error);
    return self->variants != NULL;
}

static const cJSON *member_of(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static bool can_show(const material_writer *self, const glb_map *map) {
    return map->image && self->use.has_uvs[map->texture.uv_set];
}

static bool put_plain_map(const material_writer *self, const char *key, const glb_map *map) {
    if (!can_show(self, map))
        return true;
    json_open(self->out, key, '{');
    bool ok = glb_put_map(&self->all->textures, map);
    json_close(self->out, '}');
    return ok;
}

/* With no more digits than it has. */
static void put_float(text_writer *out, const char *key, float number) {
    char digits[NUMBER_MAX_LENGTH];
    json_put_raw(out, key, digits, number_print_float(digits, number) - digits);
}

static bool put_base_color(const material_writer *self) {
    glb_materials *all = self->all;
    glb_map map;
    json_open(self->out, "pbrMetallicRoughness", '{');
    json_open(self->out, "baseColorFactor", '[');
    for (size_t i = 0; i < 4; i++)
        put_float(self->out, NULL, self->material->factor[i]);
    json_close(self->out, ']');
    json_put_integer(self->out, "metallicFactor", 0);
    bool ok = glb_map_of_color(&all->textures, all->model, all->mesh, self->material, &map) &&
              put_plain_map(self, "baseColorTexture", &map);
    json_close(self->out, '}');
    return ok;
}

/* Other formats know no back-face culling, and their leaves and walls are often one sheet. */
static bool put_foreign(const material_writer *self) {
    const octray_material *material = self->material;
    if (material->alpha_mode != OCTRAY_ALPHA_OPAQUE)
        json_put_string(self->out, "alphaMode",
                        material->alpha_mode == OCTRAY_ALPHA_MASK ? "MASK" : "BLEND");
    if (material->alpha_mode == OCTRAY_ALPHA_MASK)
        put_float(self->out, "alphaCutoff", material->alpha_cutoff);
    json_put_boolean(self->out, "doubleSided", true);
    return put_base_color(self);
}

static bool is_named(const cJSON *value, const char *key) {
    return value->string && strcmp(value->string, key) == 0;
}

static bool copy_texture(material_writer *self, const cJSON *use) {
    glb_materials *all = self->all;
    glb_map map = glb_map_of(&all->textures, all->model, all->mesh,
                             &self->material->maps[member_of(use, "index")->valueint]);
    const cJSON *filter = member_of(member_of(use, "extras"), "minFilter");
    map.min_filter = filter ? filter->valueint : 0;
    if (!can_show(self, &map) || (self->use.is_baked && is_named(use, "occlusionTexture")))
        return true;
    self->has_normal_map |= is_named(use, "normalTexture");
    if (is_named(use, "clearcoatNormalTexture") || is_named(use, "anisotropyTexture")) {
        self->needs_tangents = true;
        self->tangent_set = map.texture.uv_set;
    }
    json_open(self->out, use->string, '{');
    bool ok = glb_put_map(&all->textures, &map);
    for (const cJSON *member = use->child; member; member = member->next)
        if (is_named(member, "scale") || is_named(member, "strength"))
            json_put_number(self->out, member->string, member->valuedouble);
    json_close(self->out, '}');
    return ok;
}

static bool copy_members(material_writer *self, const cJSON *parent);

static bool copy_value(material_writer *self, const cJSON *value) {
    const char *key = value->string;
    if (is_named(value, "KHR_materials_anisotropy")) {
        if (!self->use.has_uvs[self->tangent_set])
            return true; /* tangents come from UVs */
        self->needs_tangents = true;
    }
    if (key && span_begins(span_of(key), "khr_"))
        glb_declare_extension(self->file, GLB_EXTENSIONS_USED, key);
    if (cJSON_IsNumber(value))
        json_put_number(self->out, key, value->valuedouble);
    else if (cJSON_IsBool(value))
        json_put_boolean(self->out, key, cJSON_IsTrue(value));
    else if (cJSON_IsString(value))
        json_put_string(self->out, key, value->valuestring);
    else if (member_of(value, "index"))
        return copy_texture(self, value);
    else {
        json_open(self->out, key, cJSON_IsArray(value) ? '[' : '{');
        bool ok = copy_members(self, value);
        json_close(self->out, cJSON_IsArray(value) ? ']' : '}');
        return ok;
    }
    return true;
}

static bool copy_members(material_writer *self, const cJSON *parent) {
    for (const cJSON *value = parent->child; value; value = value->next)
        if (!copy_value(self, value))
            return false;
    return true;
}

/* Tangents are not written, and engines make them only for a normal map. This one bends nothing. */
static bool put_flat_normals(const material_writer *self) {
    static const uint8_t straight_up[3] = {128, 128, 255};
    glb_image *image = &self->all->flat_normals;
    if (!image->file.start) {
        size_t size;
        char *png = export_png(straight_up, 1, 1, EXPORT_RGB, 8, &size, self->file->host,
                               self->file->error);
        if (!arena_keep(&self->all->textures.arena, png, self->file->error))
            return false;
        image->file = (span){png, png + size};
    }
    glb_map map = {image,
                   .texture = {.uv_set = self->tangent_set, .transform = {{1, 0, 0}, {0, 1, 0}}}};
    json_open(self->out, "normalTexture", '{');
    bool ok = glb_put_map(&self->all->textures, &map);
    json_put_integer(self->out, "scale", 0);
    json_close(self->out, '}');
    return ok;
}

/* The reader has made the JSON valid, and its size is bounded. */
static bool put_original(material_writer *self) {
    cJSON *json = cJSON_Parse(self->material->gltf);
    if (!json)
        return octray_fail(self->file->error, OCTRAY_NO_MEMORY,
                           "there is no memory for a material's JSON");
    /* Few engines still read this extension, and the others would show white metal. */
    bool needs_fallback =
        member_of(member_of(json, "extensions"), "KHR_materials_pbrSpecularGlossiness") &&
        !member_of(json, "pbrMetallicRoughness");
    bool ok = copy_members(self, json) && (!needs_fallback || put_base_color(self)) &&
              (!self->needs_tangents || self->has_normal_map || put_flat_normals(self));
    cJSON_Delete(json);
    return ok;
}

bool glb_need_material(glb_materials *self, glb_material_use use, uint32_t *index) {
    static const octray_material plain = {.factor = {1, 1, 1, 1}};
    const octray_material *material =
        use.material < 0 ? &plain : &self->mesh->materials.items[use.material];
    use.is_baked &= use.has_uvs[self->occlusion.texture.uv_set];
    bool is_textured = material->gltf || material->color.is_set || material->opacity.is_set;
    size_t variant = 4 * use.is_baked + (is_textured ? 2 * use.has_uvs[1] + use.has_uvs[0] : 0);
    uint32_t *known = &self->variants[use.material + 1][variant];
    if (*known > 0) {
        *index = *known - 1;
        return true;
    }
    glb_file *file = self->textures.file;
    material_writer writer = {self, file, glb_open_item(file, GLB_MATERIALS, material->name, index),
                              material, .use = use};
    *known = *index + 1;
    bool ok = (material->gltf ? put_original(&writer) : put_foreign(&writer)) &&
              (!use.is_baked || put_plain_map(&writer, "occlusionTexture", &self->occlusion));
    json_close(writer.out, '}');
    return ok;
}
