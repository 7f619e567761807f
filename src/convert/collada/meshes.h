#ifndef CONVERT_COLLADA_MESHES_H
#define CONVERT_COLLADA_MESHES_H

#include <set>

#include "convert/collada/materials.h"

/* Builds the library of geometries that Assimp is to see. It mixes up the faces of a geometry that
 * instances give different materials, so each choice of materials gets a geometry of its own. */
class collada_meshes {
  public:
    collada_meshes(collada_document &source, prepared_scene &target);

    /* The ID for a <geometry> or a <morph> as this instance shows it. Empty if it has no faces. */
    std::string add(const xml_element &shape, const xml_element &instance);

    /* Of the geometry that has this ID. */
    size_t point_count(const std::string &id) const;

    collada_materials materials;
    xml_element geometries{"library_geometries"};

  private:
    point_set read_points(const xml_element &geometry, const xml_element *morph) const;
    xml_element *label_points(size_t set, const std::string &id);
    xml_element *copy_input(const xml_element &input, xml_element &mesh);
    xml_element *pad_corners(size_t width, xml_element &mesh);
    xml_element *copy_primitive(const xml_element &primitive, xml_element &mesh);

    collada_document &document;
    prepared_scene &scene;
    std::map<std::pair<const xml_element *, std::string>, std::string> ids;
    std::set<const xml_element *> corrected;
};

#endif
