#include "formats/gltf/materials.h"

#include <float.h>
#include <stdio.h>

#include "formats/gltf/views.h"
#include "json/writer.h"

/* OpenGL's codes. */
enum {
    GL_NEAREST = 9728,
    GL_CLAMP_TO_EDGE = 33071,
    GL_MIRRORED_REPEAT = 33648,
};

enum {
    MOST_MAPS = 32 /* more than the tables below have textures */
};

typedef struct gltf_material {
    octray_texture color, *maps; /* as the file has them */
    bool uses_set[2];
    bool is_taken;      /* by a primitive, so that any other variant is a copy */
    int32_t indices[4]; /* a bit for each UV set that is restored */
} gltf_material;

/* What a sampler or a texture comes to, before a material's use of it. */
typedef struct sampling {
    octray_texture texture;
    int min_filter;
} sampling;

/* For a warning: an entry's name, or else its pointer. */
typedef struct label {
    char text[128];
} label;

static label label_of(const gltf_document *document, const gltf_entry *entry, gltf_list list) {
    label made;
    const char *name = gltf_string(entry->json, "name");
    if (*name)
        snprintf(made.text, sizeof made.text, "%s", name);
    else
        snprintf(made.text, sizeof made.text, "/%s/%td", gltf_list_key(list),
                 entry - document->entries[list]);
    return made;
}

static bool load_picture(gltf_document *document, const gltf_entry *image,
                         octray_texture *texture) {
    const cJSON *uri = gltf_member(image->json, "uri");
    span name = span_of(gltf_string(image->json, "uri"));
    if (span_size(name) > 0 && !span_begins(name, "data:"))
        return materials_find_picture(document->reader, NULL, name, texture, document->error);
    label own = label_of(document, image, GLTF_IMAGES);
    gltf_view inline_view = {0};
    const gltf_view *view = span_size(name) == 0 ? gltf_load_view(document, image->json)
                            : gltf_load_uri(document, uri, &inline_view.bytes) ? &inline_view
                                                                               : NULL;
    return view ? materials_embed_picture(document->reader, span_of(own.text), view->bytes, texture,
                                          document->error)
                : materials_forgive(document->reader, "the picture", span_of(own.text),
                                    document->error);
}

/* Pictures that lie in one view are one picture. */
static bool need_picture(gltf_document *document, const cJSON *holder, octray_texture *texture) {
    gltf_entry *image = gltf_follow(document, holder, "source", GLTF_IMAGES), *keeper = image;
    if (image && !image->picture && gltf_member(image->json, "bufferView"))
        keeper = gltf_follow(document, image->json, "bufferView", GLTF_VIEWS);
    if (!keeper)
        return false;
    if (!keeper->picture) {
        keeper->picture = gltf_allocate(document, 1, sizeof *keeper->picture);
        if (!keeper->picture || !load_picture(document, image, keeper->picture))
            return false;
    }
    image->picture = keeper->picture;
    *texture = *keeper->picture;
    return true;
}

static octray_wrap wrap_of(const cJSON *sampler, const char *key) {
    double code = cJSON_GetNumberValue(gltf_member(sampler, key));
    return code == GL_CLAMP_TO_EDGE     ? OCTRAY_WRAP_CLAMP
           : code == GL_MIRRORED_REPEAT ? OCTRAY_WRAP_MIRROR
                                        : OCTRAY_WRAP_REPEAT;
}

/* An extension for another kind of picture may be all that has a source. */
static const cJSON *holder_of_source(const cJSON *texture) {
    const cJSON *added = gltf_first_item(texture, "extensions");
    return gltf_member(texture, "source") || !gltf_member(added, "source") ? texture : added;
}

