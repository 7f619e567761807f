#include "formats/gltf/texture_transform.h"

#include "math/trig.h"

static const gltf_uv_transform unchanged = {{{1, 0, 0}, {0, 1, 0}}};

static const cJSON *transform_of(const cJSON *texture) {
    return gltf_extension(texture, "KHR_texture_transform");
}

int gltf_uv_set_of(const cJSON *use) {
    const cJSON *set = gltf_member(transform_of(use), "texCoord");
    set = set ? set : gltf_member(use, "texCoord");
    return set ? set->valueint : 0;
}

static bool is_texture_on(const cJSON *use, int set) {
    return gltf_member(use, "index") && gltf_uv_set_of(use) == set;
}

/* In the specification's order, and then in the file's for those that extensions add. */
static const cJSON *first_texture(const cJSON *material, int set) {
    const cJSON *metal = gltf_member(material, "pbrMetallicRoughness");
    const cJSON *textures[] = {
        gltf_member(metal, "baseColorTexture"),   gltf_member(metal, "metallicRoughnessTexture"),
        gltf_member(material, "normalTexture"),   gltf_member(material, "occlusionTexture"),
        gltf_member(material, "emissiveTexture"),
    };
    for (size_t i = 0; i < sizeof textures / sizeof(const cJSON *); i++)
        if (is_texture_on(textures[i], set))
            return textures[i];
    for (const cJSON *added = gltf_first_item(material, "extensions"); added; added = added->next)
        for (const cJSON *member = added->child; member; member = member->next)
            if (is_texture_on(member, set))
                return member;
    return NULL;
}

bool gltf_read_uv_transform(gltf_document *document, const cJSON *use,
                            gltf_uv_transform *transform) {
    const cJSON *json = transform_of(use), *rotation = gltf_member(json, "rotation");
    double offset[2] = {0, 0}, scale[2] = {1, 1};
    if (!gltf_numbers(document, json, "offset", offset, 2) ||
        !gltf_numbers(document, json, "scale", scale, 2))
        return false;
    if (rotation && !isfinite(cJSON_GetNumberValue(rotation)))
        return gltf_fail(document, rotation, OCTRAY_INVALID, "expected a finite number");
    /* Counter-clockwise in a picture whose v runs down. */
    trig_pair turn = trig_of_turns(rotation ? rotation->valuedouble / (2 * PI) : 0);
    *transform = (gltf_uv_transform){{{turn.cosine * scale[0], turn.sine * scale[1], offset[0]},
                                      {-turn.sine * scale[0], turn.cosine * scale[1], offset[1]}}};
    return true;
}

const gltf_uv_transform *gltf_load_uv_transform(gltf_document *document, gltf_entry *material,
                                                int set) {
    struct {
        gltf_uv_transform transform;
        bool is_read;
    } *sets = material->loaded;
    if (!sets && !(sets = material->loaded = gltf_allocate(document, 2, sizeof *sets)))
        return NULL;
    if (!sets[set].is_read)
        sets[set].is_read = gltf_read_uv_transform(document, first_texture(material->json, set),
                                                   &sets[set].transform);
    return sets[set].is_read ? &sets[set].transform : NULL;
}

gltf_uv_transform gltf_uv_transform_after(const gltf_uv_transform *whole,
                                          const gltf_uv_transform *done) {
    const double *u = done->rows[0], *v = done->rows[1];
    double determinant = u[0] * v[1] - u[1] * v[0];
    gltf_uv_transform rest = unchanged;
    for (size_t i = 0; i < 2 && isnormal(determinant) && !gltf_uv_transforms_agree(whole, done);
         i++) {
        const double *row = whole->rows[i];
        rest.rows[i][0] = (row[0] * v[1] - row[1] * v[0]) / determinant;
        rest.rows[i][1] = (row[1] * u[0] - row[0] * u[1]) / determinant;
        rest.rows[i][2] = row[2] - rest.rows[i][0] * u[2] - rest.rows[i][1] * v[2];
    }
    return rest;
}

bool gltf_uv_transforms_agree(const gltf_uv_transform *a, const gltf_uv_transform *b) {
    a = a ? a : &unchanged;
    b = b ? b : &unchanged;
    bool agree = true;
    for (size_t i = 0; i < 6; i++)
        agree &= a->rows[i / 3][i % 3] == b->rows[i / 3][i % 3];
    return agree;
}
