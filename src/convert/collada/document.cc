#include "convert/collada/document.h"

#include <charconv>

namespace {

xml_element &accessor_of(const xml_element &source) {
    xml_element *accessor = source.find("accessor");
    if (!accessor)
        source.fail(OCTRAY_INVALID, "has no <accessor>");
    return *accessor;
}

/* How many items of the accessor lie within an array of this size. */
size_t count_within(const xml_element &accessor, size_t size, size_t width) {
    size_t first_end = accessor.whole_number("offset", 0) + width;
    size_t stride = std::max<size_t>(accessor.whole_number("stride", 1), 1);
    return std::min(accessor.whole_number("count", SIZE_MAX),
                    size < first_end ? 0 : (size - first_end) / stride + 1);
}

} // namespace

std::string unescaped(std::string_view url) {
    std::string plain;
    for (const char *at = url.begin(); at < url.end(); at++) {
        uint8_t byte = 0;
        bool is_escape = *at == '%' && url.end() - at > 2 &&
                         std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3;
        plain += is_escape ? static_cast<char>(byte) : *at;
        at += is_escape ? 2 : 0;
    }
    return plain;
}

collada_document::collada_document(std::string_view text) : xml_document(text) {
    if (root().name != "COLLADA")
        root().fail(OCTRAY_UNSUPPORTED, "is not the root of a COLLADA file");
    index(root());
}

/* Exporters give one ID to elements of different names. */
void collada_document::index(xml_element &element) {
    if (!element["id"].empty())
        by_id.try_emplace({element["id"], element.name}, &element);
    for (xml_element *child : element.children)
        index(*child);
}

xml_element *collada_document::look_up(std::string_view url, const char *name) const {
    url.remove_prefix(url.substr(0, 1) == "#");
    auto found = by_id.find({std::string(url), name});
    if (found == by_id.end())
        found = by_id.find({unescaped(url), name});
    return found == by_id.end() ? nullptr : found->second;
}

xml_element &collada_document::follow(const xml_element &from, const char *attribute,
                                      const char *name) const {
    xml_element *found = look_up(from[attribute], name);
    if (!found)
        from.fail(OCTRAY_INVALID, "refers to '" + from[attribute].substr(0, 200) +
                                      "', which is no <" + name + "> in this file");
    return *found;
}

xml_element &collada_document::source_of(const xml_element &owner, const char *semantic) const {
    for (const xml_element *input : owner.all("input"))
        if ((*input)["semantic"] == semantic)
            return follow(*input, "source", "source");
    owner.fail(OCTRAY_INVALID, std::string("has no <input> for ") + semantic);
}

xml_element &collada_document::array_of(const xml_element &source) const {
    for (const char *name : {"float_array", "Name_array", "IDREF_array", "SIDREF_array"})
        if (xml_element *array = source.child(name))
            return *array;
    return follow(accessor_of(source), "source", "float_array");
}

std::vector<vector3> collada_document::points_of(const xml_element &source) const {
    const xml_element &accessor = accessor_of(source);
    std::vector<xml_element *> params = accessor.all("param");
    std::array<size_t, 3> columns = {0, 1, 2};
    for (size_t i = 0; i < params.size(); i++)
        if (const std::string &name = (*params[i])["name"];
            name == "X" || name == "Y" || name == "Z")
            columns[name[0] - 'X'] = i;
    size_t stride = accessor.whole_number("stride", 1), offset = accessor.whole_number("offset", 0);
    size_t width = std::max({columns[0], columns[1], columns[2]}) + 1;
    if (stride < width)
        accessor.fail(OCTRAY_INVALID, "must give each position three coordinates");
    std::vector<double> numbers = array_of(source).numbers();
    std::vector<vector3> points(count_within(accessor, numbers.size(), width));
    for (size_t i = 0; i < points.size(); i++)
        for (unsigned axis = 0; axis < 3; axis++)
            points[i][axis] = numbers[offset + i * stride + columns[axis]];
    return points;
}

size_t collada_document::correct_counts(const xml_element &source) const {
    xml_element &accessor = accessor_of(source), &array = array_of(source);
    if (array.name != "float_array")
        source.fail(OCTRAY_INVALID, "has no numbers");
    size_t size = array.numbers().size(), width = 0;
    for (const xml_element *param : accessor.all("param"))
        width += (*param)["type"] == "float4x4" ? 16 : 1;
    if (size < array.whole_number("count", 0))
        array.fail(OCTRAY_MALFORMED,
                   "has " + std::to_string(size) + " numbers, but declares " + array["count"]);
    array.attributes["count"] = std::to_string(size);
    size_t count = count_within(accessor, size, std::max<size_t>(width, 1));
    accessor.attributes["count"] = std::to_string(count);
    return count;
}