static const sampling *need_sampler(gltf_document *document, const cJSON *texture) {
    static const sampling plain;
    if (!gltf_member(texture, "sampler"))
        return &plain;
    gltf_entry *entry = gltf_follow(document, texture, "sampler", GLTF_SAMPLERS);
    if (entry && !entry->loaded && (entry->loaded = gltf_allocate(document, 1, sizeof plain))) {
        sampling *own = entry->loaded;
        const cJSON *filter = gltf_member(entry->json, "minFilter");
        own->min_filter = cJSON_IsNumber(filter) ? filter->valueint : 0;
        own->texture.wrap[0] = wrap_of(entry->json, "wrapS");
        own->texture.wrap[1] = wrap_of(entry->json, "wrapT");
        own->texture.is_nearest =
            cJSON_GetNumberValue(gltf_member(entry->json, "magFilter")) == GL_NEAREST;
    }
    return entry ? entry->loaded : NULL;
}

/* One that is faulty fails once, and from then on is not set. */
static const sampling *need_texture(gltf_document *document, gltf_entry *entry) {
    if (entry->loaded)
        return entry->loaded;
    sampling *own = entry->loaded = gltf_allocate(document, 1, sizeof *own);
    const sampling *sampler = own ? need_sampler(document, entry->json) : NULL;
    if (!sampler || !need_picture(document, holder_of_source(entry->json), &own->texture))
        return NULL;
    own->min_filter = sampler->min_filter;
    own->texture.is_nearest = sampler->texture.is_nearest;
    memcpy(own->texture.wrap, sampler->texture.wrap, sizeof own->texture.wrap);
    return own;
}

static bool load_use(gltf_document *document, const cJSON *use, sampling *loaded) {
    gltf_uv_transform transform;
    gltf_entry *entry = gltf_follow(document, use, "index", GLTF_TEXTURES);
    if (!entry || !gltf_read_uv_transform(document, use, &transform))
        return false;
    int set = gltf_uv_set_of(use);
    if (set != 0 && set != 1)
        return gltf_fail(document, use, OCTRAY_UNSUPPORTED,
                         "it is on UV set %d, and only the first two are read", set);
    const sampling *shared = need_texture(document, entry);
    if (!shared)
        return false;
    *loaded = *shared;
    loaded->texture.uv_set = (uint32_t)set;
    memcpy(loaded->texture.transform, transform.rows, sizeof transform.rows);
    return true;
}

/* The specification's properties, and those of Khronos's extensions. A material's JSON is copied
 * by these tables, so that the copy is valid whatever the file holds. */
typedef enum property_kind {
    PROPERTY_OBJECT,
    PROPERTY_TEXTURE,
    PROPERTY_FLAG,
    PROPERTY_NUMBER,
    PROPERTY_DISTANCE,         /* left out unless it is above 0 */
    PROPERTY_REFRACTIVE_INDEX, /* may also be 0 */
    PROPERTY_RGB,
    PROPERTY_RGBA,
} property_kind;

typedef struct property {
    const char *key;
    property_kind kind;
    double min, max;
    const struct property *members; /* NULL, or ends in one with no key */
} property;

#define MEMBERS(...) .members = ((const property[]){__VA_ARGS__, {0}})
#define EXTENSION(name, ...)                                                                       \
    { "KHR_materials_" name, PROPERTY_OBJECT, MEMBERS(__VA_ARGS__) }
#define TEXTURE(name)                                                                              \
    { name "Texture", .kind = PROPERTY_TEXTURE }
#define NUMBER(name, least, most)                                                                  \
    { name, PROPERTY_NUMBER, least, .max = (most) }
#define NORMAL_MAP(name)                                                                           \
    { name "Texture", PROPERTY_TEXTURE, MEMBERS(NUMBER("scale", -FLT_MAX, FLT_MAX)) }
#define SHARE(name) NUMBER(name "Factor", 0, 1)
#define AMOUNT(name) NUMBER(name, 0, FLT_MAX)
#define COLOR(name)                                                                                \
    { name, PROPERTY_RGB, .max = 1 }

