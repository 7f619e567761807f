#include "formats/gltf/materials.h"

#include <stdio.h>

#include "formats/gltf/views.h"

/* OpenGL's codes. */
enum {
    GL_NEAREST = 9728,
    GL_CLAMP_TO_EDGE = 33071,
    GL_MIRRORED_REPEAT = 33648,
};

typedef struct gltf_material {
    gltf_uv_transform transform; /* of its colour texture, as the file has it */
    int32_t indices[2];          /* for primitives with real UVs, and with restored ones */
} gltf_material;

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
    if (image && gltf_member(image->json, "bufferView"))
        keeper = gltf_follow(document, image->json, "bufferView", GLTF_VIEWS);
    if (!keeper)
        return false;
    if (!keeper->picture) {
        keeper->picture = gltf_allocate(document, 1, sizeof *keeper->picture);
        if (!keeper->picture || !load_picture(document, image, keeper->picture))
            return false;
    }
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

static bool load_texture(gltf_document *document, const cJSON *use, gltf_uv_transform *transform,
                         octray_texture *texture) {
    const gltf_entry *entry = gltf_follow(document, use, "index", GLTF_TEXTURES), *sampler = NULL;
    if (!entry || !gltf_read_uv_transform(document, use, transform) ||
        (gltf_member(entry->json, "sampler") &&
         !(sampler = gltf_follow(document, entry->json, "sampler", GLTF_SAMPLERS))))
        return false;
    int set = gltf_uv_set_of(use);
    if (set != 0 && set != 1)
        return gltf_fail(document, use, OCTRAY_UNSUPPORTED,
                         "it is on UV set %d, and only the first two are read", set);
    if (!need_picture(document, holder_of_source(entry->json), texture))
        return false;
    const cJSON *rules = sampler ? sampler->json : NULL;
    texture->uv_set = (uint32_t)set;
    texture->wrap[0] = wrap_of(rules, "wrapS");
    texture->wrap[1] = wrap_of(rules, "wrapT");
    texture->is_nearest = cJSON_GetNumberValue(gltf_member(rules, "magFilter")) == GL_NEAREST;
    return true;
}

static bool load_appearance(gltf_document *document, const cJSON *json, gltf_material *own,
                            octray_material *material) {
    span mode = span_of(gltf_string(json, "alphaMode"));
    material->alpha_mode = span_is(mode, "mask")    ? OCTRAY_ALPHA_MASK
                           : span_is(mode, "blend") ? OCTRAY_ALPHA_BLEND
                                                    : OCTRAY_ALPHA_OPAQUE;
    double cutoff = cJSON_GetNumberValue(gltf_member(json, "alphaCutoff"));
    if (!isnan(cutoff))
        material->alpha_cutoff = (float)max_double(min_double(cutoff, 2), 0);

    const cJSON *glossy = gltf_extension(json, "KHR_materials_pbrSpecularGlossiness");
    const cJSON *model = glossy ? glossy : gltf_member(json, "pbrMetallicRoughness");
    double factor[4] = {1, 1, 1, 1};
    if (!gltf_numbers(document, model, glossy ? "diffuseFactor" : "baseColorFactor", factor, 4))
        return false;
    for (size_t i = 0; i < 4; i++)
        material->factor[i] = (float)max_double(min_double(factor[i], 1), 0);
    const cJSON *use = gltf_member(model, glossy ? "diffuseTexture" : "baseColorTexture");
    return !use || load_texture(document, use, &own->transform, &material->color);
}

bool gltf_load_materials(gltf_document *document) {
    mesh_reader *reader = document->reader;
    size_t count = document->counts[GLTF_MATERIALS];
    document->materials = gltf_allocate(document, count, sizeof *document->materials);
    for (size_t i = 0; document->materials && i < count; i++) {
        const gltf_entry *entry = &document->entries[GLTF_MATERIALS][i];
        gltf_material *own = &document->materials[i];
        *own = (gltf_material){.indices = {NO_MATERIAL, NO_MATERIAL}};
        octray_material *material =
            materials_add(reader, span_of(gltf_string(entry->json, "name")), document->error);
        if (!material || !keep_going_at(i, reader->host, document->error))
            return false;
        if (!load_appearance(document, entry->json, own, material) &&
            !materials_forgive(reader, "the colour of the material",
                               span_of(label_of(document, entry, GLTF_MATERIALS).text),
                               document->error))
            return false;
    }
    return document->materials != NULL;
}

static bool add_copy(mesh_reader *reader, int32_t *index, octray_error *error) {
    octray_materials *materials = &reader->mesh->materials;
    octray_material original = materials->items[*index];
    octray_material *copy = materials_add(reader, span_of(original.name), error);
    if (!copy)
        return false;
    original.name = copy->name;
    *copy = original;
    *index = (int32_t)(copy - materials->items);
    return true;
}

bool gltf_choose_material(gltf_document *document, const gltf_primitive *primitive,
                          int32_t *index) {
    *index = primitive->material_index;
    if (*index == NO_MATERIAL)
        return true;
    const octray_materials *materials = &document->reader->mesh->materials;
    const octray_texture *color = &materials->items[*index].color;
    if (!color->is_set)
        return true;
    gltf_material *own = &document->materials[*index];
    const gltf_uv_transform *restored = primitive->uv_transforms[color->uv_set];
    bool is_restored = !gltf_uv_transforms_agree(restored, NULL);
    if (own->indices[is_restored] != NO_MATERIAL) {
        *index = own->indices[is_restored];
        return true;
    }
    if (own->indices[!is_restored] != NO_MATERIAL &&
        !add_copy(document->reader, index, document->error))
        return false;
    own->indices[is_restored] = *index;
    gltf_uv_transform rest =
        is_restored ? gltf_uv_transform_after(&own->transform, restored) : own->transform;
    memcpy(materials->items[*index].color.transform, rest.rows, sizeof rest.rows);
    return true;
}
