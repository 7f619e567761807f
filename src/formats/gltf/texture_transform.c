#include "formats/gltf/texture_transform.h"

#include "math/trig.h"

static const gltf_uv_transform unchanged = {{{1, 0, 0}, {0, 1, 0}}};

static const cJSON *transform_of(const cJSON *texture) {
    return gltf_extension(texture, "KHR_texture_transform");
}

static bool is_texture_on_first_set(const cJSON *texture) {
    const cJSON *set = gltf_member(transform_of(texture), "texCoord");
    set = set ? set : gltf_member(texture, "texCoord");
    return gltf_member(texture, "index") && (!set || set->valueint == 0);
}

/* In the specification's order, and then in the file's for those that extensions add. */
static const cJSON *first_texture(const cJSON *material) {
    const cJSON *metal = gltf_member(material, "pbrMetallicRoughness");
    const cJSON *textures[] = {
        gltf_member(metal, "baseColorTexture"),   gltf_member(metal, "metallicRoughnessTexture"),
        gltf_member(material, "normalTexture"),   gltf_member(material, "occlusionTexture"),
        gltf_member(material, "emissiveTexture"),
    };
    for (size_t i = 0; i < sizeof textures / sizeof(const cJSON *); i++)
        if (is_texture_on_first_set(textures[i]))
            return textures[i];
    for (const cJSON *added = gltf_first_item(material, "extensions"); added; added = added->next)
        for (const cJSON *member = added->child; member; member = member->next)
            if (is_texture_on_first_set(member))
                return member;
    return NULL;
}

const gltf_uv_transform *gltf_load_uv_transform(gltf_document *document, gltf_entry *material) {
    if (material->loaded)
        return material->loaded;
    const cJSON *json = transform_of(first_texture(material->json));
    const cJSON *rotation = gltf_member(json, "rotation");
    double offset[2] = {0, 0}, scale[2] = {1, 1};
    gltf_uv_transform *made = gltf_allocate(document, 1, sizeof *made);
    if (!made || !gltf_numbers(document, json, "offset", offset, 2) ||
        !gltf_numbers(document, json, "scale", scale, 2))
        return NULL;
    if (rotation && !isfinite(cJSON_GetNumberValue(rotation))) {
        (void)gltf_fail(document, rotation, OCTRAY_INVALID, "expected a finite number");
        return NULL;
    }
    /* Counter-clockwise in a picture whose v runs down. */
    trig_pair turn = trig_of_turns(rotation ? rotation->valuedouble / (2 * PI) : 0);
    *made = (gltf_uv_transform){{{turn.cosine * scale[0], turn.sine * scale[1], offset[0]},
                                 {-turn.sine * scale[0], turn.cosine * scale[1], offset[1]}}};
    return material->loaded = made;
}

bool gltf_uv_transforms_agree(const gltf_uv_transform *a, const gltf_uv_transform *b) {
    a = a ? a : &unchanged;
    b = b ? b : &unchanged;
    bool agree = true;
    for (size_t i = 0; i < 6; i++)
        agree &= a->rows[i / 3][i % 3] == b->rows[i / 3][i % 3];
    return agree;
}