static const property extension_properties[] = {
    EXTENSION("anisotropy", NUMBER("anisotropyStrength", 0, 1),
              NUMBER("anisotropyRotation", -FLT_MAX, FLT_MAX), TEXTURE("anisotropy")),
    EXTENSION("clearcoat", SHARE("clearcoat"), TEXTURE("clearcoat"), SHARE("clearcoatRoughness"),
              TEXTURE("clearcoatRoughness"), NORMAL_MAP("clearcoatNormal")),
    EXTENSION("diffuse_transmission", SHARE("diffuseTransmission"), TEXTURE("diffuseTransmission"),
              COLOR("diffuseTransmissionColorFactor"), TEXTURE("diffuseTransmissionColor")),
    EXTENSION("dispersion", AMOUNT("dispersion")),
    EXTENSION("emissive_strength", AMOUNT("emissiveStrength")),
    EXTENSION("ior", {"ior", PROPERTY_REFRACTIVE_INDEX, 1, .max = FLT_MAX}),
    EXTENSION("iridescence", SHARE("iridescence"), TEXTURE("iridescence"),
              NUMBER("iridescenceIor", 1, FLT_MAX), AMOUNT("iridescenceThicknessMinimum"),
              AMOUNT("iridescenceThicknessMaximum"), TEXTURE("iridescenceThickness")),
    EXTENSION("pbrSpecularGlossiness", {"diffuseFactor", PROPERTY_RGBA, .max = 1},
              TEXTURE("diffuse"), COLOR("specularFactor"), SHARE("glossiness"),
              TEXTURE("specularGlossiness")),
    EXTENSION("sheen", COLOR("sheenColorFactor"), TEXTURE("sheenColor"), SHARE("sheenRoughness"),
              TEXTURE("sheenRoughness")),
    EXTENSION("specular", SHARE("specular"), TEXTURE("specular"),
              {"specularColorFactor", PROPERTY_RGB, .max = FLT_MAX}, TEXTURE("specularColor")),
    EXTENSION("transmission", SHARE("transmission"), TEXTURE("transmission")),
    {"KHR_materials_unlit", .kind = PROPERTY_OBJECT},
    EXTENSION("volume", AMOUNT("thicknessFactor"), TEXTURE("thickness"),
              {"attenuationDistance", PROPERTY_DISTANCE, .max = FLT_MAX},
              COLOR("attenuationColor")),
    {0},
};

static const property material_properties[] = {
    {"pbrMetallicRoughness", PROPERTY_OBJECT,
     MEMBERS({"baseColorFactor", PROPERTY_RGBA, .max = 1}, TEXTURE("baseColor"), SHARE("metallic"),
             SHARE("roughness"), TEXTURE("metallicRoughness"))},
    NORMAL_MAP("normal"),
    {"occlusionTexture", PROPERTY_TEXTURE, MEMBERS(NUMBER("strength", 0, 1))},
    TEXTURE("emissive"),
    COLOR("emissiveFactor"),
    {"doubleSided", .kind = PROPERTY_FLAG},
    {"extensions", PROPERTY_OBJECT, .members = extension_properties},
    {0},
};

typedef struct material_loader {
    gltf_document *document;
    const gltf_entry *entry;
    const cJSON *color_use; /* or NULL */
    sampling color;
    text_writer json;
    octray_texture maps[MOST_MAPS];
    size_t map_count;
} material_loader;

/* `part` is a property's key, or other words for it. */
static bool forgive(const material_loader *self, const char *part) {
    char what[64];
    snprintf(what, sizeof what, "the %s of the material", part);
    gltf_document *document = self->document;
    return materials_forgive(document->reader, what,
                             span_of(label_of(document, self->entry, GLTF_MATERIALS).text),
                             document->error);
}

static void copy_number(text_writer *out, const property *rule, double number) {
    if (rule->kind == PROPERTY_REFRACTIVE_INDEX && number == 0)
        json_put_number(out, rule->key, 0);
    else if (rule->kind == PROPERTY_DISTANCE ? number > 0 : !isnan(number))
        json_put_number(out, rule->key, clamp(number, rule->min, rule->max));
}

static void copy_color(text_writer *out, const property *rule, const cJSON *list) {
    size_t width = rule->kind == PROPERTY_RGBA ? 4 : 3, count = 0;
    double numbers[4];
    const cJSON *item = cJSON_IsArray(list) ? list->child : NULL;
    for (; count < width && item && cJSON_IsNumber(item); item = item->next)
        numbers[count++] = clamp(item->valuedouble, rule->min, rule->max);
    if (count == width && !item)
        json_put_numbers(out, rule->key, numbers, width);
}

