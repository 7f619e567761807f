/* An FBX file's objects, with their properties and the connections between them. */
#ifndef CONVERT_FBX_OBJECTS_H
#define CONVERT_FBX_OBJECTS_H

#include <map>

#include "convert/fbx/records.h"
#include "convert/scene/prepared.h"

struct fbx_object {
    struct link {
        fbx_object *source;
        std::string_view property; /* of this object, or empty */
    };

    const fbx_record *record = nullptr;
    const fbx_record *defaults = nullptr; /* the template for objects of its kind */
    std::string_view kind = {}, subkind = {};
    std::string name = {};
    int64_t id = 0;
    std::vector<link> links = {};
    std::optional<size_t> index = {}; /* of its node, point set or material */
    bool is_needed = false;           /* by Assimp */

    /* The objects that are connected to it as a whole, in the file's order. */
    std::vector<fbx_object *> sources(std::string_view wanted) const;
};

/* By their IDs. The scene's root has 0. */
std::map<int64_t, fbx_object> read_objects(const fbx_file &file);

double number_property(const fbx_file &file, const fbx_object &object, std::string_view name,
                       double absent);
vector3 vector_property(const fbx_file &file, const fbx_object &object, std::string_view name,
                        vector3 absent = {});

#endif
