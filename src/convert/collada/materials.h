#ifndef CONVERT_COLLADA_MATERIALS_H
#define CONVERT_COLLADA_MATERIALS_H

#include "convert/collada/document.h"

/* Builds the libraries of materials and effects that Assimp is to see. */
class collada_materials {
  public:
    collada_materials(collada_document &source, prepared_scene &target);

    /* The ID for the material that an instance gives a primitive. `uv_sets` has the numbers of the
     * primitive's UV sets, in order. */
    std::string bind(const xml_element &instance, const xml_element &primitive,
                     const std::vector<size_t> &uv_sets);

    xml_element materials{"library_materials"}, effects{"library_effects"};

  private:
    prepared_texture read_texture(const xml_element &effect, const char *role,
                                  const xml_element *binding, const std::vector<size_t> &uv_sets);
    void add(const std::string &id, const xml_element *effect);

    collada_document &document;
    prepared_scene &scene;
    std::map<const xml_element *, std::string> ids;
};

#endif