static bool copy_members(material_loader *self, const property *rules, const cJSON *object);

static bool copy_texture(material_loader *self, const property *rule, const cJSON *use) {
    sampling loaded = self->color;
    if (self->json.failed)
        return false; /* before a fault that is forgiven can replace its error */
    if (use != self->color_use && !load_use(self->document, use, &loaded))
        return forgive(self, rule->key);
    if (!loaded.texture.is_set)
        return true;
    text_writer *out = &self->json;
    json_open(out, rule->key, '{');
    json_put_integer(out, "index", (int64_t)self->map_count);
    self->maps[self->map_count++] = loaded.texture;
    /* It is all of a sampler that queries have no use for, and so has no place in `maps`. */
    if (loaded.min_filter != 0)
        writer_print(out, ",\"extras\":{\"minFilter\":%d}", loaded.min_filter);
    bool ok = copy_members(self, rule->members, use);
    json_close(out, '}');
    return ok;
}

static bool copy_members(material_loader *self, const property *rules, const cJSON *object) {
    text_writer *out = &self->json;
    bool ok = true;
    for (const property *rule = rules; ok && rule && rule->key; rule++) {
        const cJSON *value = gltf_member(object, rule->key);
        if (!value)
            continue;
        switch (rule->kind) {
        case PROPERTY_OBJECT:
            json_open(out, rule->key, '{');
            ok = copy_members(self, rule->members, value);
            json_close(out, '}');
            break;
        case PROPERTY_TEXTURE:
            ok = copy_texture(self, rule, value);
            break;
        case PROPERTY_FLAG:
            json_put_boolean(out, rule->key, cJSON_IsTrue(value));
            break;
        case PROPERTY_RGB:
        case PROPERTY_RGBA:
            copy_color(out, rule, value);
            break;
        default:
            copy_number(out, rule, cJSON_GetNumberValue(value));
        }
    }
    return ok;
}

static bool load_base_color(material_loader *self, octray_material *material) {
    gltf_document *document = self->document;
    const cJSON *json = self->entry->json;
    span mode = span_of(gltf_string(json, "alphaMode"));
    material->alpha_mode = span_is(mode, "mask")    ? OCTRAY_ALPHA_MASK
                           : span_is(mode, "blend") ? OCTRAY_ALPHA_BLEND
                                                    : OCTRAY_ALPHA_OPAQUE;
    double cutoff = cJSON_GetNumberValue(gltf_member(json, "alphaCutoff"));
    if (!isnan(cutoff))
        material->alpha_cutoff = (float)max_double(min_double(cutoff, 2), 0);

    const cJSON *glossy = gltf_extension(json, "KHR_materials_pbrSpecularGlossiness");
    const cJSON *model = glossy ? glossy : gltf_member(json, "pbrMetallicRoughness");
    self->color_use = gltf_member(model, glossy ? "diffuseTexture" : "baseColorTexture");
    double factor[4] = {1, 1, 1, 1};
    if (!gltf_numbers(document, model, glossy ? "diffuseFactor" : "baseColorFactor", factor, 4))
        return false;
    for (size_t i = 0; i < 4; i++)
        material->factor[i] = (float)max_double(min_double(factor[i], 1), 0);
    return !self->color_use || load_use(document, self->color_use, &self->color);
}

static bool copy_json(material_loader *self, octray_material *material) {
    const cJSON *json = self->entry->json;
    text_writer *out = &self->json;
    json_open(out, NULL, '{');
    if (material->alpha_mode != OCTRAY_ALPHA_OPAQUE)
        json_put_string(out, "alphaMode",
                        material->alpha_mode == OCTRAY_ALPHA_MASK ? "MASK" : "BLEND");
    if (material->alpha_mode == OCTRAY_ALPHA_MASK)
        copy_number(out, &(property)AMOUNT("alphaCutoff"),
                    cJSON_GetNumberValue(gltf_member(json, "alphaCutoff")));
    bool ok = copy_members(self, material_properties, json);
    json_close(out, '}');
    material->gltf = out->text;
    return ok && !out->failed;
}

