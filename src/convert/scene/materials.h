#ifndef CONVERT_SCENE_MATERIALS_H
#define CONVERT_SCENE_MATERIALS_H

#include <map>

#include <assimp/scene.h>

#include "convert/scene/prepared.h"

/* Adds materials and their pictures to a model, each when it is first used. */
class material_importer {
  public:
    material_importer(const prepared_scene &from, const aiScene &imported, converted_model &to);

    /* The index in the model of the mesh's material, or MODEL_NONE. */
    uint32_t use(const aiMesh &mesh);

  private:
    model_texture import_texture(const aiMaterial &source, aiTextureType type,
                                 const prepared_texture &known);
    uint32_t use_picture(const std::string &name, std::string_view file);

    const prepared_scene &prepared;
    const aiScene &scene;
    converted_model &model;
    std::vector<uint32_t> places;
    std::map<std::string, std::string_view> embedded;
    std::map<std::string, uint32_t> pictures;
};

#endif
