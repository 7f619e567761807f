#include "convert/scene/materials.h"

#include "math/srgb.h"

namespace {

double saturate(double value) {
    return value > 0 ? std::min(value, 1.0) : 0;
}

/* As Maya and 3ds Max have it, the picture turns about its centre. */
std::array<double, 6> matrix_of(const aiUVTransform &uv) {
    matrix4 m = translation_by({uv.mTranslation.x, uv.mTranslation.y, 0}) *
                scaling_by({uv.mScaling.x, uv.mScaling.y, 1}) * translation_by({0.5, 0.5, 0}) *
                rotation_by(uv.mRotation, {0, 0, -1}) * translation_by({-0.5, -0.5, 0});
    bool is_finite = std::isfinite(m.a1 + m.a2 + m.a4 + m.b1 + m.b2 + m.b4);
    return is_finite ? std::array{m.a1, m.a2, m.a4, m.b1, m.b2, m.b4} : model_texture().transform;
}

} // namespace

material_importer::material_importer(const prepared_scene &from, const aiScene &imported,
                                     converted_model &to)
    : prepared(from), scene(imported), model(to), places(from.materials.size(), MODEL_NONE) {
    for (unsigned i = 0; i < scene.mNumTextures; i++) {
        const aiTexture &texture = *scene.mTextures[i];
        if (texture.pcData && texture.mHeight == 0)
            embedded[texture.mFilename.C_Str()] = {reinterpret_cast<const char *>(texture.pcData),
                                                   texture.mWidth};
    }
}

uint32_t material_importer::use_picture(const std::string &name, std::string_view file) {
    auto [known, is_new] = pictures.emplace(name, model.pictures.size());
    if (is_new)
        model.pictures.push_back({name, std::string(file)});
    return known->second;
}

model_texture material_importer::import_texture(const aiMaterial &source, aiTextureType type,
                                                const prepared_texture &known) {
    aiString path;
    unsigned uv_set = 0;
    if (source.GetTexture(type, 0, &path, nullptr, &uv_set) != aiReturn_SUCCESS)
        return {};
    model_texture texture{MODEL_NONE, known.uv_set.value_or(uv_set), known.wrap};
    if (texture.uv_set > 1) {
        model.warnings.emplace_back("a texture is left out, as it uses a UV set past the second");
        return {};
    }
    aiUVTransform transform;
    source.Get(AI_MATKEY_UVTRANSFORM(type, 0), transform);
    texture.transform = matrix_of(transform);
    if (known.picture) {
        texture.picture = use_picture(known.picture->name, known.picture->file);
    } else if (path.data[0] == '*' && scene.GetEmbeddedTexture(path.C_Str())) {
        std::string name = scene.GetEmbeddedTexture(path.C_Str())->mFilename.C_Str();
        texture.picture = use_picture(name, embedded[name]);
    } else if (path.length > 0) {
        texture.picture = use_picture(path.C_Str(), embedded[path.C_Str()]);
    }
    return texture;
}

uint32_t material_importer::use(const aiMesh &mesh) {
    const aiMaterial &source = *scene.mMaterials[mesh.mMaterialIndex];
    std::optional<size_t> material = index_of_label(source.GetName(), places.size());
    if (!material)
        return MODEL_NONE;
    uint32_t &place = places[*material];
    if (place != MODEL_NONE)
        return place;
    const prepared_material &known = prepared.materials[*material];
    model_material made{known.name,
                        {1, 1, 1, 1},
                        import_texture(source, aiTextureType_DIFFUSE, known.color),
                        import_texture(source, aiTextureType_OPACITY, known.opacity)};
    if (made.color.picture == MODEL_NONE)
        made.color = import_texture(source, aiTextureType_BASE_COLOR, known.color);
    aiColor3D color(1, 1, 1);
    if (source.Get(AI_MATKEY_BASE_COLOR, color) != aiReturn_SUCCESS)
        source.Get(AI_MATKEY_COLOR_DIFFUSE, color);
    for (unsigned i = 0; i < 3; i++)
        made.factor[i] = static_cast<float>(saturate(srgb_to_linear(saturate(color[i]))));
    /* A texture takes the number's place, and exporters disagree on what to write beside it. */
    float opacity = 1;
    if (made.opacity.picture == MODEL_NONE)
        source.Get(AI_MATKEY_OPACITY, opacity);
    made.factor[3] = static_cast<float>(saturate(opacity));
    place = model.materials.size();
    model.materials.push_back(made);
    return place;
}