static void *duplicate(const gltf_document *document, const void *bytes, size_t size) {
    void *copy = octray_allocate(document->reader->host, size, 1, document->error);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static bool give_maps(const gltf_document *document, octray_material *material,
                      const octray_texture *maps, size_t count) {
    if (count > 0 && !(material->maps = duplicate(document, maps, count * sizeof *maps)))
        return false;
    material->map_count = count;
    return true;
}

static bool load_material(gltf_document *document, const gltf_entry *entry, gltf_material *own) {
    mesh_reader *reader = document->reader;
    material_loader self = {document, entry, .json = writer_growing(reader->host, document->error)};
    octray_material *material =
        materials_add(reader, span_of(gltf_string(entry->json, "name")), document->error);
    if (!material || !(load_base_color(&self, material) || forgive(&self, "colour")) ||
        !copy_json(&self, material) || !give_maps(document, material, self.maps, self.map_count))
        return false;
    material->color = self.color.texture;
    *own = (gltf_material){material->color,
                           .indices = {NO_MATERIAL, NO_MATERIAL, NO_MATERIAL, NO_MATERIAL}};
    if (self.map_count > 0 &&
        !(own->maps = gltf_allocate(document, self.map_count, sizeof *own->maps)))
        return false;
    for (size_t i = 0; i < self.map_count; i++) {
        own->maps[i] = self.maps[i];
        own->uses_set[self.maps[i].uv_set] = true;
    }
    return true;
}

bool gltf_load_materials(gltf_document *document) {
    size_t count = document->counts[GLTF_MATERIALS];
    document->materials = gltf_allocate(document, count, sizeof *document->materials);
    for (size_t i = 0; document->materials && i < count; i++)
        if (!keep_going_at(i, document->reader->host, document->error) ||
            !load_material(document, &document->entries[GLTF_MATERIALS][i],
                           &document->materials[i]))
            return false;
    return document->materials != NULL;
}

static bool add_copy(const gltf_document *document, int32_t *index) {
    octray_materials *materials = &document->reader->mesh->materials;
    octray_material original = materials->items[*index];
    octray_material *copy =
        materials_add(document->reader, span_of(original.name), document->error);
    if (!copy)
        return false;
    char *name = copy->name;
    *copy = original;
    copy->name = name;
    copy->maps = NULL;
    copy->gltf = duplicate(document, original.gltf, strlen(original.gltf) + 1);
    *index = (int32_t)(copy - materials->items);
    return copy->gltf && give_maps(document, copy, original.maps, original.map_count);
}

/* What is left for a texture to do, on this primitive's UVs. */
static octray_texture after_restoring(octray_texture texture, const gltf_primitive *primitive) {
    const gltf_uv_transform *restored = primitive->uv_transforms[texture.uv_set];
    if (texture.is_set && !gltf_uv_transforms_agree(restored, NULL)) {
        gltf_uv_transform whole;
        memcpy(whole.rows, texture.transform, sizeof whole.rows);
        gltf_uv_transform rest = gltf_uv_transform_after(&whole, restored);
        memcpy(texture.transform, rest.rows, sizeof rest.rows);
    }
    return texture;
}

bool gltf_choose_material(gltf_document *document, const gltf_primitive *primitive,
                          int32_t *index) {
    *index = primitive->material_index;
    if (*index == NO_MATERIAL)
        return true;
    gltf_material *own = &document->materials[*index];
    size_t variant = 0;
    for (size_t set = 0; set < 2; set++)
        if (own->uses_set[set] && !gltf_uv_transforms_agree(primitive->uv_transforms[set], NULL))
            variant |= (size_t)1 << set;
    if (own->indices[variant] != NO_MATERIAL) {
        *index = own->indices[variant];
        return true;
    }
    if (own->is_taken && !add_copy(document, index))
        return false;
    own->is_taken = true;
    own->indices[variant] = *index;
    octray_material *material = &document->reader->mesh->materials.items[*index];
    material->color = after_restoring(own->color, primitive);
    for (size_t i = 0; i < material->map_count; i++)
        material->maps[i] = after_restoring(own->maps[i], primitive);
    return true;
}
