#include "convert/fbx/objects.h"

#include <algorithm>

namespace {

/* A property's name, two types and flags come before its value. */
constexpr size_t first_value = 4;

/* Binary files have "name\0\1Kind", and text files "Kind::name". */
std::string name_in(std::string_view text) {
    constexpr size_t longest = 1024;
    size_t end = text.find(std::string_view("\0\1", 2)), start = text.find("::");
    text = end != text.npos ? text.substr(0, end) : text.substr(start != text.npos ? start + 2 : 0);
    return std::string(text.substr(0, longest));
}

/* Empty if the object lacks the property. */
std::vector<fbx_value> property(const fbx_file &file, const fbx_object &object,
                                std::string_view name, size_t width) {
    for (const fbx_record *owner : {object.record, object.defaults}) {
        if (!owner)
            continue;
        for (const fbx_record &record : owner->children_of("Properties70")) {
            if (record.values.find(name) == name.npos || file.values(record, 1)[0].text != name)
                continue;
            std::vector<fbx_value> values = file.values(record, first_value);
            values.erase(values.begin(), values.begin() + first_value);
            if (values.size() != width ||
                std::any_of(values.begin(), values.end(),
                            [](const fbx_value &value) { return std::isnan(value.number); }))
                file.fail(record, OCTRAY_MALFORMED,
                          "must give " + std::string(name) + " as " + std::to_string(width) +
                              (width == 1 ? " number" : " numbers"));
            return values;
        }
    }
    return {};
}

} // namespace

std::vector<fbx_object *> fbx_object::sources(std::string_view wanted) const {
    std::vector<fbx_object *> found;
    for (const link &each : links)
        if (each.property.empty() && each.source->kind == wanted)
            found.push_back(each.source);
    return found;
}

std::map<int64_t, fbx_object> read_objects(const fbx_file &file) {
    std::map<std::string_view, const fbx_record *> templates;
    for (const fbx_record &record : file.root.children_of("Definitions"))
        if (record.name == "ObjectType")
            templates[file.values(record, 1)[0].text] = record.child("PropertyTemplate");
    std::map<int64_t, fbx_object> objects = {{0, {}}};
    for (const fbx_record &record : file.root.children_of("Objects")) {
        std::vector<fbx_value> values = file.values(record, 0);
        if (values.size() >= 3 && values[0].integer != 0)
            objects[values[0].integer] = {
                &record,        templates[record.name],  record.name,
                values[2].text, name_in(values[1].text), values[0].integer};
    }
    for (const fbx_record &record : file.root.children_of("Connections")) {
        std::vector<fbx_value> values = file.values(record, 3);
        auto source = objects.find(values[1].integer), target = objects.find(values[2].integer);
        bool is_of_property = values[0].text == "OP" && values.size() > 3;
        if (source != objects.end() && target != objects.end() &&
            (is_of_property || values[0].text == "OO"))
            target->second.links.push_back({&source->second, is_of_property ? values[3].text : ""});
    }
    return objects;
}

double number_property(const fbx_file &file, const fbx_object &object, std::string_view name,
                       double absent) {
    std::vector<fbx_value> values = property(file, object, name, 1);
    return values.empty() ? absent : values[0].number;
}

vector3 vector_property(const fbx_file &file, const fbx_object &object, std::string_view name,
                        vector3 absent) {
    std::vector<fbx_value> values = property(file, object, name, 3);
    return values.empty() ? absent : vector3(values[0].number, values[1].number, values[2].number);
}
